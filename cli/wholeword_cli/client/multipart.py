"""Files and folders as a multipart body that streams from disk and can be sent more than once.

httpx's own encoder needs every file open at once, and cannot send a folder.
"""

import os
import secrets
import shutil
import stat
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from wholeword.errors import ReadError
from wholeword.reading.local import find_sources
from wholeword.reading.streams.unpacking import is_litter, printable

OnUpload = Callable[[str, float], None]
"""Called with the name of what is being sent and the share of it that has been."""

_CHUNK_BYTES = 1 << 20
_NAME_ESCAPES = {ord('"'): "%22", ord("\\"): "%5C"}


class _Content(NamedTuple):
    path: Path
    size: int


class Body:
    def __init__(
        self, name: str, pieces: Sequence[bytes | _Content], boundary: str, on_upload: OnUpload | None
    ):
        self._name, self._pieces, self._on_upload = name, pieces, on_upload
        self.size = sum(piece.size if isinstance(piece, _Content) else len(piece) for piece in pieces)
        # With the length known, the service can refuse a body that is too large before it is sent.
        self.headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(self.size),
        }

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for piece in self._pieces:
            for chunk in _read(piece) if isinstance(piece, _Content) else [piece]:
                yield chunk
                sent += len(chunk)
                if self._on_upload:
                    self._on_upload(self._name, sent / self.size)


@contextmanager
def multipart(
    paths: Sequence[Path], fields: Mapping[str, object], on_upload: OnUpload | None
) -> Iterator[Body]:
    """Options go as fields rather than in the URL, where a proxy would log them."""
    boundary = secrets.token_hex(16)

    def part(disposition: str, content: Sequence[bytes | _Content]) -> list[bytes | _Content]:
        head = f"--{boundary}\r\nContent-Disposition: form-data; {disposition}\r\n\r\n"
        return [head.encode(), *content, b"\r\n"]

    pieces: list[bytes | _Content] = []
    for field, value in fields.items():
        pieces += part(f'name="{field}"', [str(value).encode()])
    with ExitStack() as cleanup:
        for path in paths:
            content = _as_tar(path) if path.is_dir() else [_content(path, cleanup)]
            pieces += part(f'name="file"; filename="{name_of(path).translate(_NAME_ESCAPES)}"', content)
        name = str(fields.get("name") or name_of(paths[0]))
        yield Body(name, [*pieces, f"--{boundary}--\r\n".encode()], boundary, on_upload)


def name_of(path: Path) -> str:
    return printable(Path(os.path.abspath(path)).name)


def _content(path: Path, cleanup: ExitStack) -> _Content:
    with _opening(path), path.open("rb") as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return _Content(path, status.st_size)
        # A pipe can be read only once, and its length is not known.
        copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "piped"
        with copy.open("wb") as target:
            shutil.copyfileobj(file, target)
    return _Content(copy, copy.stat().st_size)


def _as_tar(folder: Path) -> list[bytes | _Content]:
    """An archive is read as a folder is: what holds no text is skipped. Hidden files are not sent at all."""
    pieces: list[bytes | _Content] = []
    for source in find_sources([folder]):
        if is_litter(source.name):
            continue
        member = tarfile.TarInfo(Path(source.name).as_posix())
        if source.path.is_file():
            with _opening(source.path), source.path.open("rb") as file:
                member.size = os.fstat(file.fileno()).st_size
            padding = bytes(-member.size % tarfile.BLOCKSIZE)
            pieces += [member.tobuf(), _Content(source.path, member.size), padding]
        else:
            # A broken link, or one to a folder: named, so that the corpus lists it as skipped.
            member.type = tarfile.SYMTYPE
            pieces.append(member.tobuf())
    if not pieces:
        raise ReadError(f"{printable(str(folder))} holds no files.", "Check the path.")
    return [*pieces, bytes(2 * tarfile.BLOCKSIZE)]


def _read(content: _Content) -> Iterator[bytes]:
    left = content.size
    with _opening(content.path), content.path.open("rb") as file:
        while left and (chunk := file.read(min(left, _CHUNK_BYTES))):
            left -= len(chunk)
            yield chunk
        if left or file.read(1):
            message = f"{printable(str(content.path))} changed while it was being sent."
            raise ReadError(message, "Wait until it is complete, and send it again.")


@contextmanager
def _opening(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ReadError(f"{printable(str(path))} does not exist.", "Check the path.") from None
    except OSError as error:
        message = f"{printable(str(path))} cannot be read: {error.strerror}."
        raise ReadError(message, "Check its path and permissions.") from None
