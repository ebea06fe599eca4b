"""Stream a request's files to a private folder, whether it is a raw body or multipart.

Starlette's own parser would spool each file to the system's temporary folder first, and take twice as long.
"""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from xxhash import xxh3_128

from wholeword.errors import LimitError
from wholeword.limits import MIB, describe_size
from wholeword.reading.source import Source
from wholeword_service.access.quotas import storage_full, storage_left
from wholeword_service.backend import Scope
from wholeword_service.database.resources import as_name
from wholeword_service.errors import BadRequestError
from wholeword_service.storage.scratch import scratch_folder
from wholeword_service.web.body_limit import set_body_limit
from wholeword_service.web.problems import InvalidFieldsError

Model = TypeVar("Model", bound=BaseModel)

MAX_PARTS = 100_000
MAX_FIELD_BYTES = 2 * MIB
_MAX_FIELDS = 100
_WRITE_BYTES = MIB
_SEND_AS_FILE = "Save JSON as UTF-8. Send a file as a multipart `file`, or raw with `?filename=`."


@dataclass
class Upload:
    folder: Path
    file_parts: Collection[str]
    files: dict[str, list[Source]] = field(default_factory=dict)
    """Files are grouped by the name of their part. A raw body counts as the part `file`."""
    fields: dict[str, str] = field(default_factory=dict)
    """These are the query's parameters, and the parts that are not files."""
    digest: Any = field(default_factory=xxh3_128)
    """The digest covers names and content, but not the multipart boundary, which differs each time."""

    def sources(self, part: str = "file") -> list[Source]:
        if part not in self.files:
            raise BadRequestError(
                f"The request has no `{part}`.",
                f"Send it as a multipart part (curl -F {part}=@PATH), or as the body with `?filename=`.",
            )
        return self.files[part]

    def only_source(self, part: str = "file") -> Source:
        if len(sources := self.sources(part)) > 1:
            raise BadRequestError(f"There are {len(sources)} `{part}` parts.", "Send one.")
        return sources[0]

    def options(self, model: type[Model]) -> Model:
        """Parse the fields as `model`. A form's empty field counts as one that was not given."""
        try:
            return model.model_validate({name: value for name, value in self.fields.items() if value})
        except ValidationError as error:
            raise InvalidFieldsError(error.errors()) from None


def parse_json(model: type[Model], content: bytes | str, if_not_json: str = "Correct it.") -> Model:
    try:
        return model.model_validate_json(_as_text(content) if isinstance(content, bytes) else content)
    except ValidationError as error:
        if (fault := error.errors()[0])["type"] == "json_invalid":
            raise BadRequestError(f"{fault['msg']}.", if_not_json) from None
        raise InvalidFieldsError(error.errors()) from None


