"""This module defines what a check takes and returns. `docs/checking.md` says how it judges."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from wholeword.evaluation.report import Figures

FigureName = Literal["tokens", "jargon_whole", "unknown_rate", "words_split"]


class Thresholds(BaseModel):
    """A check fails when a figure has become worse by more than its threshold."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    max_token_increase: float = Field(
        default=0.05,
        ge=0,
        description="The same length of text may need this share more tokens. 0.05 is 5%.",
    )
    max_jargon_drop: float = Field(
        default=0.15,
        ge=0,
        le=1,
        description="The share of jargon that is whole may fall by this much. 0.15 is 15 points.",
    )
    max_unknown_increase: float = Field(
        default=0.001,
        ge=0,
        le=1,
        description="The share of tokens that are unknown may rise by this much. 0.001 is 0.1 points.",
    )


class CheckedFigure(Figures):
    name: FigureName
    """`tokens` counts the tokens per 100 characters. The others are shares."""
    recorded: float
    now: float
    worse_by: float
    """This is a share of `recorded` for `tokens`, and otherwise a difference. It is negative for a gain."""
    threshold: float | None
    """This is null for a figure that cannot fail the check."""
    passed: bool


class NewTerm(Figures):
    term: str
    occurrences: int
    pieces: list[str]


class Check(Figures):
    """This says whether a tokenizer does as well on new text as it did when it was trained."""

    passed: bool
    verdict: str
    tokenizer: str
    corpus: str
    documents: int
    """This many documents of the new text were measured."""
    figures: list[CheckedFigure]
    new_terms: list[NewTerm]
    """These terms of the new text fragment, and training did not record them. The costliest come first."""
    warnings: list[str]
    notes: list[str]
