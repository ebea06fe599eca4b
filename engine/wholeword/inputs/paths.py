"""This module checks that what a Python caller gives as a path is one."""

from collections.abc import Iterable, Sequence
from io import IOBase
from os import PathLike, fsdecode, fsencode
from pathlib import Path

from wholeword.errors import SpecError

File = str | PathLike[str]
Files = File | Sequence[File]

_LONGEST_PATH, _LONGEST_NAME = 4095, 255


def path_name(file: object) -> str:
    fix = "Give the path of a file or folder. Wrap text that is in memory as `wholeword.Texts(strings)`."
    if not isinstance(file, str | PathLike):
        raise SpecError(f"A path was expected, not {type(file).__name__}.", fix)
    # An empty name, as from a variable that is not set, would mean the whole working folder.
    if not (name := fsdecode(file)):
        raise SpecError("A path is empty, so there is no text to read.", fix)
    # The message does not repeat the text, since it is likely to be a document.
    if len(name) > _LONGEST_PATH or any(len(fsencode(part)) > _LONGEST_NAME for part in Path(name).parts):
        raise SpecError(f"A path was expected, not a text of {len(name):,} characters.", fix)
    return name


def path_names(files: Files) -> list[str]:
    # A file object is iterable too, but its lines are not paths.
    if isinstance(files, Iterable) and not isinstance(files, str | bytes | IOBase):
        return [path_name(file) for file in files]
    return [path_name(files)]
