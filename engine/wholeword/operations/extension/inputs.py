"""What an extension has to learn from, and how much it may learn."""

from collections.abc import Sequence
from dataclasses import dataclass

from wholeword.operations.extension.segments import ModelWords
from wholeword.spec import ResolvedSpec
from wholeword.training.glossary.surface_forms import TermForm


@dataclass(frozen=True)
class Lesson:
    words: ModelWords
    forms: Sequence[TermForm]
    spec: ResolvedSpec
    room: int
    term_room: int
    allowance: float
    """The worth of the tokens that focus may give up."""
