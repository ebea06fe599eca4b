"""A table is written once and read whole, so it is stored as one artifact of compressed JSON Lines.

Inserting SQL rows would cost a job seconds, and each database would sort and search them differently.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

Fields = dict[str, Any]
Positions = NDArray[np.intp]


def pack(lines: Iterable[bytes]) -> bytes:
    """Join and compress lines. For a `Table`, each line is a JSON object with an `id`, in rising order."""
    return zlib.compress(b"\n".join(lines), 1)


def unpack(packed: bytes) -> list[Any]:
    return list(map(orjson.loads, zlib.decompress(packed).splitlines()))


@dataclass(frozen=True)
class TableKind:
    name: str
    text: str
    """A `txt` download lists this field."""
    searched: Callable[[Fields], str]
    columns: Mapping[str, Callable[[Fields], Any]]
    """Rows can be sorted or filtered by these values."""
    filters: tuple[str, ...] = ()


class Table:
    """A table keeps its rows as JSON, and parses only those that a page shows."""

    def __init__(self, kind: TableKind, packed: bytes) -> None:
        self.kind = kind
        self._lines = zlib.decompress(packed).splitlines()
        self._searched: list[str] = []
        self._columns: dict[str, list[Any]] = {name: [] for name in ("id", *kind.columns)}
        readers = [(self._columns[name].append, read) for name, read in kind.columns.items()]
        for row in map(orjson.loads, self._lines):
            self._searched.append(kind.searched(row).casefold())
            self._columns["id"].append(row["id"])
            for append, read in readers:
                append(read(row))
        self._ids = np.array(self._columns["id"], np.int64)
        self._ranked: dict[str, tuple[list[Any], Positions]] = {}
        self.size = sum(map(len, self._lines)) + 250 * len(self._lines)

    def row(self, position: int) -> Fields:
        fields: Fields = orjson.loads(self._lines[position])
        return fields

    def values(self, column: str) -> list[Any]:
        """Return a column's distinct values in order, without null."""
        return self._ranks(column)[0]

    def _ranks(self, column: str) -> tuple[list[Any], Positions]:
        if column not in self._ranked:
            values = sorted(set(self._columns[column]) - {None})
            rank = {None: -1} | {value: index for index, value in enumerate(values)}
            self._ranked[column] = values, np.array([rank[each] for each in self._columns[column]], np.intp)
        return self._ranked[column]

    def select(self, equal_to: Mapping[str, Any], text: str, sort: str, descending: bool) -> Positions:
        """Return the matching rows' positions.

        Ties stay in order of id, so pages neither repeat nor skip a row.
        """
        matches = np.ones(len(self._lines), np.bool_)
        for column, value in equal_to.items():
            values, ranks = self._ranks(column)
            matches &= ranks == (values.index(value) if value in values else -2)
        if wanted := text.casefold():
            matches &= np.array([wanted in each for each in self._searched], np.bool_)
        positions = np.flatnonzero(matches)
        keys = positions if sort == "id" else self._ranks(sort)[1][positions]
        return positions[np.argsort(-keys if descending else keys, kind="stable")]

    def index_after(self, positions: Positions, row_id: int) -> int | None:
        found = np.flatnonzero(self._ids[positions] == row_id)
        return int(found[0]) + 1 if len(found) else None
