"""This module says what adapting did to a model, and how well the model works now."""

from pydantic import BaseModel, Field

from wholeword.adaptation.checks.figures import Checks, Verdict
from wholeword.adaptation.fitting.summary import Fitting

ADAPTATION_FILE = "adaptation.json"
ADAPTATION_PAGE = "adaptation.html"


class Adaptation(BaseModel):
    """It quotes terms and the model's answers, but no sentence of the text."""

    extends: bool = Field(description="Whether every id of the model's own tokenizer kept its meaning.")
    trims: bool = Field(
        default=False, description="Whether the tokenizer only lacks some of the model's own."
    )
    rows_before: int
    rows_after: int = Field(description="More than the tokenizer's entries if the table was padded.")
    rows_initialized: int = Field(description="Rows that start as the mean of their old pieces.")
    tied: bool | None = Field(
        description="Whether the output layer is the embedding table; null without one."
    )
    bits_per_byte_before: float | None = None
    bits_per_byte_after: float | None = None
    measured_bytes: int = Field(default=0, description="The size of the text that the bits are measured on.")
    warnings: list[str] = []
    notice: str = Field(description="What the new rows are worth, in a sentence or two.")
    parameters_before: int
    parameters_after: int
    fitting: Fitting | None = Field(description="Null without `train_on`.")
    checks: Checks | None = Field(description="Null if nothing was measured.")
    verdict: Verdict
