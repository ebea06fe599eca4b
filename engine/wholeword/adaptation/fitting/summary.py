"""This module says what fitting did. It does not import torch."""

from collections.abc import Callable

from pydantic import BaseModel, Field

AdaptProgress = Callable[[str, float], None]
"""It is called often, with the stage and the share of the whole fit that is done. Raise from it to stop."""


class Fitting(BaseModel):
    rows_fitted: int = Field(description="New tokens whose rows were learned from the text.")
    tokens_not_in_text: int = Field(description="Those that were learned from made-up contexts alone.")
    output_rows_fitted: bool = Field(description="Whether the model also learned to write the new tokens.")
    untied: bool = Field(description="Whether the output layer, which was the embedding table, got its own.")
    parameters_added: int = Field(description="What untying added to the model.")
    light_training: bool = Field(description="Whether the network's own weights were trained too.")
    cut_short: bool = Field(description="Whether the time budget ended a stage before its work was done.")
    device: str
    precision: str
    seconds: float
    warnings: list[str] = []
