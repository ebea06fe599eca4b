"""These schemas describe comparisons and checks, and the requests for them."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from wholeword.checking.result import Check, Thresholds
from wholeword.spec import Reference
from wholeword_service.schemas.common import Name, RequestModel, Resource

MAX_PASTED_TERMS = 20_000


class ComparisonSpec(RequestModel):
    # Release 0.1.0 promised that every answer has `corpus` as a string.
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    tokenizers: list[Reference] = Field(
        min_length=1,
        max_length=16,
        description="Each is an id or a Hugging Face repository name.",
        examples=[["tok_0652f1c0a3b2d19c4e7a5f3b8d", "openai-community/gpt2"]],
    )
    corpus: Annotated[str, BeforeValidator(lambda given: "" if given is None else given)] = Field(
        default="",
        max_length=4096,
        pattern=r"^[^\x00]*$",
        description="Without a corpus, the terms are measured alone.",
        examples=["cor_0652f1c0a3b2d19c4e7a5f3b8d"],
    )
    glossary: Reference | None = None
    baselines: list[Reference] = Field(
        default=[],
        max_length=16,
        description="Savings are measured against these. The default is the second tokenizer.",
    )
    evaluate_on: list[Reference] = Field(default=[], max_length=16, description="Other corpora to report on.")
    parallel: Reference | None = Field(default=None, description="A corpus of translated sentences.")
    focus_reference: Reference | None = Field(
        default=None,
        description="This tokenizer decides what is jargon, or `none`. The default depends on the language.",
    )


class ComparisonRequest(ComparisonSpec):
    name: Name | None = None
    terms: list[str] = Field(
        default=[],
        max_length=MAX_PASTED_TERMS,
        description="These terms are stored as a new glossary, which takes the place of `glossary`.",
    )


class CheckSpec(Thresholds):
    tokenizer: Reference = Field(
        description="The id of a tokenizer that was trained here.",
        examples=["tok_0652f1c0a3b2d19c4e7a5f3b8d"],
    )
    corpus: Reference = Field(description="The new text.", examples=["cor_0652f1c0a3b2d19c4e7a5f3b8d"])


class CheckRequest(CheckSpec):
    name: Name | None = None


class Contender(BaseModel):
    """A report measures this tokenizer."""

    name: str = Field(description="The report and the term table use this name.")
    tokenizer_id: str = Field(description="The tokenizer may have been deleted since.")
    role: Literal["subject", "baseline"]


class Comparison(Resource):
    job_id: str
    spec: ComparisonSpec
    verdict: str
    contenders: list[Contender]
    warnings: list[str]
    check: Check | None = Field(default=None, description="Only the result of a check has this.")
    deleted_inputs: dict[str, str] = Field(
        default={}, description="What it was made with and has since been deleted, with the names by id."
    )
