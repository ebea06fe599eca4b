"""This module describes a file that a user gave."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Source:
    name: str
    """This is the user's name for the file. It hints at the format and is shown, but never opened."""
    path: Path
    in_folder: bool = False
    """A file that was found in a folder is skipped, not refused, if it holds no text."""


@dataclass(frozen=True)
class StreamedSource:
    """This file is not on this machine's disk: it is an object in a bucket, or is made from Python values."""

    name: str
    blocks: Callable[[], Iterator[bytes]]
    size: int | None = None
    in_folder: bool = False
    suffix: str | None = None
    """Only a file that is made from Python values has this. It stands in for a suffix in the name."""


AnySource = Source | StreamedSource


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._left = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size


def as_file(blocks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Blocks(blocks))
