"""Store files under keys, in a folder or a bucket.

A key is written once, and deleted with its whole prefix.
"""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from wholeword.limits import MIB
from wholeword.reading.s3 import failure_of, open_bucket
from wholeword_service.errors import SetupError, UnavailableError
from wholeword_service.outages import is_disk_full
from wholeword_service.settings import Settings

_PART_BYTES = 8 * MIB
_CHECK_SETTINGS = "Check that the bucket exists, and WHOLEWORD_STORAGE_URL and the WHOLEWORD_S3_* settings."


class Storage(Protocol):
    def put(self, key: str, content: bytes) -> None: ...

    def move_in(self, key: str, file: Path) -> None:
        """Store a local file, which may be gone afterwards."""

    def get(self, key: str) -> bytes: ...

    def as_file(self, key: str, copy_path: Path) -> Path:
        """Return a local file to read: the stored file itself, or else a copy that is made at `copy_path`."""

    def delete_prefix(self, prefix: str) -> None: ...

    def all_keys(self) -> list[str]: ...

    def check(self) -> None:
        """Raise an error if the storage cannot be used."""


def open_storage(settings: Settings) -> Storage:
    if settings.storage_url and settings.storage_url.startswith("s3://"):
        return BucketStorage(settings.storage_url, settings)
    return FolderStorage(Path(settings.storage_url or settings.data_dir / "storage").expanduser().absolute())


class MissingFileError(UnavailableError):
    def __init__(self, message: str = "", fix: str = "") -> None:
        super().__init__(
            "A stored part of the corpus is missing.",
            "Check that every process has the same storage settings, or upload the corpus again.",
        )


@contextmanager
def _as_outage(*failures: type[Exception]) -> Iterator[None]:
    outages: tuple[type[Exception], ...] = (OSError, *failures)
    try:
        yield
    except outages as error:
        if is_disk_full(error):
            raise
        if isinstance(error, FileNotFoundError) and "NoSuchBucket" not in str(error):
            raise MissingFileError from error
        if failure := failure_of(error, "WHOLEWORD_S3_REGION"):
            kind = UnavailableError if failure.is_transient else SetupError
            raise kind(
                f"The storage cannot be used: {failure.cause}.", failure.fix or _CHECK_SETTINGS
            ) from error
        raise UnavailableError(
            "The storage does not answer.", "Try again shortly; /readyz says what is down."
        ) from error


class FolderStorage:
    """This uses plain files and not obstore, so that an upload is renamed into place and read in place."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def _prepare(self, key: str) -> Path:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = self._root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def put(self, key: str, content: bytes) -> None:
        # Nothing reads a key before a row names it, so a half-written file is harmless.
        with _as_outage(), self._prepare(key).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def move_in(self, key: str, file: Path) -> None:
        with _as_outage(), Path(shutil.move(file, self._prepare(key))).open("rb+") as moved:
            os.fsync(moved.fileno())

    def get(self, key: str) -> bytes:
        with _as_outage():
            return (self._root / key).read_bytes()

    def as_file(self, key: str, copy_path: Path) -> Path:
        with _as_outage():
            (self._root / key).stat()
        return self._root / key

    def delete_prefix(self, prefix: str) -> None:
        with _as_outage():
            # Another process may be emptying the same folder, which makes files vanish under this one.
            while (self._root / prefix).exists():
                with suppress(FileNotFoundError):
                    shutil.rmtree(self._root / prefix)
            self.check()

    def all_keys(self) -> list[str]:
        # Unlike `rglob`, this passes over a folder that a worker deletes meanwhile.
        paths = (Path(folder, name) for folder, _, names in os.walk(self._root) for name in names)
        return sorted(path.relative_to(self._root).as_posix() for path in paths if path.is_file())

    def check(self) -> None:
        with _as_outage():
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not os.access(self._root, os.R_OK | os.W_OK | os.X_OK):
                raise PermissionError(errno.EACCES, "not writable")


class BucketStorage:
    def __init__(self, url: str, settings: Settings) -> None:
        from obstore.exceptions import BaseError

        secret = settings.s3_secret_access_key
        connect = partial(
            open_bucket,
            url,
            region=settings.s3_region,
            endpoint=settings.s3_endpoint,
            access_key_id=settings.s3_access_key_id,
            secret_access_key=secret.get_secret_value() if secret else None,
        )
        self._failure = BaseError
        self._store, self._writer = connect(), connect(writing=True)
        # A check must answer soon, and the sweeper repeats a deletion that has failed.
        self._quick = connect(patient=False)

    def put(self, key: str, content: bytes) -> None:
        self._write(key, content, len(content))

    def move_in(self, key: str, file: Path) -> None:
        self._write(key, file, file.stat().st_size)

    def _write(self, key: str, content: bytes | Path, size: int) -> None:
        # S3 takes 10,000 parts at most. Few are sent at once, to keep the API's memory low.
        with _as_outage(self._failure):
            self._writer.put(key, content, chunk_size=max(_PART_BYTES, size // 9000), max_concurrency=3)

    def get(self, key: str) -> bytes:
        with _as_outage(self._failure):
            return bytes(self._store.get(key).bytes())

    def as_file(self, key: str, copy_path: Path) -> Path:
        with _as_outage(self._failure), copy_path.open("wb") as file:
            file.writelines(self._store.get(key).stream())
        return copy_path

    def delete_prefix(self, prefix: str) -> None:
        with _as_outage(self._failure):
            for batch in self._quick.list(prefix, chunk_size=1000):
                self._quick.delete([entry["path"] for entry in batch])

    def all_keys(self) -> list[str]:
        with _as_outage(self._failure):
            return sorted(entry["path"] for batch in self._store.list() for entry in batch)

    def check(self) -> None:
        with _as_outage(self._failure):
            self._quick.list("readiness").collect()
