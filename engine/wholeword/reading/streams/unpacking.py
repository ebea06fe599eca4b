"""This module finds the files inside a source, through compression and archives.

Members are read as streams and never written under their own names, so an archive cannot place a file.
"""

import bz2
import io
import lzma
import os
import re
import stat
import sys
import tarfile
import zipfile
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any, cast

from wholeword.errors import ReadError
from wholeword.limits import MIB
from wholeword.reading.files import OpenFile
from wholeword.reading.options import ReadOptions
from wholeword.reading.source import AnySource, StreamedSource, as_file
from wholeword.reading.streams.byte_streams import (
    DAMAGE,
    DamagedError,
    Meter,
    SmallReads,
    Stream,
    UnpackedStream,
)

_COMPRESSED = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_COMPRESSION_SUFFIXES = {"gz", "gzip", "bz2", "xz", "zst", "zstd"}
_IGNORED_NAMES = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__", "$recycle.bin", "icon\r"}
_ZIP_ENTRY = b"PK\x01\x02"
_ZIP_INDEX_BYTES_PER_MEMBER = 256
_ZIP_DAMAGE: tuple[type[Exception], ...] = (*DAMAGE, DamagedError)
_TAR_DAMAGE: tuple[type[Exception], ...] = (*DAMAGE, RecursionError, IndexError)


@dataclass(frozen=True)
class Skipped:
    name: str
    error: ReadError | None = None
    """A hidden or system file has no error, since it is ignored without a warning."""


@dataclass
class Package(OpenFile):
    """A package is a zip that holds one document or workbook. Its `suffix` is its format."""

    archive: zipfile.ZipFile = field(kw_only=True)

    def part(self, name: str) -> Stream:
        return _open_zip_member(self.archive, self.archive.getinfo(name), self.name, self.meter)


Entry = OpenFile | Skipped


def is_ignored_file(path: str) -> bool:
    """Say whether a path inside an archive or folder names a hidden, system or lock file."""
    parts = [part for part in re.split(r"[/\\]", path.lower()) if part not in (".", "..")]
    return any(part.startswith((".", "~$")) or part in _IGNORED_NAMES for part in parts)


def printable(name: str) -> str:
    """Return a form of the name that is safe to store and to show in a terminal."""
    shown = "".join(character if character.isprintable() else "\ufffd" for character in name[-1000:])
    return shown or "The file"


def unpack(source: AnySource, options: ReadOptions, meter: Meter) -> Generator[Entry, None, None]:
    """Yield the files of a source. Each can be read until the next is asked for."""
    name = printable(source.name)
    meter.start(name)
    if source.in_folder and is_ignored_file(source.name):
        yield Skipped(name)
        return
    if isinstance(source, StreamedSource):
        # An exception from a caller's own generator is not damage, and must reach the caller.
        stream = Stream(name, as_file(source.blocks()), meter.add_packed, damage=())
        if source.suffix:
            yield OpenFile(stream, source.suffix, options, meter)
        else:
            yield from _Unpacker(options, meter).entries(stream, 0, source.in_folder)
        return
    try:
        handle = source.path.open("rb")
    except OSError as error:
        refusal = ReadError(f"{name} cannot be opened: {error.strerror}.", "Check its path and permissions.")
        if not source.in_folder:
            raise refusal from None
        yield Skipped(name, refusal)
        return
    with handle:
        path = source.path if handle.seekable() else None
        stream = Stream(name, handle, meter.add_packed, on_disk=handle.seekable(), path=path)
        yield from _Unpacker(options, meter).entries(stream, 0, source.in_folder)


def unpack_attachment(parent: OpenFile, name: str, data: bytes, options: ReadOptions) -> Iterator[Entry]:
    """Yield the files of an attachment, which counts as one more layer of archive."""
    unpacker = _Unpacker(options, parent.meter)
    stream = Stream(printable(f"{parent.name}/{name}"), io.BytesIO(data), on_disk=True)
    return unpacker.entries(stream, unpacker.deeper(parent.depth), optional=True)


