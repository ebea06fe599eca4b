"""This module lists and streams the objects at an `s3://` address. The service never calls it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import PurePath
from typing import Any

from wholeword.errors import ReadError
from wholeword.reading.s3 import BucketFailure, failure_of, open_bucket
from wholeword.reading.source import StreamedSource
from wholeword.reading.streams.unpacking import printable

_NO_ANSWER = BucketFailure("the server does not answer, or no credentials were found", None)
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
        store, size = _reach_bucket(bucket, key)
        # Some servers answer for a folder too, with a size of 0.
        if size:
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


def _reach_bucket(bucket: str, key: str) -> tuple[Any, int]:
    """Return the bucket's store and the size of the object, which is 0 if there is none.

    The first attempt is quick, so that a wrong address fails quickly. Only a busy server is waited for.
    """
    from obstore.exceptions import BaseError

    quick, patient = (open_bucket(f"s3://{bucket}", patient=each) for each in (False, True))
    try:
        return patient, _size_of(quick, key)
    except BaseError as error:
        if not ((failure := failure_of(error, "AWS_REGION")) and failure.is_transient):
            raise
    return patient, _size_of(patient, key)


def _size_of(store: Any, key: str) -> int:
    if not key:
        next(store.list(chunk_size=1), None)
        return 0
    # This is a GET whose body is not read, because the answer to a HEAD does not say why it was refused.
    with suppress(FileNotFoundError):
        return int(store.get(key).meta["size"])
    return 0


def _blocks(store: Any, bucket: str, key: str) -> Iterator[bytes]:
    with _explaining_failure(f"s3://{bucket}/{key}"):
        yield from map(bytes, store.get(key).stream(min_chunk_size=1 << 20))


@contextmanager
def _explaining_failure(address: str) -> Iterator[None]:
    from obstore.exceptions import BaseError

    try:
        yield
    except (BaseError, OSError, ValueError) as error:
        failure = failure_of(error, "AWS_REGION") or _NO_ANSWER
        raise ReadError(
            f"{printable(address)} cannot be read: {failure.cause}.", failure.fix or _FIX
        ) from None
