"""The verification table: what became of each export. Light enough for the API process to import."""

from typing import Literal

from pydantic import BaseModel, Field


class ExportCheck(BaseModel):
    format: str = Field(description="The export's name, such as `tiktoken`.")
    files: list[str] = Field(description="Its files. None of them is offered if it is withheld.")
    status: Literal["verified", "withheld"]
    loaded_by: str = Field(description="The library that loaded the files.")
    texts: int = Field(description="How many texts gave the service's ids.")
    note: str = Field(description="What a user of the files must know, or why they are withheld.")
