"""This module holds what the checks found. A figure that was not measured is null."""

from typing import Literal

from pydantic import BaseModel, Field

MeasuredOn = Literal["corpus", "held_out", "training_text"]
Level = Literal["good", "fair", "poor", "unknown"]


class Change(BaseModel):
    before: float
    after: float

    @property
    def ratio(self) -> float | None:
        return self.after / self.before if self.before else None


class TermCheck(BaseModel):
    term: str
    old_pieces: list[str]
    similarity: float = Field(description="The cosine between the two models' predictions or vectors for it.")
    recognised: float = Field(description="The share of prompts in which it was taken for itself.")
    taken_for: str | None = Field(description="The term that it was most often taken for instead.")
    repeated: Change | None = Field(description="The share of prompts after which the model wrote it again.")


class Answer(BaseModel):
    prompt: str
    before: str
    after: str


class Vectors(BaseModel):
    pooling: str
    sentences: int = Field(description="Measured sentences. Each is split differently by the two tokenizers.")
    cosine_terms: float | None
    cosine_sentences: float | None
    neighbours_kept: float | None = Field(
        description="The share of a term's ten nearest sentences that stay, if only the term's vector is new."
    )
    rebuild_index: bool | None = Field(description="Whether stored vectors must be computed again.")


class Labels(BaseModel):
    unit: Literal["sentences", "words"]
    compared: int = Field(
        description="Words count only if one of the models gives them a label other than O."
    )
    kept: float | None


class Checks(BaseModel):
    kind: Literal["causal", "encoder"]
    measured_on: MeasuredOn | None = Field(description="Null if only `general` was given.")
    tokens: Change | None
    bits_per_byte: Change | None
    general_bits_per_byte: Change | None
    terms: int = Field(description="Tested words, which only the new tokenizer has as one token.")
    terms_in_text: int = Field(description="Those of them that the measured text has.")
    recognised: float | None = Field(description="The original model's share is 1 by definition.")
    repeated: Change | None
    vectors: Vectors | None
    labels: Labels | None
    worst_terms: list[TermCheck]
    answers: list[Answer]
    unchecked: list[str] = Field(description="The parts of the model that no figure covers.")


class Criterion(BaseModel):
    name: str
    value: float | None
    good: float = Field(description="The value is good from here on, away from `poor`.")
    poor: float = Field(description="The value is poor beyond this.")
    level: Level


class Verdict(BaseModel):
    level: Level
    headline: str
    reasons: list[str]
    advice: list[str]
    criteria: list[Criterion]
