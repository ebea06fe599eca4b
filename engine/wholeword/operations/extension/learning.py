"""This module learns the new entries. BPE needs merges for them, and WordPiece and Unigram do not."""

from dataclasses import replace
from itertools import compress

import numpy as np

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.bases.growing import JOIN_BONUS, Addition, grow, lowest_score, next_id
from wholeword.operations.bases.segments import Segments, segment
from wholeword.operations.extension import terms
from wholeword.operations.extension.inputs import ExtensionInputs
from wholeword.operations.extension.joining import choose_candidates, is_barred, join_pieces, piece_alphabet
from wholeword.operations.extension.phrases import PhraseText, append_phrases
from wholeword.operations.extension.reserved import RESERVED
from wholeword.progress import part_of
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import BUDGET_FULL, UNCOVERED, TermForm
from wholeword.training.glossary.term_merges import append_term_merges
from wholeword.training.merges.candidates import Candidates

_CANDIDATES_PER_ENTRY = 6
"""A new vocabulary needs fewer. A few thousand entries leave much jargon further down the list."""
_TRIED_PER_ENTRY = (1.5, 3.0, _CANDIDATES_PER_ENTRY)
"""Ever more candidates are tried for each entry, until enough of them turn out to be used."""
_USUAL_ROUNDS, _MAX_ROUNDS = 4, 20
_EXTENSION_REASONS = {
    BUDGET_FULL: terms.BUDGET_FULL,
    UNCOVERED: "It holds a character that the base has no entry for, and that merges cannot reach.",
}

Learned = tuple[list[Addition], dict[str, str]]
"""These are the entries to add, and the reasons for the terms that got none."""


def learn_bpe(inputs: ExtensionInputs, text: PhraseText | None) -> Learned:
    """Learn merges. They rank after all old ones and only join the base's pieces, so no text gets longer."""
    alphabet = piece_alphabet(inputs.tokenizer)
    limit = _with_spares(inputs.budget, _CANDIDATES_PER_ENTRY if inputs.spec.focus else 2)
    learned = join_pieces(inputs, alphabet, limit)
    inputs.progress("training", 0.5)
    candidates, reasons = _with_term_merges(inputs, learned, alphabet)
    if text:
        candidates = append_phrases(inputs, candidates, text)
    kept, _ = choose_candidates(inputs, candidates, inputs.budget)
    additions = [Addition(merge.result, merge) for merge in candidates.merges(kept)]
    return additions, {term: _EXTENSION_REASONS.get(reason, reason) for term, reason in reasons.items()}


def _with_term_merges(
    inputs: ExtensionInputs, learned: Candidates, alphabet: Alphabet
) -> tuple[Candidates, dict[str, str]]:
    """Append the merges that lead to the terms, except to those whose merges make a reserved entry."""
    refused: dict[TermForm, str] = {}
    reserved, suffix = inputs.reserved.entries, inputs.tokenizer.layout.suffix
    while True:
        candidates, reasons = append_term_merges(
            learned, inputs.forms, alphabet, inputs.term_budget, refused.get
        )
        barred = set(compress(candidates.results(), is_barred(candidates, reserved))) if reserved else ()
        lost = {it: RESERVED for it in inputs.forms if it.text + suffix in barred and it not in refused}
        if not lost:
            return candidates, reasons
        refused |= lost


def learn_entries(inputs: ExtensionInputs) -> Learned:
    """Learn entries for WordPiece or Unigram."""
    # 1. Give each term an entry, and segment the words again.
    for_terms, reasons = terms.term_entries(inputs)
    if for_terms:
        tokenizer, budget = grow(inputs.tokenizer, for_terms), inputs.budget - len(for_terms)
        segments = segment(tokenizer, inputs.words.words, part_of(inputs.progress, 0, _USUAL_ROUNDS + 1))
        inputs = replace(inputs, tokenizer=tokenizer, segments=segments, budget=budget)

    # 2. Learn merges of the pieces. Their results are the candidates.
    limit = _with_spares(inputs.budget, _CANDIDATES_PER_ENTRY)
    candidates = join_pieces(inputs, piece_alphabet(inputs.tokenizer), limit)
    results, scores = candidates.results(), _scores(inputs.tokenizer, candidates)

    # 3. Try more candidates than fit, and keep those that the encoder uses most.
    for tried in (_with_spares(inputs.budget, factor) for factor in _TRIED_PER_ENTRY):
        kept, bonuses = choose_candidates(inputs, candidates, tried)
        allowed = (at for at in np.flatnonzero(kept) if results[at] not in inputs.reserved.entries)
        offered = {Addition(results[at], score=scores[at]): bonuses[at] for at in allowed}
        used = _most_used(inputs, offered)
        if len(used) == inputs.budget or tried >= len(candidates):
            break
    return for_terms + used, reasons


def _most_used(inputs: ExtensionInputs, bonuses: dict[Addition, float]) -> list[Addition]:
    """Keep the entries that are used most. One that only led to a longer entry is not needed."""
    if not bonuses:
        return []
    words, first = inputs.words, next_id(inputs.tokenizer)
    offered = {addition: index for index, addition in enumerate(bonuses, first)}
    with_all = segment(
        grow(inputs.tokenizer, list(offered)), words.words, part_of(inputs.progress, 1, _USUAL_ROUNDS + 1)
    )

    def with_only(additions: list[Addition], step: int) -> Segments:
        inputs.progress("training", min(step + 1, _USUAL_ROUNDS) / (_USUAL_ROUNDS + 1))
        old_ids = [*range(first), *map(offered.__getitem__, additions)]
        return with_all.keeping(old_ids, grow(inputs.tokenizer, additions), words.words)

    def by_use(additions: list[Addition], found: Segments) -> list[Addition]:
        is_new = found.ids >= first
        uses = np.bincount(found.ids[is_new] - first, words.frequencies[found.rows()[is_new]], len(additions))
        values = uses + [bonuses[addition] for addition in additions]
        return [additions[at] for at in np.argsort(-values, kind="stable").tolist() if uses[at]]

    chosen: list[Addition] = []
    waiting = by_use(list(offered), with_all)
    for step in range(1, _MAX_ROUNDS):
        if not waiting or not (left := inputs.budget - len(chosen)):
            break
        # Leaving out what no word uses changes no word's pieces, so all that stays is reachable.
        tried, waiting = chosen + waiting[:left], waiting[left:]
        chosen = by_use(tried, with_only(tried, step))
    return chosen


def _with_spares(budget: int, per_entry: float) -> int:
    return int(budget * per_entry) + 100


def _scores(tokenizer: LoadedTokenizer, candidates: Candidates) -> list[float]:
    if tokenizer.layout.kind != "Unigram":
        return [0.0] * len(candidates)
    alphabet_size = len(candidates.entries) - len(candidates)
    scores = [score for _, score in tokenizer.layout.model["vocab"][:alphabet_size]]
    for left, right in candidates.parts.tolist():
        scores.append(scores[left] + scores[right] + JOIN_BONUS)
    lowest = lowest_score(tokenizer)
    return [max(lowest, score) for score in scores[alphabet_size:]]