@dataclass(frozen=True)
class _Unpacker:
    options: ReadOptions
    meter: Meter

    def entries(self, stream: Stream, depth: int, optional: bool) -> Iterator[Entry]:
        head = stream.head(512)
        if compression := _COMPRESSED.match(head):
            inner, error = _decompressor(
                str(compression.lastgroup), SmallReads(stream), self.meter.limits.max_parser_memory_bytes
            )
            with inner:
                unpacked = UnpackedStream(stream.name, inner, self.meter, (*DAMAGE, error))
                yield from self.entries(unpacked, self.deeper(depth), optional)
        elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with stream.with_random_access() as whole:
                yield from self._zip_entries(whole, depth, optional)
        elif _is_tar(head):
            yield from self._tar_entries(stream, self.deeper(depth))
        else:
            yield OpenFile(stream, _suffix(stream.name), self.options, self.meter, optional, depth)

    def deeper(self, depth: int) -> int:
        if depth >= self.meter.limits.max_archive_depth:
            what = f"{self.meter.name} has too many archives inside one another"
            raise self.meter.limits.exceeded("max_archive_depth", what, "Unpack the inner ones")
        return depth + 1

    def _zip_entries(self, stream: Stream, depth: int, optional: bool) -> Iterator[Entry]:
        index_bytes = 4 * MIB + self.meter.limits.max_archive_members * _ZIP_INDEX_BYTES_PER_MEMBER
        try:
            with stream.allowing(index_bytes, self.meter.too_many_members()):
                archive = zipfile.ZipFile(cast(IO[bytes], _CountedZip(stream, self.meter)))
        except _ZIP_DAMAGE:
            if not optional:
                raise DamagedError.of(stream.name) from None
            yield Skipped(stream.name, DamagedError.of(stream.name))
            return
        with archive:
            # zipfile gives no more of a member than the index says, so a bomb shows before it is opened.
            declared = sum(member.file_size for member in archive.infolist())
            self.meter.check_sizes(stream.seek(0, os.SEEK_END), declared)
            stream.seek(0)
            if kind := _package_kind(archive, stream.head(128), self.meter):
                stream.seek(0)
                yield Package(stream, kind, self.options, self.meter, optional, depth, archive=archive)
                return
            self.meter.add_members(len(archive.infolist()))
            depth = self.deeper(depth)
            # The members are sorted, so that a zip reads in the order of the folder that it was made from.
            for member in sorted(archive.infolist(), key=lambda member: member.filename.split("/")):
                if not member.filename.endswith("/"):
                    yield from self._zip_member(archive, member, stream.name, depth)

    def _zip_member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, parent: str, depth: int
    ) -> Iterator[Entry]:
        name = printable(f"{parent}/{member.filename}")
        if is_ignored_file(member.filename):
            yield Skipped(name)
        elif stat.S_ISLNK(member.external_attr >> 16):
            yield _link(name)
        else:
            try:
                stream = _open_zip_member(archive, member, name, self.meter)
            except ReadError as error:
                yield Skipped(name, error)
                return
            yield from self.entries(stream, depth, optional=True)

    def _tar_entries(self, stream: Stream, depth: int) -> Iterator[Entry]:
        for archive, member in _tar_members(stream):
            self.meter.add_members(1)
            name = printable(f"{stream.name}/{member.name.removeprefix('./')}")
            if not member.isfile():
                yield from () if member.isdir() else [_link(name)]
                continue
            # A sparse member's holes take no room in the archive, so they count as unpacked.
            count = self.meter.add_unpacked if member.issparse() else lambda size: None
            content = Stream(name, archive.extractfile(member), count)
            yield from [Skipped(name)] if is_ignored_file(member.name) else self.entries(content, depth, True)
            for _ in content.blocks():
                pass
        # A compressed stream's checksum comes at its very end.
        for _ in stream.blocks():
            pass


