"""Unigram: SentencePiece's pieces, or under focus those of a longer list that its best cuts make most of."""

from collections.abc import Mapping, Sequence

import numpy as np

from wholeword.corpus.counts import WordCounts
from wholeword.kernels import F64, I64, Mask
from wholeword.progress import Progress, part_of
from wholeword.spec import Spec
from wholeword.training.alphabets import Alphabet
from wholeword.training.best_path import SCORE_STEP, count_uses, favour_whole
from wholeword.training.candidates import learn_candidates
from wholeword.training.focus import (
    CANDIDATES_PER_ENTRY,
    Choice,
    expected_tokens,
    jargon_worth,
    strongest_affordable,
    token_allowance,
)
from wholeword.training.longest_match import find_matches
from wholeword.training.sentencepiece_terms import fit_pieces
from wholeword.training.terms import TermForm, words_within
from wholeword.training.unigram_library import learn_pieces
from wholeword.training.unspaced import is_unspaced
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting import WeightedWords

_SEEDS_PER_ENTRY = 4
_ROUNDS = 6
_UNSPACED_TERM_SCORE = 32.0
"""For each character after the first. With no space to guard it, a term must beat every piece across its edge."""


def train_unigram(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: Spec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    terms = fit_pieces(forms, alphabet, spec, room)
    allowance = token_allowance(spec.focus) * expected_tokens(words)
    if terms.forms:
        words = words.without(words_within(terms.forms.values(), spec.split_pattern or "wholeword"))
    limit = room * CANDIDATES_PER_ENTRY if spec.focus else room
    seeds = _seeds(alphabet, words, room, spec, part_of(progress, 0, 3))
    scores = learn_pieces(
        alphabet, words.counts, words.weights(), seeds, limit, spec.max_token_length, part_of(progress, 1, 3)
    )
    if spec.focus or terms.forms or spec.min_frequency > 1:
        scores = _Pruner(alphabet, words, scores, terms.forms, spec, room).prune(
            allowance, part_of(progress, 2, 3)
        )
    for entry in filter(is_unspaced, terms.forms):
        scores[entry] = _UNSPACED_TERM_SCORE * (len(entry) - 1)
    entries = [
        *alphabet.entries,
        *(it for it in scores if len(it) > 1 and it not in terms.forms),
        *terms.forms,
    ]
    entries = list(dict.fromkeys(entries))
    lowest = min(scores.values(), default=0.0)
    return Vocabulary(
        entries=entries,
        fixed=len(alphabet.entries),
        scores=_on_grid(np.array([scores.get(entry, lowest) for entry in entries])).tolist(),
        terms=[form.text for form in terms.forms.values()],
        term_reasons=terms.reasons,
    )


def _seeds(
    alphabet: Alphabet, words: WeightedWords, room: int, spec: Spec, progress: Progress
) -> dict[str, float]:
    """BPE's entries. The library's own seeds ignore weights, and would undo balance and focus."""
    candidates = learn_candidates(alphabet, words, room * _SEEDS_PER_ENTRY, spec, progress)
    return dict(zip(candidates.results(), candidates.scores, strict=True))


def _on_grid(scores: F64) -> F64:
    return np.rint(scores / SCORE_STEP) * SCORE_STEP


class _Pruner:
    """Adds terms and whole words of jargon to the learned pieces, and drops those that save the least."""

    def __init__(
        self,
        alphabet: Alphabet,
        words: WeightedWords,
        learned: Mapping[str, float],
        terms: Mapping[str, TermForm],
        spec: Spec,
        room: int,
    ) -> None:
        frequent = words.take(np.flatnonzero(words.counts.occurrences >= spec.min_frequency))
        jargon, letters = jargon_worth(frequent, alphabet.spell), set(alphabet.entries)
        whole_words = [it for it in jargon if len(it) <= spec.max_token_length and letters.issuperset(it)]
        longer = {entry: 1 for entry in [*terms, *learned, *whole_words] if entry not in letters}
        symbols, offsets = alphabet.symbols_of(WordCounts.of(longer))
        singles = np.arange(len(letters), dtype=np.int32)
        spelled = np.concatenate([singles, symbols]), np.concatenate([singles, len(letters) + offsets])
        self._entries = [*alphabet.entries, *longer]
        self._in_entries, self._in_words = find_matches(spelled, alphabet.symbols_of(words.counts))
        self._shortest_first = np.argsort(self._in_entries.lengths, kind="stable")
        self._is_free = np.arange(len(self._entries)) >= len(letters) + len(terms)
        self._jargon = np.array([jargon.get(entry, 0.0) for entry in self._entries])
        self._words, self._worth, self._room = words, words.worth(), room - len(terms)
        lowest = min(learned.values(), default=0.0)
        self._scores = _on_grid(np.array([learned.get(entry, lowest) for entry in self._entries]))
        self._focus = spec.focus

    def prune(self, allowance: float, progress: Progress) -> dict[str, float]:
        """The scores of the entries to keep, the most valuable first."""

        def choose(pull: float) -> Choice:
            progress("training", 0.0)
            kept, scores = np.ones(len(self._entries), np.bool_), self._scores
            for size in np.geomspace(max(self._is_free.sum(), 1), max(self._room, 1), _ROUNDS + 1)[1:]:
                ranked, scores = self._rank(scores, kept, pull)
                kept[ranked[round(size) if self._room else 0 :]] = False
            favour_whole(self._in_entries, self._shortest_first, scores, kept)
            found[kept.tobytes()] = scores
            return Choice(kept, -float(count_uses(self._in_words, self._worth, scores, kept).sum()))

        found: dict[bytes, F64] = {}
        kept = (
            strongest_affordable(choose, allowance, self._focus) if self._jargon.any() else choose(0.0).kept
        )
        scores = found[kept.tobytes()]
        order = [*np.flatnonzero(~self._is_free).tolist(), *self._rank(scores, kept, 1.0)[0].tolist()]
        return {self._entries[index]: float(scores[index]) for index in order}

    def _rank(self, scores: F64, kept: Mask, pull: float) -> tuple[I64, F64]:
        """The kept entries that could be dropped, by what that would lose; and scores from their uses."""
        scores = scores.copy()
        pieces = favour_whole(self._in_entries, self._shortest_first, scores, kept)
        uses = count_uses(self._in_words, self._worth, scores, kept)
        loss, rows = uses * (pieces - 1) + pull * self._jargon, np.flatnonzero(kept & self._is_free)
        smoothed = uses + self._worth.min(initial=1.0)
        return rows[np.argsort(-loss[rows], kind="stable")], _on_grid(np.log(smoothed / smoothed.sum()))
