"""Each algorithm's alphabet, and words spelled in its symbols."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from wholeword.corpus.characters import PUNCTUATION, character_classes
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I32, I64, Mask
from wholeword.spec import Algorithm
from wholeword.training.byte_level import spell_bytes
from wholeword.training.weighting.weights import WeightedWords

CONTINUATION = "##"
END_OF_WORD = "</w>"
SPACE_MARK = "▁"

_CODE_POINTS = 0x110000


@dataclass(frozen=True)
class Alphabet:
    entries: list[str]
    """By symbol, as `tokenizer.json` spells them."""
    symbols_of: Callable[[WordCounts], tuple[I32, I64]]
    """The words' symbols end to end, with -1 for a character that is not covered, and the words' offsets."""
    spell: Callable[[str], str]
    """The entry that holds a whole word."""
    prefix_length: int = 0
    """How much of a merge's right part is a marker that the result drops."""
    warnings: list[str] = field(default_factory=list)

    def join(self, left: str, right: str) -> str:
        return left + right[self.prefix_length :]

    def append_results(self, entries: list[str], parts: I32) -> None:
        """`join` for a row of left and right symbols at a time, which may be results of earlier rows."""
        marker = self.prefix_length
        # Unlike lists, memory views make each number only as it is needed.
        for left, right in zip(parts[:, 0].data, parts[:, 1].data, strict=True):
            entries.append(entries[left] + (entries[right][marker:] if marker else entries[right]))


BYTES = Alphabet(
    entries=[spell_bytes(bytes([byte])) for byte in range(256)],
    symbols_of=lambda counts: (counts.text[: counts.offsets[-1]].astype(np.int32), counts.offsets),
    spell=lambda word: spell_bytes(word.encode()),
)


def character_alphabet(
    algorithm: Algorithm, words: WeightedWords, coverage: float, room: int, required: str = ""
) -> Alphabet:
    """The commonest characters that cover so much of the text, and `required`, in at most `room` entries.

    A character has a form for each place that the algorithm marks: `a` and `##a`, or `a` and `a</w>`.
    A form is numbered by its code point, plus `_CODE_POINTS` if it is marked.
    """
    forms, offsets = _forms(algorithm, words.counts)
    uses = np.bincount(
        forms, np.repeat(words.scale * words.counts.occurrences, np.diff(offsets)), 2 * _CODE_POINTS
    ).astype(np.float64, copy=False)
    if algorithm not in ("wordpiece", "char-bpe"):
        uses[0] = 0  # SentencePiece refuses a piece that holds NUL.
    characters = _commonest(uses[:_CODE_POINTS] + uses[_CODE_POINTS:], coverage, required)
    wanted = _forms_to_keep(algorithm, characters, uses > 0, room)
    kept = np.sort(wanted[:room])
    symbol_of_form = np.full(2 * _CODE_POINTS, -1, np.int32)
    symbol_of_form[kept] = np.arange(len(kept))

    def symbols_of(counts: WordCounts) -> tuple[I32, I64]:
        forms, offsets = _forms(algorithm, counts)
        return symbol_of_form[forms], offsets

    def spell(word: str) -> str:
        return word + END_OF_WORD if algorithm == "char-bpe" else word.replace(" ", space)

    space = " " if algorithm == "wordpiece" else SPACE_MARK
    marked = f"{CONTINUATION}{{}}" if algorithm == "wordpiece" else f"{{}}{END_OF_WORD}"
    entries = [
        chr(form).replace(" ", space) if form < _CODE_POINTS else marked.format(chr(form - _CODE_POINTS))
        for form in kept.tolist()
    ]
    trimmed = (
        f"The alphabet needs {len(wanted):,} entries and `vocab_size` leaves {room:,}, so the rarest "
        f"characters were left out. Raise `vocab_size` by {len(wanted) - room:,} or more, or use bpe."
    )
    prefix_length = len(CONTINUATION) if algorithm == "wordpiece" else 0
    return Alphabet(entries, symbols_of, spell, prefix_length, [trimmed] if len(wanted) > room else [])


def sentencepiece_alphabet(
    words: WeightedWords, coverage: float, room: int, required: str, byte_fallback: bool
) -> Alphabet:
    """Byte pieces, which are never part of a longer one, then characters. Every text starts with `▁`."""
    first = [f"<0x{byte:02X}>" for byte in range(256)] if byte_fallback else []
    required = " " + required.replace(SPACE_MARK, "").replace("\0", "")
    characters = character_alphabet("unigram", words, coverage, room - len(first), required)

    def symbols_of(counts: WordCounts) -> tuple[I32, I64]:
        symbols, offsets = characters.symbols_of(counts)
        symbols[symbols >= 0] += len(first)
        return symbols, offsets

    return replace(characters, entries=[*first, *characters.entries], symbols_of=symbols_of)


def _forms(algorithm: Algorithm, counts: WordCounts) -> tuple[I32, I64]:
    points, offsets = counts.characters()
    forms = points.copy()
    if algorithm == "wordpiece":
        forms += _CODE_POINTS
        forms[offsets[:-1]] -= _CODE_POINTS
    elif algorithm == "char-bpe":
        forms[offsets[1:] - 1] += _CODE_POINTS
    else:
        forms[forms == ord(SPACE_MARK)] = ord(" ")
    return forms, offsets


def _commonest(uses: F64, coverage: float, required: str) -> I64:
    seen = np.flatnonzero(uses)
    ranked = seen[np.argsort(-uses[seen], kind="stable")]
    if coverage < 1:
        ranked = ranked[: np.searchsorted(np.cumsum(uses[ranked]), coverage * uses.sum()) + 1]
    extra = np.array([ord(character) for character in dict.fromkeys(required)], np.int64)
    return np.concatenate([extra, ranked[~np.isin(ranked, extra)]])


def _forms_to_keep(algorithm: Algorithm, characters: I64, is_seen: Mask, room: int) -> I64:
    """The most needed first. Forms that the text lacks prevent unknowns, and are added if they are few."""
    if algorithm not in ("wordpiece", "char-bpe"):
        return characters
    both = np.stack([characters, characters + _CODE_POINTS], axis=1)
    is_possible = np.ones(both.shape, np.bool_)
    # Punctuation is always a word of its own.
    is_possible[:, int(algorithm == "wordpiece")] = character_classes()[characters] & PUNCTUATION == 0
    is_needed = is_seen[both] | (is_possible & ~is_seen[both].any(axis=1, keepdims=True))
    forms: I64 = both[is_possible if is_possible.sum() <= room // 4 else is_needed]
    return forms
