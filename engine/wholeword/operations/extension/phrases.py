"""This module learns an extension's phrases. They are merges of whole words, ranked after all other merges.

A phrase therefore never takes a piece out of a word. A word that is not yet one token can be in a phrase too:
the merges that complete it are then among the phrase's parts, and the choice of merges pays for them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.formats.encoding.pieces import entry_bytes
from wholeword.formats.exports.converter_probe import PROBE
from wholeword.native.kernels import F64, I64, Mask
from wholeword.operations.bases.segments import BARRIER
from wholeword.operations.extension.inputs import ExtensionInputs
from wholeword.operations.extension.joining import is_barred, symbol_lengths
from wholeword.operations.extension.phrase_split import PhraseSplit
from wholeword.progress import Progress, part_of
from wholeword.spec import ResolvedSpec
from wholeword.training.merges.candidates import Candidates
from wholeword.training.merges.choice import choose_merges
from wholeword.training.running_text import (
    RunEncoder,
    Runs,
    count_documents,
    merge_runs,
    read_runs,
    sampled_share,
)
from wholeword.training.text import TrainingText

_CANDIDATES_PER_PHRASE = 3
_WORDS_OVER_PHRASES = 4
"""Common phrases save so much that they would crowd out the domain's words, however strong the focus.
So a token that a phrase saves counts for less: a third at a `focus` of 0.5, and a fifth at 1."""


@dataclass(frozen=True)
class PhraseText:
    split: PhraseSplit
    runs: Runs
    """Their symbols are the rows of the counted words."""
    share: float
    """The runs are a sample, of this share of the text."""
    budget: int
    """At most this many new entries may span words, those of the glossary's terms included."""

    @classmethod
    def read(
        cls,
        split: PhraseSplit,
        counts: WordCounts,
        texts: Sequence[TrainingText],
        spec: ResolvedSpec,
        language_weights: dict[str, float],
        budget: int,
        progress: Progress,
    ) -> "PhraseText":
        # Under any other pattern, we may not have counted a hyphen with the same word as the base does.
        hyphens = spec.split_pattern in ("gpt2", "gpt4") or not split.steps
        encoder = RunEncoder(counts, [[row] for row in range(len(counts))], hyphens=hyphens, whole_words=True)
        runs = read_runs(encoder, texts, spec, progress, language_weights)
        return cls(split, runs, sampled_share(texts), budget)


def append_phrases(inputs: ExtensionInputs, candidates: Candidates, text: PhraseText) -> Candidates:
    """Append the most valuable phrases that the budget allows. They then compete with the other merges."""
    # 1. The glossary's terms have the first claim on the budget, and on the text.
    results, required = candidates.results(), candidates.required
    for_terms = [at for at in required if text.split.is_phrase(results[at])]
    budget = min(text.budget - len(for_terms), inputs.budget)
    if budget <= 0:
        return candidates
    runs = _as_entries(inputs, candidates, text.runs)
    if for_terms:
        runs = _with_terms_merged(runs, candidates, for_terms, {form.text for form in inputs.forms})

    # 2. Learn merges of the words.
    lengths = symbol_lengths(inputs.tokenizer.layout, candidates.entries, runs.symbols)
    limit, progress = _CANDIDATES_PER_PHRASE * budget + 100, part_of(inputs.progress, 1, 2)
    phrases = merge_runs(runs, candidates.entries, lengths, limit, inputs.spec, progress)

    # 3. Keep the best of those that are allowed.
    documents = count_documents(runs, phrases)
    savings = _expected_savings(phrases, documents, inputs.spec.focus) / text.share
    allowed = ~np.array(is_barred(phrases, _barred_entries(inputs, candidates, phrases, documents)), np.bool_)
    values, costs = np.where(allowed, savings, -np.inf), np.ones(len(phrases))
    kept = choose_merges(phrases.parts, len(candidates.entries), values, costs, budget) & allowed
    return _appended(candidates, replace(phrases, savings=savings), kept)


