"""This module writes the spec and the command that build an option."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Source:
    """This says how the corpus was given, since building an option must read it in the same way."""

    files: Sequence[str]
    """These are the corpus's files, or its id in the service."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every spec repeats these options for reading. Without `group_field`, it would learn too much."""
    has_paths: bool = True
    """No command can name text that was given in memory."""

    def spec(self, corpus: str, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {"corpora": [{"id": corpus}], **self._with_options(fields)}

    def command(self, fields: Mapping[str, Any]) -> str | None:
        """Every field of a spec and every option for reading has a flag of the same name."""
        words = ["wholeword", "train", *self.files]
        for name, value in self._with_options(fields).items():
            for each in value if isinstance(value, list) else [value]:
                words += _flag(name.replace("_", "-"), each)
        return shlex.join([*words, "--out", "my-tokenizer"]) if self.has_paths else None

    def _with_options(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in {**fields, **self.options}.items() if value is not None}


def _flag(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [f"--{name}" if value else f"--no-{name}"]
    return [f"--{name}", str(value)]
