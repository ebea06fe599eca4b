"""Comparisons, and the requests for them."""

from typing import Literal

from pydantic import BaseModel, Field

from wholeword.spec import Reference
from wholeword_service.schemas.common import Name, RequestModel, Resource


class ComparisonSpec(RequestModel):
    tokenizers: list[Reference] = Field(
        min_length=1,
        max_length=16,
        description="Ids or Hugging Face repository names.",
        examples=[["tok_0652f1c0a3b2d19c4e7a5f3b8d", "openai-community/gpt2"]],
    )
    corpus: Reference = Field(examples=["cor_0652f1c0a3b2d19c4e7a5f3b8d"])
    glossary: Reference | None = None
    baselines: list[Reference] = Field(
        default=[],
        max_length=16,
        description="What savings are measured against. Default: the second tokenizer.",
    )
    evaluate_on: list[Reference] = Field(default=[], max_length=16, description="Other corpora to report on.")
    parallel: Reference | None = Field(default=None, description="A corpus of translated sentences.")


class ComparisonRequest(ComparisonSpec):
    name: Name | None = None


class Contender(BaseModel):
    """A tokenizer that a report measures."""

    name: str = Field(description="As the report and the term table call it.")
    tokenizer_id: str = Field(description="It may have been deleted since.")
    role: Literal["subject", "baseline"]


class Comparison(Resource):
    job_id: str
    spec: ComparisonSpec
    verdict: str
    contenders: list[Contender]
    warnings: list[str]
