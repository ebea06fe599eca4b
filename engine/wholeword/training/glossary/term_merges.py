"""This module adds merges that lead to terms, for the algorithms that cannot look a whole word up."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import BUDGET_FULL, UNCOVERED, TermForm, reasons_by_term
from wholeword.training.merges.candidates import Candidates
from wholeword.training.merges.reference import Pair, Word, replace


def append_term_merges(
    learned: Candidates,
    forms: Sequence[TermForm],
    alphabet: Alphabet,
    term_budget: int,
    refusal: Callable[[TermForm], str | None] = lambda form: None,
) -> tuple[Candidates, dict[str, str]]:
    """Append merges that join each term's pieces, and return the reasons for the terms that are left out.

    All merges that a term needs, learned or new, become required and count against `term_budget`.
    Each term is segmented with the merges added before it, which could otherwise get in its way.
    """
    alphabet_size, entries, occurrences = len(alphabet.entries), [*learned.entries], [*learned.occurrences]
    parts: list[Pair] = [(left, right) for left, right in learned.parts.tolist()]
    ranks, required = {pair: rank for rank, pair in enumerate(parts)}, set[int]()
    symbols, offsets = alphabet.symbols_of(WordCounts.of({form.text: 1 for form in forms}))
    spelled = {form: symbols[start:end] for form, (start, end) in zip(forms, pairwise(offsets), strict=True)}

    def segment(word: Word) -> tuple[Word, set[int]]:
        used = set()
        while known := [ranks[pair] for pair in pairwise(word) if pair in ranks]:
            used.add(rank := min(known))
            word = replace(word, parts[rank], alphabet_size + rank)
        return word, used

    def is_allowed(pair: Pair) -> bool:
        return not learned.barred.bars(entries[pair[0]] + entries[pair[1]])

    def admit(form: TermForm) -> str | None:
        if reason := refusal(form):
            return reason
        if spelled[form].min() < 0:
            return UNCOVERED
        pieces, used = segment(tuple(spelled[form].tolist()))
        if len(required) + len(used - required) + len(pieces) - 1 > term_budget:
            return BUDGET_FULL
        required.update(used)
        while len(pieces) > 1:
            pair, rank = next(filter(is_allowed, pairwise(pieces)), (pieces[0], pieces[1])), len(parts)
            entries.append(alphabet.join(entries[pair[0]], entries[pair[1]]))
            parts.append(pair)
            occurrences.append(form.occurrences)
            ranks[pair] = rank
            required.add(rank)
            pieces = replace(pieces, pair, alphabet_size + rank)
        return None

    reasons = reasons_by_term(forms, admit)
    zeros = [0.0] * (len(parts) - len(learned))
    scores, savings = learned.scores + zeros, np.concatenate([learned.savings, zeros])
    all_parts = np.array(parts, np.int32).reshape(-1, 2)
    return Candidates(entries, all_parts, occurrences, scores, savings, sorted(required)), reasons
