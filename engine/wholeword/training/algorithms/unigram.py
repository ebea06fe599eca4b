"""This module trains Unigram. SentencePiece learns the pieces, and focus and terms choose among them."""

from dataclasses import replace

import numpy as np

from wholeword.progress import part_of
from wholeword.training.algorithms.unigram_choice import choose_pieces
from wholeword.training.algorithms.unigram_library import learn_pieces
from wholeword.training.algorithms.viterbi import round_scores
from wholeword.training.glossary.term_entries import fit_term_pieces, without_term_occurrences
from wholeword.training.glossary.unspaced import is_unspaced
from wholeword.training.inputs import TrainerInputs
from wholeword.training.merges.candidates import learn_candidates
from wholeword.training.vocabulary import Vocabulary

_SEEDS_PER_ENTRY = 2
"""With many more, whole words crowd out the parts that new words need."""
_UNSPACED_TERM_SCORE = 32.0
"""A term with no space to guard it must beat any piece across its edge, so each join in it scores this."""


def train_unigram(inputs: TrainerInputs) -> Vocabulary:
    # 1. Give the terms their entries, and learn pieces from the rest of the text.
    alphabet, terms, progress = inputs.alphabet, fit_term_pieces(inputs), inputs.progress
    inputs = without_term_occurrences(inputs, terms)
    scores = _learn_scores(replace(inputs, progress=part_of(progress, 0, 2)))

    # 2. Add the terms and the jargon, and prune the pieces down to the budget.
    if inputs.spec.focus or terms.forms:
        scores = choose_pieces(replace(inputs, progress=part_of(progress, 1, 2)), scores, terms.forms)

    # 3. List the entries, with the terms last. One that has no score yet gets the lowest.
    lowest = min(scores.values(), default=0.0)
    scores |= {entry: _UNSPACED_TERM_SCORE * (len(entry) - 1) for entry in filter(is_unspaced, terms.forms)}
    learned = [entry for entry in scores if entry not in terms.forms]
    entries = list(dict.fromkeys([*alphabet.entries, *learned, *terms.forms]))
    return Vocabulary(
        entries=entries,
        fixed=len(alphabet.entries),
        scores=round_scores(np.array([scores.get(entry, lowest) for entry in entries])).tolist(),
        terms=[form.text for form in terms.forms.values()],
        term_reasons=terms.reasons,
    )


def _learn_scores(inputs: TrainerInputs) -> dict[str, float]:
    """Learn pieces, with BPE's entries as seeds. The library's own seeds would ignore balance and focus."""
    budget, limit, progress = inputs.budget, inputs.max_candidates, inputs.progress
    bpe = learn_candidates(replace(inputs, progress=part_of(progress, 0, 2)), budget * _SEEDS_PER_ENTRY)
    seeds = {
        it.result: it.score for rank, it in enumerate(bpe.merges()) if it.occurrences > 1 or rank < budget
    }
    if not seeds:
        return {}
    scores = learn_pieces(inputs.alphabet, inputs.words, seeds, limit, part_of(progress, 1, 2))
    # The library may leave a rare character out, and give its place to a longer piece.
    for piece in [piece for piece in scores if len(piece) > 1][limit:]:
        del scores[piece]
    # The library drops every piece that the training text can do without, even if the budget is not used up.
    unused = [seed for seed in seeds if seed not in scores][: limit - sum(len(it) > 1 for it in scores)]
    return scores | dict.fromkeys(unused, min(scores.values()))
