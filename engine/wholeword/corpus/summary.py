"""What reading a corpus found."""

from pydantic import BaseModel, Field


class LanguageSize(BaseModel):
    documents: int
    bytes: int


class CorpusSummary(BaseModel):
    documents: int = Field(description="Documents kept.")
    bytes: int = Field(description="UTF-8 bytes of text kept.")
    shards: int
    digest: str = Field(description="The same for the same documents, whatever files they came in.")
    languages: dict[str, LanguageSize]
    warnings: list[str] = []
