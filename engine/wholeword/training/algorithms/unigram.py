"""Unigram: SentencePiece's pieces, or under focus those of a longer list that its best cuts make most of."""

from collections.abc import Sequence

import numpy as np

from wholeword.progress import Progress, part_of
from wholeword.spec import ResolvedSpec
from wholeword.training.algorithms.unigram_choice import choose_pieces
from wholeword.training.algorithms.unigram_library import learn_pieces
from wholeword.training.algorithms.viterbi import on_grid
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import TermForm, words_within
from wholeword.training.glossary.term_pieces import fit_pieces
from wholeword.training.glossary.unspaced import is_unspaced
from wholeword.training.merges.candidates import learn_candidates
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting.focus import CANDIDATES_PER_ENTRY, token_allowance
from wholeword.training.weighting.weights import WeightedWords

_SEEDS_PER_ENTRY = 2
"""With many more, whole words crowd out the parts that new words need."""
_UNSPACED_TERM_SCORE = 32.0
"""For each character but one. With no space to guard it, a term must beat every piece across its edge."""


def train_unigram(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: ResolvedSpec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    terms = fit_pieces(forms, alphabet, spec, room)
    allowance = token_allowance(spec.focus, words)
    if terms.forms:
        words = words.without(words_within(terms.forms.values(), spec.split_pattern))
    scores = _learn(alphabet, words, spec, room, part_of(progress, 0, 2))
    if spec.focus or terms.forms:
        choosing = part_of(progress, 1, 2)
        scores = choose_pieces(alphabet, words, scores, terms.forms, spec, room, allowance, choosing)
    lowest = min(scores.values(), default=0.0)
    scores |= {entry: _UNSPACED_TERM_SCORE * (len(entry) - 1) for entry in filter(is_unspaced, terms.forms)}
    learned = [entry for entry in scores if entry not in terms.forms]
    entries = list(dict.fromkeys([*alphabet.entries, *learned, *terms.forms]))
    return Vocabulary(
        entries=entries,
        fixed=len(alphabet.entries),
        scores=on_grid(np.array([scores.get(entry, lowest) for entry in entries])).tolist(),
        terms=[form.text for form in terms.forms.values()],
        term_reasons=terms.reasons,
    )


def _learn(
    alphabet: Alphabet, words: WeightedWords, spec: ResolvedSpec, room: int, progress: Progress
) -> dict[str, float]:
    """Starts from BPE's entries: the library's own seeds ignore weights, and so balance and focus."""
    merges = learn_candidates(
        alphabet, words, room * _SEEDS_PER_ENTRY, spec, part_of(progress, 0, 2)
    ).merges()
    seeds = {it.result: it.score for rank, it in enumerate(merges) if it.occurrences > 1 or rank < room}
    if not seeds:
        return {}
    limit = room * CANDIDATES_PER_ENTRY if spec.focus else room
    scores = learn_pieces(alphabet, words.counts, words.weights(), seeds, limit, part_of(progress, 1, 2))
    # The library drops every piece that the training text can do without, even if that leaves room.
    unused = [seed for seed in seeds if seed not in scores][: limit - sum(len(it) > 1 for it in scores)]
    return scores | dict.fromkeys(unused, min(scores.values()))
