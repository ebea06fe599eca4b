"""This module describes a file that a user gave."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    name: str
    """This is the user's name for the file. It hints at the format and is shown, but never opened."""
    path: Path
    in_folder: bool = False
    """A file that was found in a folder is skipped, not refused, if it holds no text."""
