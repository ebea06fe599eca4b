"""This module defines what a request for advice holds. A reference is a string, as in a training spec."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from wholeword.spec import MAX_VOCAB_SIZE, Preset, Reference, Spec

SHORTLIST = ("Qwen/Qwen3-8B", "HuggingFaceTB/SmolLM2-135M-Instruct", "answerdotai/ModernBERT-base")
"""Anyone can download these: a large chat model, a small one, and an encoder."""

TRAINING_FIELDS = {"preset", "glossary", "drop_identifiers", "exclude", "min_documents"}
"""Every option is built with these fields as they were given."""


def _as_in_training(name: str) -> Any:
    return Spec.model_fields[name]


class AdviceOptions(BaseModel):
    """These say which models to try, how to build their options, and what a token costs."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    models: list[Reference] = Field(
        default=[],
        max_length=8,
        description="The models' tokenizers, with the one that you use now first. Default: a shortlist.",
    )
    glossary: Reference | None = _as_in_training("glossary")
    general: Reference | None = Field(
        default=None, description="Other text that the model must go on reading, such as everyday English."
    )
    new_tokens: list[Annotated[int, Field(ge=1, le=MAX_VOCAB_SIZE)]] = Field(
        default=[1_000, 3_000, 10_000],
        min_length=1,
        max_length=8,
        description="The numbers of entries to try adding. Default: 1000, 3000 and 10000.",
    )
    context_length: int | None = Field(
        default=None,
        ge=1,
        le=2**31,
        description="The most tokens that a document may have. Default: what each tokenizer's config says.",
    )
    tokens_per_month: float | None = Field(
        default=None, gt=0, le=1e18, description="The tokens of such text that a model reads in a month."
    )
    price: float | None = Field(
        default=None,
        gt=0,
        le=1e9,
        validate_default=True,
        description="What a million tokens cost you, in any currency.",
    )
    holdout: float | None = Field(
        default=None,
        gt=0,
        le=0.5,
        description="Share of documents to measure on. Default: by the corpus's size.",
    )
    preset: Preset | None = _as_in_training("preset")
    focus_reference: Reference | None = _as_in_training("focus_reference")
    drop_identifiers: bool = _as_in_training("drop_identifiers")
    exclude: Reference | None = _as_in_training("exclude")
    min_documents: int = _as_in_training("min_documents")

    @field_validator("price")
    @classmethod
    def _check_money(cls, price: float | None, info: ValidationInfo) -> float | None:
        if "tokens_per_month" in info.data and (info.data["tokens_per_month"] is None) != (price is None):
            raise ValueError("a saving in money needs both `tokens_per_month` and `price`")
        return price


class AdviceSpec(AdviceOptions):
    corpus: Reference = Field(description="The text to learn from. Some of it is held out to measure on.")
