"""This module defines what every algorithm's trainer is given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import TermForm
from wholeword.training.weighting.focus import jargon_bonuses
from wholeword.training.weighting.weights import WeightedWords


@dataclass(frozen=True)
class TrainerInputs:
    spec: ResolvedSpec
    alphabet: Alphabet
    words: WeightedWords
    forms: Sequence[TermForm]
    budget: int
    """The trainer may add this many entries to the alphabet."""
    term_budget: int
    """Glossary terms may take this many of those entries."""
    token_budget: float
    """Focus may make new text longer by this many tokens, to keep jargon whole."""
    progress: Progress

    @property
    def max_candidates(self) -> int:
        """Under focus, a trainer learns twice as many entries as fit, and then chooses among them."""
        return 2 * self.budget if self.spec.focus else self.budget

    def whole_word_bonuses(self) -> dict[str, float]:
        """Return the bonuses of the jargon that is frequent and short enough to be added as whole words."""
        frequent = self.words.take(np.flatnonzero(self.words.counts.occurrences >= self.spec.min_frequency))
        bonuses = jargon_bonuses(frequent, self.alphabet.spell)
        return {entry: bonus for entry, bonus in bonuses.items() if len(entry) <= self.spec.max_token_length}
