"""Candidates for new entries: merges of the pieces that a tokenizer already cuts words into."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.formats.encoding.pieces import entry_bytes
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.native.kernels import F64, I32, I64, Mask
from wholeword.operations.extension.inputs import Lesson
from wholeword.operations.extension.segments import BARRIER, ModelWords, Segments, segment
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import Alphabet
from wholeword.training.merges.candidates import Candidates
from wholeword.training.merges.choice import choose_merges
from wholeword.training.merges.learn import Words, learn_merges
from wholeword.training.weighting.focus import Choice, strongest_affordable
from wholeword.training.weighting.weights import to_whole_numbers, unit_for


@dataclass(frozen=True)
class Chosen:
    kept: Mask
    bonus: F64
    """What keeping jargon whole added to each candidate's value."""


def piece_alphabet(tokenizer: LoadedTokenizer) -> Alphabet:
    """The tokenizer's entries as training's first symbols. It takes words as its model sees them."""
    entries = [""] * (max(tokenizer.layout.vocab.values()) + 1)
    for entry, index in tokenizer.layout.vocab.items():
        entries[index] = entry

    def symbols_of(counts: WordCounts) -> tuple[I32, I64]:
        segments = segment(tokenizer, counts.words())
        return segments.ids, segments.offsets

    return Alphabet(
        entries, symbols_of, lambda word: word + tokenizer.layout.suffix, len(tokenizer.layout.prefix)
    )


def join_pieces(
    layout: ParsedTokenizer,
    alphabet: Alphabet,
    words: ModelWords,
    segments: Segments,
    limit: int,
    spec: ResolvedSpec,
) -> Candidates:
    symbols = np.where(np.isin(segments.ids, _lone_digits(layout)), BARRIER, segments.ids).astype(np.int32)
    lengths = np.ones(len(alphabet.entries), np.int32)
    for index in np.unique(symbols[symbols != BARRIER]).tolist():
        lengths[index] = _length(layout, alphabet.entries[index])
    unit, rule = unit_for(words.weights), spec.merge_rule
    weights, worth = to_whole_numbers(words.weights, unit), to_whole_numbers(words.worth, unit)
    records = learn_merges(
        Words(symbols, segments.offsets, weights, words.occurrences, worth),
        lengths,
        limit,
        rule,
        min_frequency=spec.min_frequency,
        max_length=spec.max_token_length,
    )
    return Candidates.of(alphabet, records, rule, unit, records["worth"])


def choose_candidates(
    candidates: Candidates,
    alphabet: Alphabet,
    values: F64,
    barred: Collection[str],
    room: int,
    lesson: Lesson,
) -> Chosen:
    """The most valuable that fit, leaning towards jargon as far as the allowance goes."""
    jargon = {alphabet.spell(word): value for word, value in lesson.words.jargon.items()}
    whole = np.array([jargon.get(entry, 0.0) for entry in candidates.results()])
    values = np.where(_is_barred(candidates, barred), -np.inf, values)
    costs = np.ones(len(candidates))

    def choose(pull: float) -> Choice[Chosen]:
        kept = choose_merges(candidates.parts, len(alphabet.entries), values + pull * whole, costs, room)
        return Choice(Chosen(kept, pull * whole), float(candidates.worth[kept].sum()))

    return strongest_affordable(choose, lesson.allowance, lesson.spec.focus) if jargon else choose(0.0).kept


def _is_barred(candidates: Candidates, barred: Collection[str]) -> list[bool]:
    """Those that spell an old entry, whose row was never trained for this use, or that build on one."""
    first = len(candidates.entries) - len(candidates)
    flags, seen = [False] * first, set()
    for entry, (left, right) in zip(candidates.results(), candidates.parts.tolist(), strict=True):
        flags.append(entry in barred or entry in seen or flags[left] or flags[right])
        seen.add(entry)
    return flags[first:]


def _lone_digits(layout: ParsedTokenizer) -> list[int]:
    """Llama was trained on single digits, though nothing in its file says so. They should stay single."""
    if not layout.space_mark or any(re.fullmatch("▁?[0-9]{2}", entry) for entry in layout.vocab):
        return []
    return [layout.vocab[it] for digit in "0123456789" for it in (digit, f"▁{digit}") if it in layout.vocab]


def _length(layout: ParsedTokenizer, entry: str) -> int:
    """In characters; a partial one counts where it starts."""
    bare = entry.removeprefix(layout.prefix).removesuffix(layout.suffix) or entry
    return sum(byte & 0xC0 != 0x80 for byte in entry_bytes(layout, bare))
