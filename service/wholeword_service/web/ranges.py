"""Answer HEAD on every route that takes GET, and give every download an `ETag` and byte ranges.

A download is any answer with `Content-Disposition`. Some are made as they are sent, so each is collected
first, to learn its length and its digest. Starlette's `FileResponse` would need a named file, and so free
disk space for even the smallest download.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from fastapi import Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wholeword.limits import MIB

_MEMORY_BYTES = 16 * MIB
"""A larger download is collected in a file that has no name, so that a crash leaves nothing."""
_BLOCK_BYTES = MIB // 4
_ONE_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


class AnswerHead:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "HEAD":
            await self._app(scope, receive, send)
            return

        async def send_only_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                await send(message)
                # To a stream, the end of the response looks like a client that has left, so it stops.
                await send({"type": "http.response.body"})

        as_get = {**scope, "method": "GET"}
        try:
            await self._app(as_get, receive, send_only_headers)
        finally:
            scope["route"] = as_get.get("route")


class ServeRanges:
    def __init__(self, app: ASGIApp, folder: Path) -> None:
        self._app, self._folder = app, str(folder)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "GET":
            await self._app(scope, receive, send)
            return
        headers, is_complete, digest = MutableHeaders(), False, hashlib.sha256()

        def collect(block: bytes) -> None:
            digest.update(block)
            content.write(block)

        async def collect_download(message: Message) -> None:
            nonlocal headers, is_complete
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
            if "content-disposition" not in headers:
                await send(message)
            elif message["type"] == "http.response.body":
                await run_in_threadpool(collect, message["body"])
                is_complete = not message.get("more_body")

        with SpooledTemporaryFile(_MEMORY_BYTES, dir=self._folder) as content:
            await self._app(scope, receive, collect_download)
            if is_complete:
                headers.update({"ETag": f'"{digest.hexdigest()}"', "Accept-Ranges": "bytes"})
                await _respond(Headers(scope=scope), headers, content)(scope, receive, send)


def _respond(asked: Headers, headers: MutableHeaders, content: IO[bytes]) -> Response:
    etag, size = headers["etag"], content.tell()
    if not _lists(asked.get("if-match", "*"), etag):
        raise HTTPException(412, "The download has changed")
    if _lists(asked.get("if-none-match", ""), etag):
        return Response(status_code=304, headers={"ETag": etag})
    part = _range(asked.get("range", ""), size) if asked.get("if-range", etag) == etag else None
    if part:
        headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{size}"
    headers["Content-Length"] = str(len(part) if part else size)
    return StreamingResponse(_blocks(content, part or range(size)), 206 if part else 200, headers)


def _lists(header: str, etag: str) -> bool:
    return header == "*" or etag in header


def _range(header: str, size: int) -> range | None:
    """Return the bytes that a `Range` header asks for. HTTP lets a server ignore any but a single range."""
    match = _ONE_RANGE.fullmatch(header)
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    if first:
        part = range(int(first), min(int(last) + 1, size) if last else size)
    else:
        part = range(max(size - int(last), 0), size)
    if not part:
        raise HTTPException(416, f"The download has {size:,} bytes", {"Content-Range": f"bytes */{size}"})
    return part


def _blocks(content: IO[bytes], part: range) -> Iterator[bytes]:
    content.seek(part.start)
    for start in part[::_BLOCK_BYTES]:
        yield content.read(min(_BLOCK_BYTES, part.stop - start))
