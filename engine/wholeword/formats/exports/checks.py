"""This module describes the outcome of verifying an export. It is light enough for the API to import."""

from typing import Literal

from pydantic import BaseModel, Field


class ExportCheck(BaseModel):
    format: str = Field(description="This is the export's name, such as `tiktoken`.")
    files: list[str] = Field(description="These are its files. A withheld export offers none of them.")
    status: Literal["verified", "withheld"]
    loaded_by: str = Field(description="This library loaded the files. It is empty if none was run.")
    texts: int = Field(description="The files gave the service's ids on this many texts.")
    note: str = Field(description="This says how to use the files, or why they are withheld.")
    expected: bool | None = Field(
        default=None,
        description="For a program that a run does not start, such as llama.cpp, this says whether a rule "
        "expects it to give the service's ids. Such a row has no files, and its status is `withheld`.",
    )

    @property
    def outcome(self) -> str:
        """This is the word that tables show."""
        return self.status if self.expected is None else "expected" if self.expected else "unsupported"
