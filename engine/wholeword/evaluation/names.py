"""This module names tokenizers, so that a reader can tell those of one report apart."""

import re
from collections.abc import Sequence
from itertools import count

from wholeword.operations import operation_for
from wholeword.spec import Spec

_FILE_ENDINGS = re.compile(r"(?<=.)(?:\.[A-Za-z][A-Za-z\d]{1,6}){1,3}(?= and \d+ more$|$)")
_LONGEST_STEM = 200


def default_name(corpus_name: str, filled: Spec) -> str:
    """Name a tokenizer by its corpus and by how it was made, as in `notes bpe 32k`."""
    stem = _FILE_ENDINGS.sub("", corpus_name[:_LONGEST_STEM])
    return f"{stem} {operation_for(filled).label(filled)}"


def distinct(names: Sequence[str]) -> list[str]:
    """Number each name that repeats an earlier one: `out`, `out (2)`."""
    chosen: list[str] = []
    for name in names:
        numbered = (f"{name} ({number})" for number in count(2))
        free = (each for each in numbered if each not in chosen and each not in names)
        chosen.append(next(free) if name in chosen else name)
    return chosen
