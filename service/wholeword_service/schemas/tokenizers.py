"""These schemas describe tokenizers, and the requests that try them out."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from wholeword.formats.encoding.sampling import Sampling
from wholeword.formats.exports.checks import ExportCheck
from wholeword.spec import Spec
from wholeword_service.schemas.common import Name, RequestModel, Resource, UploadOptions
from wholeword_service.schemas.comparisons import Contender

Origin = Literal["trained", "imported"]
Repository = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[A-Za-z0-9_./@%-]+$")]


class Artifact(BaseModel):
    name: str
    bytes: int
    sha256: str


class Tokenizer(Resource):
    origin: Origin
    repository: str | None = Field(description="The Hugging Face name that stands for it in this workspace.")
    algorithm: str = Field(
        description="It is named as in a spec, also for an import. A plain word list is `word-level`."
    )
    vocab_size: int
    sha256: str = Field(description="The checksum of `tokenizer.json`.")
    files: list[Artifact]
    job_id: str | None = None
    spec: Spec | None = Field(
        default=None, description="With the same corpora, this spec trains the same bytes again."
    )
    verdict: str | None = Field(default=None, description="The report in a sentence or two.")
    contenders: list[Contender] = Field(
        default=[], description="They follow the order of the report's `tokenizers`."
    )
    checks: list[ExportCheck] = Field(
        default=[], description="Each export was verified, or was withheld for the reason given."
    )
    warnings: list[str] = Field(default=[])
    deleted_inputs: dict[str, str] = Field(
        default={}, description="What it was made with and has since been deleted, with the names by id."
    )


class ImportRequest(RequestModel):
    repository: str = Field(max_length=200, pattern=r"^[ -~]+$", examples=["openai-community/gpt2"])
    name: Name | None = None


class ImportOptions(UploadOptions):
    repository: Repository | None = Field(
        default=None,
        description="Let the file stand for this Hugging Face name, as on a machine with no network.",
    )


class EncodeRequest(RequestModel):
    text: str = Field(examples=["Gave naloxone 0.4 mg IV."])
    add_special_tokens: bool = False
    ids_only: bool = Field(default=False, description="Leave `pieces` empty, which is quicker.")
    sample: Sampling | None = Field(
        default=None, description="Sample a segmentation at random. Send `{}` for the defaults."
    )


class DecodeRequest(RequestModel):
    ids: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(examples=[[312, 1045]])
    skip_special_tokens: bool = False


class Decoded(BaseModel):
    text: str


class ExplainRequest(RequestModel):
    word: str = Field(min_length=1, examples=[" thrombocytopenia"])
