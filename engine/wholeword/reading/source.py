"""A file that a user gave."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    name: str
    """The user's name for it. It hints at the format and appears in messages; it is never opened."""
    path: Path
    in_folder: bool = False
    """It was found in a folder rather than named, so it is skipped, not refused, if it holds no text."""
