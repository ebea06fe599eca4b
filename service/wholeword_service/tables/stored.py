"""A table is written once and read whole, so it is stored as one artifact of compressed JSON Lines.

Inserting SQL rows would cost a job seconds, and each database would sort and search them differently.
"""

import io
import threading
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

Fields = dict[str, Any]
Positions = NDArray[np.intp]

_BLOCK_BYTES = 1 << 16


def pack(lines: Iterable[bytes]) -> bytes:
    """Compress lines. For a `Table`, each line is a JSON object with an `id`, in rising order.

    They are never gathered in a list, since each result of `orjson.dumps` holds about 4 kB.
    """
    compressor, packed, block = zlib.compressobj(1), io.BytesIO(), bytearray()
    for line in lines:
        block += line
        block += b"\n"
        if len(block) > _BLOCK_BYTES:
            packed.write(compressor.compress(block))
            block.clear()
    packed.write(compressor.compress(block) + compressor.flush())
    return packed.getvalue()


def unpack(packed: bytes) -> Iterator[Any]:
    return iter(_Lines(packed))


class _Lines:
    """This holds JSON Lines in one buffer, and parses a line when it is asked for."""

    def __init__(self, packed: bytes) -> None:
        decompressor, self._text, ends = zlib.decompressobj(), bytearray(), [np.array([-1])]
        for start in range(0, len(packed), _BLOCK_BYTES):
            block = decompressor.decompress(packed[start : start + _BLOCK_BYTES])
            ends.append(np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + len(self._text))
            self._text += block
        # Release 0.1.0 stored the last line without its line break.
        if self._text and not self._text.endswith(b"\n"):
            ends.append(np.array([len(self._text)]))
        self._ends = np.concatenate(ends).data
        self.size = len(self._text) + self._ends.nbytes

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, position: int) -> Any:
        return orjson.loads(self._text[self._ends[position] + 1 : self._ends[position + 1]])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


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
    """A table keeps its rows as JSON, and builds the index of a column when a query first needs it."""

    def __init__(self, kind: TableKind, packed: bytes) -> None:
        self.kind, self._lines = kind, _Lines(packed)
        self._ranks: dict[str, NDArray[np.int32]] = {}
        self._values: dict[str, list[Any]] = {}
        self._indexing = threading.Lock()
        # This leaves room for the indexes and the searched text.
        self.size = self._lines.size + 20 * len(kind.columns) * len(self._lines)

    def row(self, position: int) -> Fields:
        fields: Fields = self._lines[position]
        return fields

    def values(self, column: str) -> list[Any]:
        """Return a column's distinct values in order, without null."""
        self._index(column)
        return self._values[column]

    def _index(self, column: str) -> NDArray[np.int32]:
        """Return the rank of each row's value."""
        with self._indexing:
            if column not in self._ranks:
                cells = list(map(self.kind.columns[column], self._lines))
                values = sorted(set(cells) - {None})
                rank = {value: index for index, value in enumerate(values)}
                self._ranks[column] = np.fromiter((rank.get(each, -1) for each in cells), np.int32)
                self._values[column] = values
            return self._ranks[column]

    @cached_property
    def _searched(self) -> list[str]:
        return [self.kind.searched(row).casefold() for row in self._lines]

    def select(self, equal_to: Mapping[str, Any], text: str, sort: str, descending: bool) -> Positions:
        """Return the matching rows' positions.

        Ties stay in order of id, so pages neither repeat nor skip a row.
        """
        matches = np.ones(len(self._lines), np.bool_)
        for column, value in equal_to.items():
            values = self.values(column)
            matches &= self._index(column) == (values.index(value) if value in values else -2)
        if wanted := text.casefold():
            with self._indexing:
                searched = self._searched
            matches &= np.array([wanted in each for each in searched], np.bool_)
        positions = np.flatnonzero(matches)
        if sort == "id":
            return positions[::-1] if descending else positions
        keys = self._index(sort)[positions]
        return positions[np.argsort(-keys if descending else keys, kind="stable")]

    def index_after(self, positions: Positions, row_id: int) -> int | None:
        position = bisect_left(self._lines, row_id, key=itemgetter("id"))
        found = np.flatnonzero(positions == position)
        return int(found[0]) + 1 if len(found) and self.row(position)["id"] == row_id else None
