"""This module chooses each algorithm's alphabet, and spells words in its symbols."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wholeword.corpus.characters import PUNCTUATION, character_classes
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I32, I64, Mask
from wholeword.spec import SENTENCEPIECE_ALGORITHMS, Algorithm, ResolvedSpec
from wholeword.training.byte_level import spell_bytes
from wholeword.training.weighting.weights import WeightedWords

CONTINUATION = "##"
END_OF_WORD = "</w>"
SPACE_MARK = "▁"

_CODE_POINTS = 0x110000


@dataclass(frozen=True)
class Alphabet:
    entries: list[str]
    """A symbol is an index into these, which are spelled as in `tokenizer.json`."""
    symbols_of: Callable[[WordCounts], tuple[I32, I64]]
    """This returns the words' symbols end to end, and their offsets. An uncovered character becomes -1."""
    spell: Callable[[str], str]
    """This returns the entry that would hold a whole word."""
    prefix_length: int = 0
    """A merge drops this many characters, such as `##`, from the start of its right part."""
    warnings: list[str] = field(default_factory=list)

    def join(self, left: str, right: str) -> str:
        return left + right[self.prefix_length :]


BYTES = Alphabet(
    entries=[spell_bytes(bytes([byte])) for byte in range(256)],
    symbols_of=lambda counts: (counts.text[: counts.offsets[-1]].astype(np.int32), counts.offsets),
    spell=lambda word: spell_bytes(word.encode()),
)


def choose_alphabet(
    spec: ResolvedSpec, words: WeightedWords, terms: Sequence[str], letters: str = ""
) -> Alphabet:
    """Return the alphabet for the spec's algorithm. The characters of the terms have first claim on it.

    So have `letters`, which get a variant for every position in a word.
    """
    if spec.algorithm == "bpe":
        return BYTES
    required = "".join(
        sorted({letter for term in terms for letter in term if not letter.isspace()} | {*letters})
    )
    budget = spec.vocab_size - len(spec.special_tokens)
    if spec.algorithm not in SENTENCEPIECE_ALGORITHMS:
        return _character_alphabet(spec, words, budget, required, letters)
    # SentencePiece's byte pieces come first, and are never part of a longer piece. Every text needs `▁`.
    byte_pieces = [f"<0x{byte:02X}>" for byte in range(256)] if spec.byte_fallback else []
    required = " " + required.replace(SPACE_MARK, "").replace("\0", "")
    characters = _character_alphabet(spec, words, budget - len(byte_pieces), required, letters)

    def symbols_of(counts: WordCounts) -> tuple[I32, I64]:
        symbols, offsets = characters.symbols_of(counts)
        symbols[symbols >= 0] += len(byte_pieces)
        return symbols, offsets

    return replace(characters, entries=[*byte_pieces, *characters.entries], symbols_of=symbols_of)


def _character_alphabet(
    spec: ResolvedSpec, words: WeightedWords, budget: int, required: str, letters: str
) -> Alphabet:
    """Choose the required characters, and the most common ones up to `character_coverage`.

    A character has a variant for each position that the algorithm marks: `a` and `##a`, or `a` and `a</w>`.
    A variant is numbered by its code point, plus `_CODE_POINTS` if it is marked.
    """
    algorithm, coverage = spec.algorithm, spec.character_coverage
    variants, offsets = _variants(algorithm, words.counts)
    uses = np.bincount(
        variants, np.repeat(words.scale * words.counts.occurrences, np.diff(offsets)), 2 * _CODE_POINTS
    ).astype(np.float64, copy=False)
    if algorithm in SENTENCEPIECE_ALGORITHMS:
        uses[0] = 0  # SentencePiece refuses a piece that holds NUL.
    characters = _most_common(uses[:_CODE_POINTS] + uses[_CODE_POINTS:], coverage, required)
    is_seen = uses > 0
    is_seen[[ord(letter) + marked for letter in letters for marked in (0, _CODE_POINTS)]] = True
    wanted = _variants_to_keep(algorithm, characters, is_seen, budget)
    kept = np.sort(wanted[:budget])
    symbol_of_variant = np.full(2 * _CODE_POINTS, -1, np.int32)
    symbol_of_variant[kept] = np.arange(len(kept))

    def symbols_of(counts: WordCounts) -> tuple[I32, I64]:
        variants, offsets = _variants(algorithm, counts)
        return symbol_of_variant[variants], offsets

    def spell(word: str) -> str:
        return word + END_OF_WORD if algorithm == "char-bpe" else word.replace(" ", space)

    space = " " if algorithm == "wordpiece" else SPACE_MARK
    marked = f"{CONTINUATION}{{}}" if algorithm == "wordpiece" else f"{{}}{END_OF_WORD}"
    entries = [
        chr(variant).replace(" ", space)
        if variant < _CODE_POINTS
        else marked.format(chr(variant - _CODE_POINTS))
        for variant in kept.tolist()
    ]
    trimmed = (
        f"The alphabet needs {len(wanted):,} entries and `vocab_size` leaves {budget:,}, so the rarest "
        f"characters were left out. Raise `vocab_size` by {len(wanted) - budget:,} or more, or use bpe."
    )
    prefix_length = len(CONTINUATION) if algorithm == "wordpiece" else 0
    return Alphabet(entries, symbols_of, spell, prefix_length, [trimmed] if len(wanted) > budget else [])


def _variants(algorithm: Algorithm, counts: WordCounts) -> tuple[I32, I64]:
    points, offsets = counts.characters()
    variants = points.copy()
    if algorithm == "wordpiece":
        variants += _CODE_POINTS
        variants[offsets[:-1]] -= _CODE_POINTS
    elif algorithm == "char-bpe":
        variants[offsets[1:] - 1] += _CODE_POINTS
    else:
        variants[variants == ord(SPACE_MARK)] = ord(" ")
    return variants, offsets


def _most_common(uses: F64, coverage: float, required: str) -> I64:
    seen = np.flatnonzero(uses)
    ranked = seen[np.argsort(-uses[seen], kind="stable")]
    if coverage < 1:
        ranked = ranked[: np.searchsorted(np.cumsum(uses[ranked]), coverage * uses.sum()) + 1]
    extra = np.array([ord(character) for character in dict.fromkeys(required)], np.int64)
    return np.concatenate([extra, ranked[~np.isin(ranked, extra)]])


def _variants_to_keep(algorithm: Algorithm, characters: I64, is_seen: Mask, budget: int) -> I64:
    """Return the variants, the most needed first. Unseen ones prevent unknowns, so a few of them are kept."""
    if algorithm in SENTENCEPIECE_ALGORITHMS:
        return characters
    both = np.stack([characters, characters + _CODE_POINTS], axis=1)
    is_possible = np.ones(both.shape, np.bool_)
    # Punctuation is a word of its own, unless the counts come from a split that joins it.
    is_possible[:, int(algorithm == "wordpiece")] = character_classes()[characters] & PUNCTUATION == 0
    is_possible |= is_seen[both]
    is_needed = is_seen[both] | (is_possible & ~is_seen[both].any(axis=1, keepdims=True))
    variants: I64 = both[is_possible if is_possible.sum() <= budget // 4 else is_needed]
    return variants