def _as_entries(inputs: ExtensionInputs, candidates: Candidates, runs: Runs) -> Runs:
    """Give each word of the runs its old entry or its candidate, or a barrier if it would stay in pieces."""
    segments, first = inputs.segments, len(candidates.entries) - len(candidates)
    symbol_of = {candidates.entries[at]: at for at in reversed(range(first, len(candidates.entries)))}
    learned = [symbol_of.get(word, BARRIER) for word in inputs.words.words]
    symbols = np.where(np.diff(segments.offsets) == 1, segments.ids[segments.offsets[:-1]], learned)
    # The index -1 stands for no word, and finds the barrier at the end of each table.
    by_row = np.append(np.append(symbols, BARRIER)[inputs.words.of_counted], BARRIER).astype(np.int32)
    return runs._replace(symbols=by_row[runs.symbols])


def _with_terms_merged(runs: Runs, candidates: Candidates, merges: list[int], terms: set[str]) -> Runs:
    """Apply the merges that lead to terms. A whole term becomes a barrier, since the split isolates it."""
    symbols, first = np.append(runs.symbols, np.int32(BARRIER)), len(candidates.entries) - len(candidates)
    following, remains = np.arange(1, len(symbols) + 1, dtype=np.int32), np.ones(len(symbols), np.bool_)
    # Each merge looks only at the positions of its left symbol, so a long glossary costs one pass.
    starts = np.flatnonzero(np.isin(symbols, candidates.parts[merges, 0]))
    starts = starts[np.argsort(symbols[starts], kind="stable")]
    lefts, bounds = np.unique(symbols[starts], return_index=True)
    positions = dict(zip(lefts.tolist(), np.split(starts, bounds)[1:], strict=True))
    for merge in merges:
        left, right = candidates.parts[merge].tolist()
        at = positions.get(left, starts[:0])
        at = at[remains[at] & (symbols[at] == left) & (symbols[following[at]] == right)]
        positions[first + merge] = at
        symbols[at], remains[following[at]] = first + merge, False
        following[at] = following[following[at]]
    whole_terms = [first + merge for merge in merges if candidates.entries[first + merge] in terms]
    symbols[np.isin(symbols, whole_terms)] = BARRIER
    offsets = runs.offsets - np.searchsorted(np.flatnonzero(~remains), runs.offsets)
    return runs._replace(symbols=symbols[remains][:-1], offsets=offsets)


def _expected_savings(phrases: Candidates, documents: I64, focus: float) -> F64:
    """Under focus, discount a phrase that fills few documents, as a word is, and favour words."""
    if not focus:
        return phrases.savings
    occurrences = np.array(phrases.occurrences, np.float64)
    spread = np.sqrt(np.minimum(documents, occurrences) / occurrences)
    return phrases.savings * spread / (1 + _WORDS_OVER_PHRASES * focus)


def _barred_entries(
    inputs: ExtensionInputs, candidates: Candidates, phrases: Candidates, documents: I64
) -> set[str]:
    layout, results = inputs.tokenizer.layout, phrases.results()
    barred = {*candidates.entries, *compress(results, documents < inputs.spec.min_documents)}
    # A phrase of llama.cpp's probe text would keep the model from converting.
    probe = PROBE.encode()
    return barred | {it for it in results if entry_bytes(layout, it) in probe}


def _appended(candidates: Candidates, phrases: Candidates, kept: Mask) -> Candidates:
    first = len(candidates.entries)
    renumbered = np.concatenate([np.arange(first), first + np.cumsum(kept) - 1]).astype(np.int32)
    return Candidates(
        [*candidates.entries, *compress(phrases.results(), kept)],
        np.concatenate([candidates.parts, renumbered[phrases.parts[kept]]]),
        [*candidates.occurrences, *compress(phrases.occurrences, kept)],
        [*candidates.scores, *compress(phrases.scores, kept)],
        np.concatenate([candidates.savings, phrases.savings[kept]]),
        candidates.required,
    )
