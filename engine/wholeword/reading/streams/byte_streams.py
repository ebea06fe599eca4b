"""This module has byte streams that can look ahead, and that count their bytes against the limits."""

import io
import lzma
import shutil
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast

from wholeword.errors import LimitError, ReadError
from wholeword.limits import MIB, Limits

BLOCK_BYTES = MIB
RATIO_APPLIES_FROM = 64 * MIB
_FIRST_READ_BYTES = 512

DAMAGE: tuple[type[Exception], ...] = (
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError, struct.error),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
"""The standard library raises these for a broken archive or compressed file."""


class DamagedError(ReadError):
    """The file is of a format that can be read, but it is broken."""

    @classmethod
    def of(cls, name: str) -> "DamagedError":
        return cls(f"{name} is damaged or cut short.", "Check that it opens, then copy or export it again.")


@dataclass
class Meter:
    """The meter counts how much has been read and unpacked. The counts start anew with each source."""

    limits: Limits
    watch: Callable[[int], None] = lambda size: None
    """This is told how much of the source has been read or unpacked. It may raise to stop the reading."""
    name: str = ""
    packed: int = 0
    packed_earlier: int = 0
    unpacked: int = 0
    unpacked_earlier: int = 0
    members: int = 0

    def start(self, name: str) -> None:
        self.packed_earlier += self.packed
        self.unpacked_earlier += self.unpacked
        self.name, self.packed, self.unpacked, self.members = name, 0, 0, 0

    def add_packed(self, size: int) -> None:
        self.packed += size
        self.watch(self.packed)

    def add_unpacked(self, size: int) -> None:
        self.unpacked += size
        self.check_sizes(self.packed, self.unpacked)
        self.watch(self.unpacked)

    def check_sizes(self, packed: int, unpacked: int) -> None:
        if self.unpacked_earlier + unpacked > self.limits.max_unpacked_bytes:
            raise self.limits.exceeded("max_unpacked_bytes", f"{self.name} unpacks to too much", "Send less")
        if unpacked > max(RATIO_APPLIES_FROM, packed * self.limits.max_unpack_ratio):
            what = f"{self.name} unpacks to too many times its size"
            raise self.limits.exceeded("max_unpack_ratio", what, "Send it unpacked")

    def is_past_ratio(self) -> bool:
        return self.unpacked > self.packed * self.limits.max_unpack_ratio

    def add_members(self, count: int) -> None:
        self.members += count
        if self.members > self.limits.max_archive_members:
            raise self.too_many_members()

    def too_many_members(self) -> LimitError:
        return self.limits.exceeded("max_archive_members", f"{self.name} has too many entries", "Split it")


class Stream(io.BufferedIOBase):
    """This stream reads `inner`, tells `count` how much, and turns `damage` into a `DamagedError`."""

    def __init__(
        self,
        name: str,
        inner: Any,
        count: Callable[[int], None] = lambda size: None,
        *,
        on_disk: bool = False,
        path: Path | None = None,
        damage: tuple[type[Exception], ...] = DAMAGE,
    ) -> None:
        self.name = name
        self.path = path
        self._inner = inner
        self._count = count
        self._on_disk = on_disk
        self._damage = damage
        self._ahead = b""
        self._read_budget: tuple[int, Exception] | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._on_disk

    def tell(self) -> int:
        return int(self._inner.tell()) - len(self._ahead)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_CUR:
            offset -= len(self._ahead)
        self._ahead = b""
        return int(self._inner.seek(offset, whence))

    def head(self, size: int) -> bytes:
        """Return the next bytes without consuming them."""
        if len(self._ahead) < size:
            self._ahead += self._read_inner(size - len(self._ahead))
        return self._ahead[:size]

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return b"".join(self.blocks())
        if self._read_budget:
            left, error = self._read_budget
            if size > left:
                raise error
            self._read_budget = left - size, error
        taken, self._ahead = self._ahead[:size], self._ahead[size:]
        return taken + self._read_inner(size - len(taken)) if len(taken) < size else taken

    def blocks(self) -> Iterator[bytes]:
        return iter(lambda: self.read(BLOCK_BYTES), b"")

    @contextmanager
    def allowing(self, size: int, error: Exception) -> Iterator[None]:
        """Bound the reads of a library that would load an index of any size into memory."""
        self._read_budget = size, error
        try:
            yield
        finally:
            self._read_budget = None

    @contextmanager
    def with_random_access(self) -> Iterator["Stream"]:
        """Give this stream if it is a file on disk, and otherwise a copy in a nameless temporary file."""
        if self._on_disk:
            self.seek(0)
            yield self
            return
        with tempfile.SpooledTemporaryFile(16 * MIB) as copy:
            shutil.copyfileobj(self, copy, BLOCK_BYTES)
            copy.seek(0)
            yield Stream(self.name, copy, on_disk=True)

    def as_file(self) -> IO[bytes]:
        return cast(IO[bytes], self)

    def _read_inner(self, size: int) -> bytes:
        try:
            data: bytes = self._inner.read(size)
        except self._damage:
            raise DamagedError.of(self.name) from None
        self._count(len(data))
        return data


class SmallReads(io.RawIOBase):
    """This keeps a decompressor from reading far ahead, which would hide the true ratio from the meter."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # The steps grow with what has been read, so that a large file pays nothing for them.
        data = self._stream.read(min(len(buffer), _FIRST_READ_BYTES + self._read // 8))
        self._read += len(data)
        buffer[: len(data)] = data
        return len(data)


class UnpackedStream(Stream):
    """This stream unpacks ahead while the ratio is too high, so that a bomb is refused before parsing."""

    def __init__(self, name: str, inner: Any, meter: Meter, damage: tuple[type[Exception], ...]) -> None:
        super().__init__(name, inner, meter.add_unpacked, damage=damage)
        self._meter = meter
        self._early = io.BytesIO()

    def _read_inner(self, size: int) -> bytes:
        data = self._early.read(size)
        if len(data) < size:
            data += super()._read_inner(size - len(data))
            self._early = io.BytesIO()
            while self._meter.is_past_ratio() and (block := super()._read_inner(MIB)):
                self._early.write(block)
            self._early.seek(0)
        return data