class _CountedZip:
    """This counts the entries of a zip's index, since zipfile builds them all before it returns."""

    def __init__(self, stream: Stream, meter: Meter) -> None:
        self._stream, self._meter = stream, meter
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        is_index = data.startswith(_ZIP_ENTRY) and len(data) > MIB
        if is_index and data.count(_ZIP_ENTRY) > self._meter.limits.max_archive_members:
            raise self._meter.too_many_members()
        return data


class _CheckedTarInfo(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        # Left alone, tarfile takes a broken or missing header for the end of the archive.
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError from None


def _tar_members(stream: Stream) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    archive = None
    while True:
        try:
            with stream.allowing(MIB, DamagedError.of(stream.name)):
                archive = archive or tarfile.open(  # noqa: SIM115 (it holds nothing but the stream)
                    fileobj=stream.as_file(), mode="r|", tarinfo=_CheckedTarInfo, encoding="utf-8"
                )
                member = archive.next()
        except _TAR_DAMAGE:
            raise DamagedError.of(stream.name) from None
        if member is None:
            return
        # tarfile remembers every header, even of a stream.
        archive.members.clear()  # type: ignore[attr-defined]
        yield archive, member


def _is_tar(head: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(head, "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def _open_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, meter: Meter) -> Stream:
    if member.flag_bits & 1:
        raise ReadError(f"{name} is protected by a password.", "Pack it again without one.")
    # zipfile unpacks its other methods without any bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        fix = "Pack it again with Deflate, the usual method, or as a tar file."
        raise ReadError(f"{name} is packed by a zip method that is not supported.", fix)
    try:
        return Stream(name, archive.open(member), meter.add_unpacked)
    except DAMAGE:
        raise DamagedError.of(name) from None


def _package_kind(archive: zipfile.ZipFile, head: bytes, meter: Meter) -> str | None:
    names = archive.NameToInfo
    if "[Content_Types].xml" in names:
        if any(re.fullmatch(r"word/document\d*\.xml", name) for name in names):
            return "docx"
        if "xl/workbook.xml" in names:
            return "xlsx"
        # The usual folders are only a habit. A package's list of content types says what it is.
        with suppress(ReadError):
            types = _open_zip_member(archive, names["[Content_Types].xml"], "", meter).read(MIB)
            if b"wordprocessingml.document.main" in types:
                return "docx"
            if b"spreadsheetml.sheet.main" in types:
                return "xlsx"
        return "office"
    if "mimetype" in names and "META-INF/manifest.xml" in names:
        # OpenDocument stores its media type unpacked, as the first member.
        return "ods" if b"opendocument.spreadsheet" in head else "office"
    return None


def _decompressor(kind: str, stream: Any, window_bytes: int) -> tuple[Any, Any]:
    """Return a file object that decompresses the stream, and the exception that it raises for bad data."""
    if kind == "gzip":
        from isal import igzip, isal_zlib

        return igzip.IGzipFile(fileobj=stream, mode="rb"), isal_zlib.error
    if kind == "zstd":
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        # By default, files packed with `--long` are refused as if they were damaged.
        window: dict[int, int] = {
            zstd.DecompressionParameter.window_log_max: min(31, window_bytes.bit_length() - 1)
        }
        return zstd.ZstdFile(stream, options=window), zstd.ZstdError
    return (bz2.BZ2File(stream) if kind == "bzip2" else lzma.LZMAFile(stream)), OSError


def _link(name: str) -> Skipped:
    return Skipped(name, ReadError(f"{name} is a link or a device.", "Pack the file itself."))


def _suffix(name: str) -> str:
    suffixes = name.lower().rpartition("/")[2].split(".")[1:]
    return next((suffix for suffix in reversed(suffixes) if suffix not in _COMPRESSION_SUFFIXES), "")
