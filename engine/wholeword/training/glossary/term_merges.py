"""Terms reached by merges, for the algorithms that cannot look a whole word up."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import Mask
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import (
    NO_ROOM,
    TermForm,
    fit_forms,
    is_one_word,
    special_token_reason,
)
from wholeword.training.merges.candidates import Candidates
from wholeword.training.merges.reference import Pair, Word, replace


class TermMerges(NamedTuple):
    candidates: Candidates
    """The learned merges, then those that join each term's pieces."""
    required: Mask
    forms: list[TermForm]
    reasons: dict[str, str]


def append_term_merges(
    learned: Candidates, forms: Sequence[TermForm], alphabet: Alphabet, spec: ResolvedSpec, room: int
) -> TermMerges:
    """Each term is cut with the merges added before it, which could otherwise get in its way."""
    chains = _Chains(learned, alphabet, room, int(spec.glossary_share * spec.vocab_size))
    symbols, offsets = alphabet.symbols_of(WordCounts.of({form.text: 1 for form in forms}))
    spelled = {form: symbols[start:end] for form, (start, end) in zip(forms, pairwise(offsets), strict=True)}

    def admit(form: TermForm) -> str | None:
        if reason := special_token_reason(form, spec):
            return reason
        if spec.algorithm == "char-bpe" and not is_one_word(form, spec.split_pattern):
            return "char-bpe ends a word at every space and punctuation mark. Use bpe or wordpiece."
        if spelled[form].min() < 0:
            return "It holds a character that the alphabet lacks. Raise `vocab_size`."
        return None if chains.require(tuple(spelled[form].tolist()), form.occurrences) else NO_ROOM

    fitted, reasons = fit_forms(forms, admit)
    added = len(chains.parts) - len(learned)
    candidates = Candidates(
        chains.entries,
        np.array(chains.parts, np.int32).reshape(-1, 2),
        chains.occurrences,
        learned.scores + [0.0] * added,
        np.concatenate([learned.worth, np.zeros(added)]),
    )
    required = np.zeros(len(candidates), np.bool_)
    required[[symbol - len(alphabet.entries) for symbol in chains.required]] = True
    return TermMerges(candidates, required, fitted, reasons)


class _Chains:
    def __init__(self, learned: Candidates, alphabet: Alphabet, room: int, share: int) -> None:
        self.entries, self.occurrences = list(learned.entries), list(learned.occurrences)
        self.parts: list[Pair] = [(left, right) for left, right in learned.parts.tolist()]
        self.required: set[int] = set()
        self._alphabet, self._letters = alphabet, len(alphabet.entries)
        self._results = {pair: self._letters + rank for rank, pair in enumerate(self.parts)}
        self._limit = min(room, share)

    def require(self, word: Word, occurrences: int) -> bool:
        """Make the word one symbol and mark all the merges that it needs, unless they are too many."""
        pieces, needed = self._cut(word)
        if len(self.required) + len(needed - self.required) + len(pieces) - 1 > self._limit:
            return False
        while len(pieces) > 1:
            pair, new = (pieces[0], pieces[1]), len(self.entries)
            self.entries.append(self._alphabet.join(self.entries[pair[0]], self.entries[pair[1]]))
            self.parts.append(pair)
            self.occurrences.append(occurrences)
            self._results[pair] = new
            needed.add(new)
            pieces = replace(pieces, pair, new)
        self.required |= needed
        return True

    def _cut(self, word: Word) -> tuple[Word, set[int]]:
        used = set()
        while known := [self._results[pair] for pair in pairwise(word) if pair in self._results]:
            used.add(min(known))
            word = replace(word, self.parts[min(known) - self._letters], min(known))
        return word, used
