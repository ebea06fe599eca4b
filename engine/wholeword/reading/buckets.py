"""This module lists and streams the objects at an `s3://` address. The service never calls it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import PurePath
from typing import Any

from wholeword.errors import ReadError
from wholeword.reading.source import StreamedSource
from wholeword.reading.streams.unpacking import printable

_ERROR_CODE = re.compile(r"<Code>(\w+)</Code>|\b[345]\d\d [A-Z][A-Za-z ]+")
_FIX = (
    "Check the address, and AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION. "
    "A server other than Amazon's needs AWS_ENDPOINT_URL."
)


def address_of(path: PurePath) -> str | None:
    """Return the `s3://` address that the path was made from, if it was. A path has one slash fewer."""
    return "s3://" + "/".join(path.parts[1:]) if path.parts[:1] == ("s3:",) else None


def find_objects(address: str) -> list[StreamedSource]:
    """Return the object at the address, or else those under it, in the order of a folder's files."""
    bucket, _, key = address.removeprefix("s3://").partition("/")
    with _explaining_failure(address):
        store = _open_bucket(bucket)
        # Some servers answer for a folder too, with a size of 0.
        with suppress(FileNotFoundError):
            if key and (size := store.head(key)["size"]):
                return [StreamedSource(key.rpartition("/")[2], partial(_blocks, store, bucket, key), size)]
        sizes = {each["path"]: each["size"] for batch in store.list(key or None) for each in batch}
    # A console marks each folder with an empty object.
    folders = {key, *(path.rpartition("/")[0] for path in sizes)}
    sources = [
        StreamedSource(path[len(key) :].lstrip("/"), partial(_blocks, store, bucket, path), sizes[path], True)
        for path in sorted(sizes, key=lambda path: path.split("/"))
        if sizes[path] or path not in folders
    ]
    if not sources:
        raise ReadError(f"{printable(address)} does not exist, or is empty.", "Check the address.")
    return sources


def _open_bucket(bucket: str) -> Any:
    from obstore.store import S3Store

    # The library itself reads the keys and the region from the AWS_* variables.
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return S3Store(
        bucket,
        config={"endpoint": endpoint} if endpoint else {},
        client_options={
            "allow_http": (endpoint or "").startswith("http://"),
            # The default of 30 s covers the whole body, which is fetched only as fast as it is parsed.
            "timeout": timedelta(days=1),
            "read_timeout": timedelta(seconds=60),
        },
        retry_config={"max_retries": 3},
    )


def _blocks(store: Any, bucket: str, key: str) -> Iterator[bytes]:
    with _explaining_failure(f"s3://{bucket}/{key}"):
        yield from map(bytes, store.get(key).stream(min_chunk_size=1 << 20))


@contextmanager
def _explaining_failure(address: str) -> Iterator[None]:
    from obstore.exceptions import BaseError

    try:
        yield
    except (BaseError, OSError, ValueError) as error:
        # The library's message runs to many lines, and may hold the request.
        codes = [match[1] or match[0].strip() for match in _ERROR_CODE.finditer(str(error))]
        cause = codes[-1] if codes else "the server, the region or the credentials may be wrong"
        raise ReadError(f"{printable(address)} cannot be read: {cause}.", _FIX) from None
