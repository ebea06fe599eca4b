"""These schemas describe stored advice and the requests for it."""

from pydantic import ConfigDict, Field

from wholeword.advice.result import Advice
from wholeword.advice.spec import AdviceSpec
from wholeword_service.schemas.common import Name, Resource


class AdviceRequest(AdviceSpec):
    """A model is a tokenizer's id or a Hugging Face repository name. The other references are ids."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"corpus": "cor_0652f1c0a3b2d19c4e7a5f3b8d", "models": ["openai-community/gpt2"]}]
        }
    )

    name: Name | None = None


class StoredAdvice(Advice, Resource):
    """To build an option, send its `spec` to `POST /v1/jobs`."""

    job_id: str
    spec: AdviceSpec
    deleted_inputs: dict[str, str] = Field(
        default={}, description="The names of the inputs that have been deleted since, by id."
    )
