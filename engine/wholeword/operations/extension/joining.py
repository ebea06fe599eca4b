"""This module finds candidates for new entries. They are merges of the pieces that the base already has."""

import re
from collections.abc import Collection

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.formats.encoding.pieces import entry_bytes
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.native.kernels import F64, I32, I64, Mask
from wholeword.operations.bases.segments import BARRIER, segment
from wholeword.operations.extension.inputs import ExtensionInputs
from wholeword.training.alphabets import Alphabet
from wholeword.training.merges.candidates import Candidates, merge_candidates
from wholeword.training.merges.choice import choose_merges
from wholeword.training.merges.learn import Words
from wholeword.training.weighting.focus import Choice, search_bonus_weight
from wholeword.training.weighting.weights import fixed_point_unit, to_fixed_point


def piece_alphabet(tokenizer: LoadedTokenizer) -> Alphabet:
    """Make an alphabet of the tokenizer's entries. It spells words as the tokenizer's model sees them."""
    entries = [""] * (max(tokenizer.layout.vocab.values()) + 1)
    for entry, index in tokenizer.layout.vocab.items():
        entries[index] = entry

    def symbols_of(counts: WordCounts) -> tuple[I32, I64]:
        segments = segment(tokenizer, counts.words())
        return segments.ids, segments.offsets

    return Alphabet(
        entries, symbols_of, lambda word: word + tokenizer.layout.suffix, len(tokenizer.layout.prefix)
    )


def join_pieces(inputs: ExtensionInputs, alphabet: Alphabet, limit: int) -> Candidates:
    """Learn up to `limit` merges on the words as the tokenizer segments them."""
    layout, words = inputs.tokenizer.layout, inputs.words
    segments = inputs.reserved.separate_pairs(inputs.segments)
    symbols = np.where(np.isin(segments.ids, _lone_digits(layout)), BARRIER, segments.ids).astype(np.int32)
    lengths = symbol_lengths(layout, alphabet.entries, symbols)
    unit = fixed_point_unit(words.weights)
    weights, frequencies = to_fixed_point(words.weights, unit), to_fixed_point(words.frequencies, unit)
    segmented = Words(symbols, segments.offsets, weights, words.occurrences, frequencies)
    return merge_candidates(alphabet, lengths, segmented, unit, limit, inputs.spec)


def choose_candidates(inputs: ExtensionInputs, candidates: Candidates, budget: int) -> tuple[Mask, F64]:
    """Choose the most valuable candidates that fit. Also return the bonus that each earned as jargon."""
    layout, focus, jargon = inputs.tokenizer.layout, inputs.spec.focus, inputs.words.bonuses
    by_entry = {word + layout.suffix: bonus for word, bonus in jargon.items()}
    bonuses = np.array([by_entry.get(entry, 0.0) for entry in candidates.results()])
    # An old entry's embedding was never trained for a new use of it.
    old_entries = {*layout.vocab, *(token.content for token in layout.added.values())}
    allowed = ~np.array(is_barred(candidates, old_entries), np.bool_)
    # Words and phrases are learned apart, so only their savings can rank them together.
    values = np.where(allowed, candidates.values(focus or inputs.spec.phrases), -np.inf)
    alphabet_size, costs = len(candidates.entries) - len(candidates), np.ones(len(candidates))

    def choose(bonus_weight: float) -> Choice[tuple[Mask, F64]]:
        kept = choose_merges(candidates.parts, alphabet_size, values + bonus_weight * bonuses, costs, budget)
        kept &= allowed
        return Choice((kept, bonus_weight * bonuses), float(candidates.savings[kept].sum()))

    return search_bonus_weight(choose, inputs.token_budget, focus) if jargon else choose(0.0).kept


def is_barred(candidates: Candidates, barred_entries: Collection[str]) -> list[bool]:
    """Bar each candidate that spells one of these entries or an earlier candidate, or builds on such."""
    first = len(candidates.entries) - len(candidates)
    flags, seen = [False] * first, set()
    for entry, (left, right) in zip(candidates.results(), candidates.parts.tolist(), strict=True):
        flags.append(entry in barred_entries or entry in seen or flags[left] or flags[right])
        seen.add(entry)
    return flags[first:]


def symbol_lengths(layout: ParsedTokenizer, entries: list[str], symbols: I32) -> I32:
    """Return each entry's length for `max_token_length`. Only those among `symbols` are measured."""
    lengths, is_used = np.ones(len(entries), np.int32), np.zeros(len(entries) + 1, np.bool_)
    # A barrier is -1, and marks the spare last item.
    is_used[symbols] = True
    for index in np.flatnonzero(is_used[:-1]).tolist():
        lengths[index] = _length(layout, entries[index])
    return lengths


def _lone_digits(layout: ParsedTokenizer) -> list[int]:
    """Return the digits that must stay single. Llama was trained so, though its file does not say it."""
    if not layout.space_mark or any(re.fullmatch("▁?[0-9]{2}", entry) for entry in layout.vocab):
        return []
    return [layout.vocab[it] for digit in "0123456789" for it in (digit, f"▁{digit}") if it in layout.vocab]


def _length(layout: ParsedTokenizer, entry: str) -> int:
    """Count an entry's characters. A partial character counts in the entry where it starts."""
    bare = entry.removeprefix(layout.prefix).removesuffix(layout.suffix) or entry
    return sum(byte & 0xC0 != 0x80 for byte in entry_bytes(layout, bare))
