"""This module defines what an extension learns from, and how much it may learn."""

from collections.abc import Sequence
from dataclasses import dataclass

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.bases.segments import Segments
from wholeword.operations.extension.model_words import ModelWords
from wholeword.operations.extension.reserved import Reserved
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.glossary.surface_forms import TermForm


@dataclass(frozen=True)
class ExtensionInputs:
    """The budgets mean what they do in `TrainerInputs`. `segments` is how `tokenizer` segments the words."""

    spec: ResolvedSpec
    tokenizer: LoadedTokenizer
    words: ModelWords
    segments: Segments
    forms: Sequence[TermForm]
    budget: int
    term_budget: int
    token_budget: float
    reserved: Reserved
    progress: Progress
