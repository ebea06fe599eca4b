"""This module tells text in memory from paths, and gives it a name by which a spec can refer to it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from inspect import GEN_SUSPENDED, getgeneratorstate, isgenerator
from io import IOBase
from itertools import chain, count, islice
from os import PathLike
from pathlib import Path
from typing import Any, Self, cast

from wholeword.errors import SpecError
from wholeword.inputs.paths import File, path_name
from wholeword.reading.memory import Texts, corpus_in_memory, glossary_in_memory, is_table
from wholeword.reading.source import StreamedSource
from wholeword.reading.streams.unpacking import printable
from wholeword.spec import WeightedCorpus

Data = File | Texts | Iterable[Any] | Any
"""This is a path, a list of paths, or strings or records in memory. The tables have no common type."""

TERM_FIELDS = ("glossary", "exclude")
_ENDING = " in memory"


class InMemory:
    """This holds the text that one call was given in memory, under names such as `texts in memory`."""

    def __init__(self) -> None:
        self._sources: dict[str, StreamedSource] = {}
        self._given: list[Any] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        # If a generator that is partly read stayed open, a second try would silently miss its start.
        for each in self._given if error else ():
            if isgenerator(each) and getgeneratorstate(each) == GEN_SUSPENDED:
                each.close()

    @property
    def is_empty(self) -> bool:
        return not self._sources

    def locate(self, name: str) -> Path | StreamedSource:
        if name in self._sources:
            return self._sources[name]
        if name.endswith(_ENDING) and not os.path.exists(name):
            raise SpecError(
                f"The spec names the {name} of an earlier run.", "Give that text again in its place."
            )
        return Path(path_name(name))

    def corpus(self, value: Data) -> list[str]:
        """Return the names of the parts of one corpus, of which there must be at least one."""
        if not (names := self.names(value)):
            raise SpecError("There is no text to read.", "Name at least one file or folder.")
        return names

    def names(self, value: Data, role: str = "texts") -> list[str]:
        """Return the paths that the value lists, or else a name for the text that it holds."""
        if isinstance(value, list | tuple | set | frozenset):
            if not any(map(_is_record, islice(value, 1))):
                return [self.name(each, role) for each in value]
        elif _may_list_paths(value):
            self._given.append(value)
            items = iter(cast(Iterable[Any], value))
            first = list(islice(items, 1))
            if first and _is_path(first[0]):
                return [path_name(each) for each in chain(first, items)]
            value = chain(first, items) if isinstance(value, Iterator) else value
        return [self.name(value, role)]

    def name(self, value: Data, role: str = "texts") -> str:
        is_plain_list = isinstance(value, list | tuple) and all(
            isinstance(it, str | PathLike) for it in value
        )
        if is_plain_list or not _is_in_memory(value):
            return path_name(value)
        return self._hold(value, role, corpus_in_memory)

    def terms(self, value: Data, role: str = "glossary") -> str:
        """Return the path of a term list, or a name for terms in memory. Here a list holds terms."""
        if not _is_in_memory(value):
            return path_name(value)
        if isinstance(value, list | tuple) and value and all(map(_is_file, value)):
            raise SpecError(
                f"`{role}` takes one file, or a list of the terms.", "Give the path without a list."
            )
        return self._hold(value, role, glossary_in_memory)

    def named(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of a spec or a comparison with a name in place of any text in memory."""
        named = dict(fields)
        for field, value in fields.items():
            if not _is_in_memory(value):
                continue
            if field in TERM_FIELDS:
                named[field] = self.terms(value, field)
            elif field in ("parallel", "general"):
                named[field] = self.name(value, f"{field} texts")
            elif field == "evaluate_on":
                named[field] = self.names(value, "other texts")
            elif field == "corpora":
                is_listed = isinstance(value, list | tuple)
                named[field] = (
                    list(map(self._blended, value)) if is_listed else self.names(value, "more texts")
                )
        return named

    def _blended(self, corpus: Any) -> Any:
        if isinstance(corpus, dict):
            is_held = _is_in_memory(corpus.get("id"))
            return {**corpus, "id": self.name(corpus["id"], "more texts")} if is_held else corpus
        return corpus if isinstance(corpus, WeightedCorpus) else self.name(corpus, "more texts")

    def _hold(self, value: Any, role: str, make: Callable[[str, Any], StreamedSource]) -> str:
        if isinstance(value, StreamedSource):
            self._sources[value.name] = value
            return value.name
        if isinstance(value, Texts):
            value, role = value.strings, printable(value.name or role)
        names = (f"{role}{f' {number}' if number > 1 else ''}{_ENDING}" for number in count(1))
        name = next(name for name in names if name not in self._sources)
        self._sources[name] = make(name, value)
        self._given.append(value)
        return name


def _is_in_memory(value: object) -> bool:
    # An open file is iterable too, but its lines may be JSON or CSV as well as documents.
    is_iterable = isinstance(value, Iterable) and not isinstance(value, str | bytes | IOBase)
    return is_iterable or isinstance(value, Texts | StreamedSource) or is_table(value)


def _is_record(item: object) -> bool:
    is_part = isinstance(item, str | PathLike | Texts | StreamedSource)
    has_fields = any(hasattr(type(item), name) for name in ("__dataclass_fields__", "model_dump", "_asdict"))
    return not is_part and (has_fields or isinstance(item, Mapping | tuple))


def _may_list_paths(value: object) -> bool:
    """An iterator or a column may give paths, as `Path.glob` does."""
    is_rows = is_table(value) or isinstance(value, Mapping) or hasattr(type(value), "dialect")
    return isinstance(value, Iterable) and _is_in_memory(value) and not is_rows


def _is_path(item: object) -> bool:
    if isinstance(item, str):
        return os.path.exists(item) or item.startswith("s3://")
    return isinstance(item, PathLike)


def _is_file(item: object) -> bool:
    return isinstance(item, PathLike) or (isinstance(item, str) and "." in item and os.path.isfile(item))