def _as_text(content: bytes) -> str:
    """Decode a field or a JSON body. A spec saved on Windows may have a byte-order mark, or be UTF-16."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise BadRequestError("The request holds text that is not UTF-8.", _SEND_AS_FILE) from None


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("multipart/form-data")


def has_files(request: Request) -> bool:
    """Tell whether a request brings files, on a route that takes either files or JSON."""
    return is_multipart(request) or "filename" in request.query_params


@asynccontextmanager
async def receive_upload(
    request: Request, scope: Scope, file_parts: Collection[str] = ("file",), limit: "SizeLimit | None" = None
) -> AsyncIterator[Upload]:
    """Write the parts named in `file_parts` to disk, and read the rest as fields.

    Leaving removes the files.
    """
    limit = limit or SizeLimit.of(scope, "max_upload_bytes", "The upload is too large")
    free_bytes = await run_in_threadpool(_storage_left, scope)
    if free_bytes < limit.size:
        # The form's own bytes are not stored; the exact check comes when the files are recorded.
        set_body_limit(request, max(free_bytes, 0) + MIB, lambda: storage_full(scope))
    else:
        set_body_limit(request, limit.size, lambda: limit.error)
    with (
        request.app.state.uploads.admitted(scope.workspace_id),
        scratch_folder(scope.backend.settings) as folder,
    ):
        upload = Upload(folder, file_parts, fields=dict(request.query_params))
        upload.digest.update(repr(sorted(upload.fields.items())).encode())
        receiver = _MultipartReceiver(upload, request) if is_multipart(request) else _RawReceiver(upload)
        try:
            await _copy_body(request, receiver)
        finally:
            receiver.close()
        yield upload


@dataclass(frozen=True)
class SizeLimit:
    size: int
    error: LimitError

    @classmethod
    def of(cls, scope: Scope, name: str, what: str) -> "SizeLimit":
        limits = scope.backend.limits
        return cls(getattr(limits, name), limits.exceeded(name, what, "Split or compress it"))


def _storage_left(scope: Scope) -> int:
    with scope.reading() as session:
        return storage_left(session, scope)


async def _copy_body(request: Request, receiver: "_Receiver") -> None:
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) >= _WRITE_BYTES:
            await run_in_threadpool(receiver.write, b"".join(chunks))
            chunks, size = [], 0
    await run_in_threadpool(receiver.write, b"".join(chunks))
    receiver.finish()


class _Receiver:
    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        self._file: BinaryIO | None = None
        self._opened = 0

    def _open(self, part: str, name: str) -> None:
        # The user's name for a file is never a part of its path.
        path = self._upload.folder / str(self._opened)
        self._upload.files.setdefault(part, []).append(Source(as_name(name), path))
        self._file, self._opened = path.open("wb"), self._opened + 1

    def write(self, data: bytes) -> None:
        assert self._file is not None
        self._upload.digest.update(data)
        self._file.write(data)

    def finish(self) -> None:
        self.close()

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.close()


class _RawReceiver(_Receiver):
    def __init__(self, upload: Upload) -> None:
        super().__init__(upload)
        self._open("file", upload.fields.get("filename") or "upload")


class _MultipartReceiver(_Receiver):
    def __init__(self, upload: Upload, request: Request) -> None:
        super().__init__(upload)
        self._header, self._value, self._disposition = b"", b"", b""
        self._part, self._field, self._is_blank, self._has_ended = "", bytearray(), False, False
        boundary = parse_options_header(request.headers["content-type"])[1].get(b"boundary")
        if not boundary or len(boundary) > 200:
            raise _malformed("its Content-Type has no usable boundary")
        callbacks: Any = {
            "on_header_field": self._on_header_field,
            "on_header_value": self._on_header_value,
            "on_header_end": self._on_header_end,
            "on_headers_finished": self._on_headers_finished,
            "on_part_data": self._on_part_data,
            "on_part_end": self._on_part_end,
            "on_end": self._on_end,
        }
        self._parser = MultipartParser(boundary, callbacks)

    def write(self, data: bytes) -> None:
        try:
            self._parser.write(data)
        except FormParserError:
            raise _malformed("it does not follow its boundary") from None

    def finish(self) -> None:
        if not self._has_ended:
            raise _malformed("it stops before its last boundary")

    def _on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def _on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = self._value
        self._header, self._value = b"", b""

    def _on_headers_finished(self) -> None:
        self._upload.digest.update(b"\0%b\0" % self._disposition)
        parameters, self._disposition = parse_options_header(self._disposition)[1], b""
        self._part, filename = (
            parameters.get(b"name", b"").decode(errors="replace"),
            parameters.get(b"filename"),
        )
        # A browser sends an empty file name for a file input in which nothing was chosen.
        self._is_blank = filename == b""
        if self._opened >= MAX_PARTS or len(self._upload.fields) >= _MAX_FIELDS:
            raise LimitError(
                f"The request has more than {MAX_PARTS:,} files or {_MAX_FIELDS} fields.",
                "Send them as a zip.",
            )
        if self._part in self._upload.file_parts and filename is None:
            # The field most likely holds the file's path, which would be taken for the text.
            raise BadRequestError(
                f"The part `{self._part}` is a plain field, not a file.",
                f"Give it a file name. With curl, that takes an @: -F {self._part}=@PATH.",
            )
        if self._part in self._upload.file_parts and filename:
            self._open(self._part, filename.decode(errors="replace"))
        elif filename and self._part != "spec":
            parts = " or ".join(f"`{part}`" for part in self._upload.file_parts)
            raise BadRequestError(
                f"A file came in a part named {self._part[:50]!r}.", f"Name the part {parts}."
            )

    def _on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._file is not None:
            super().write(data[start:end])
            return
        self._upload.digest.update(data[start:end])
        self._field += data[start:end]
        if len(self._field) > MAX_FIELD_BYTES:
            limit = describe_size(MAX_FIELD_BYTES)
            raise LimitError(f"A field is larger than the limit of {limit}.", "Send text as a named `file`.")

    def _on_part_end(self) -> None:
        if self._file is None and (self._field or not self._is_blank):
            self._upload.fields[self._part] = _as_text(bytes(self._field))
        self._field = bytearray()
        self.close()

    def _on_end(self) -> None:
        self._has_ended = True


def _malformed(reason: str) -> BadRequestError:
    return BadRequestError(f"The multipart body is not valid: {reason}.", "Send it again, as curl -F does.")
