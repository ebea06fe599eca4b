"""These schemas describe comparisons and the requests for them."""

from typing import Literal

from pydantic import BaseModel, Field

from wholeword.spec import Reference
from wholeword_service.schemas.common import Name, RequestModel, Resource


class ComparisonSpec(RequestModel):
    tokenizers: list[Reference] = Field(
        min_length=1,
        max_length=16,
        description="Each is an id or a Hugging Face repository name.",
        examples=[["tok_0652f1c0a3b2d19c4e7a5f3b8d", "openai-community/gpt2"]],
    )
    corpus: Reference = Field(examples=["cor_0652f1c0a3b2d19c4e7a5f3b8d"])
    glossary: Reference | None = None
    baselines: list[Reference] = Field(
        default=[],
        max_length=16,
        description="Savings are measured against these. The default is the second tokenizer.",
    )
    evaluate_on: list[Reference] = Field(default=[], max_length=16, description="Other corpora to report on.")
    parallel: Reference | None = Field(default=None, description="A corpus of translated sentences.")


class ComparisonRequest(ComparisonSpec):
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
