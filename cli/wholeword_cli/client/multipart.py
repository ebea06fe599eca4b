"""Encode files and folders as a multipart body that streams from disk and can be sent more than once.

The encoder in httpx needs every file open at once, and cannot send a folder.
"""

import os
import secrets
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from wholeword.errors import ReadError
from wholeword.reading.local import Location, find_sources
from wholeword.reading.source import AnySource, Source, StreamedSource
from wholeword.reading.streams.unpacking import is_ignored_file, printable

OnUpload = Callable[[str, float], None]
"""This callback receives the upload's name and the share of it that has been sent."""

_CHUNK_BYTES = 1 << 20
_NAME_ESCAPES = {ord('"'): "%22", ord("\\"): "%5C"}


class _FilePart(NamedTuple):
    source: AnySource
    size: int


class Body:
    def __init__(
        self, name: str, parts: Sequence[bytes | _FilePart], boundary: str, on_upload: OnUpload | None
    ):
        self._name, self._parts, self._on_upload = name, parts, on_upload
        self.size = sum(item.size if isinstance(item, _FilePart) else len(item) for item in parts)
        # With the length known, the service can refuse a body that is too large before it is sent.
        self.headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(self.size),
        }

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for item in self._parts:
            for chunk in _read(item) if isinstance(item, _FilePart) else [item]:
                yield chunk
                sent += len(chunk)
                if self._on_upload:
                    self._on_upload(self._name, sent / self.size)


@contextmanager
def multipart(
    paths: Sequence[Location],
    fields: Mapping[str, object],
    on_upload: OnUpload | None,
    terms: Sequence[Location] = (),
) -> Iterator[Body]:
    """Yield the body of an upload. Options go in form fields, since a proxy would log them in a URL."""
    boundary = secrets.token_hex(16)

    def part(disposition: str, content: Sequence[bytes | _FilePart]) -> list[bytes | _FilePart]:
        head = f"--{boundary}\r\nContent-Disposition: form-data; {disposition}\r\n\r\n"
        return [head.encode(), *content, b"\r\n"]

    parts: list[bytes | _FilePart] = []
    for field, value in fields.items():
        parts += part(f'name="{field}"', [str(value).encode()])
    with ExitStack() as cleanup:
        for field, path in [*(("file", it) for it in paths), *(("terms", it) for it in terms)]:
            content = _content(path, cleanup)
            name = f"{path.name}.{path.suffix}" if isinstance(path, StreamedSource) else name_of(path)
            parts += part(f'name="{field}"; filename="{name.translate(_NAME_ESCAPES)}"', content)
        name = str(fields.get("name") or name_of(paths[0]))
        yield Body(name, [*parts, f"--{boundary}--\r\n".encode()], boundary, on_upload)


def name_of(path: Location) -> str:
    return printable(path.name if isinstance(path, StreamedSource) else Path(os.path.abspath(path)).name)


def _content(path: Location, cleanup: ExitStack) -> list[bytes | _FilePart]:
    sources = find_sources([path])
    if not sources or sources[0].in_folder:
        return _as_tar(path, sources)
    if (size := _size(sources[0])) is not None:
        return [_FilePart(sources[0], size)]
    # A pipe or a generator can be read only once, and its length is not known.
    copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "copy"
    with copy.open("wb") as target:
        target.writelines(_blocks(sources[0]))
    return [_FilePart(Source(sources[0].name, copy), copy.stat().st_size)]


def _size(source: AnySource) -> int | None:
    if isinstance(source, StreamedSource):
        return source.size
    with _read_errors(source.path):
        if not source.path.is_file():
            return None
        # Opening the file shows a missing permission before anything is sent.
        with source.path.open("rb") as file:
            return os.fstat(file.fileno()).st_size


def _as_tar(folder: Location, sources: Sequence[AnySource]) -> list[bytes | _FilePart]:
    """Lay out a folder as a tar archive, leaving out hidden files.

    The service reads an archive as it reads a folder, and skips the files that hold no text.
    """
    parts: list[bytes | _FilePart] = []
    for source in sources:
        if is_ignored_file(source.name):
            continue
        member = tarfile.TarInfo(Path(source.name).as_posix())
        if isinstance(source, StreamedSource) or source.path.is_file():
            member.size = _size(source) or 0
            padding = bytes(-member.size % tarfile.BLOCKSIZE)
            parts += [member.tobuf(), _FilePart(source, member.size), padding]
        else:
            # This is a broken link or a link to a folder. Its name is sent, so that the corpus lists it
            # as skipped.
            member.type = tarfile.SYMTYPE
            parts.append(member.tobuf())
    if not parts:
        raise ReadError(f"{name_of(folder)} holds no files.", "Check the path.")
    return [*parts, bytes(2 * tarfile.BLOCKSIZE)]


def _blocks(source: AnySource) -> Iterator[bytes]:
    if isinstance(source, StreamedSource):
        yield from source.blocks()
    else:
        with _read_errors(source.path), source.path.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")


def _read(content: _FilePart) -> Iterator[bytes]:
    remaining = content.size
    for chunk in _blocks(content.source):
        if (remaining := remaining - len(chunk)) < 0:
            break
        yield chunk
    if remaining:
        message = f"{printable(content.source.name)} changed while it was being sent."
        raise ReadError(message, "Wait until it is complete, and send it again.")


@contextmanager
def _read_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ReadError(f"{printable(str(path))} does not exist.", "Check the path.") from None
    except OSError as error:
        message = f"{printable(str(path))} cannot be read: {error.strerror}."
        raise ReadError(message, "Check its path and permissions.") from None
