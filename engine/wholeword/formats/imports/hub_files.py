"""This module reads a repository's files in two places: the Hugging Face cache, and the hub itself."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar

from wholeword.errors import FetchError
from wholeword.formats.imports.file_kinds import MAX_TOKENIZER_BYTES
from wholeword.formats.imports.names import HubName

Result = TypeVar("Result")

ANSWER_SECONDS = 10.0
DOWNLOAD_SECONDS = 300.0
SILENT_SECONDS = 60.0
"""A hub that did not answer is not asked again for this long, so that a job's baselines wait only once."""
RETRY_WAITS = (1.0, 2.0, 4.0)
LONGEST_RETRY_WAIT = 20.0
"""A busy hub is asked again after each of these waits, or after its own `Retry-After` up to this limit."""

UPLOAD = "Or upload its tokenizer.json (on the command line, give the file's path) and use that instead."

_BUSY = (408, 429, 500, 502, 503, 504)
_NO_LISTING = (401, 403, 404, 405, 501)

_silent_until = 0.0


class UnreachableError(FetchError):
    """The hub gave no answer at all, as on a machine with no network."""


class Cache:
    def __init__(self, name: HubName) -> None:
        self._name = name
        self.unknown: list[str] = []
        """These files were asked for, and the cache neither has them nor knows that they do not exist."""

    def has(self, file: str) -> bool:
        if (found := self._look_up(file)) is None:
            self.unknown.append(file)
        return isinstance(found, str)

    def listing(self, folder: str = "") -> list[str]:
        from huggingface_hub import constants

        root = Path(constants.HF_HUB_CACHE, "--".join(["models", *self._name.repository.split("/")]))
        paths = root.glob(f"snapshots/*/{self._name.path_of(folder)}/*")
        # The snapshots are those of all revisions, and looking a file up tells which are of this one.
        return sorted(
            {it.name for it in paths if isinstance(self._look_up(str(PurePosixPath(folder, it.name))), str)}
        )

    def read(self, files: list[str]) -> dict[str, bytes]:
        return {file: Path(str(self._look_up(file))).read_bytes() for file in files}

    def _look_up(self, file: str) -> object:
        from huggingface_hub import try_to_load_from_cache

        name = self._name
        return try_to_load_from_cache(name.repository, name.path_of(file), revision=name.revision)


class Hub:
    def __init__(self, name: HubName, token: str | None) -> None:
        self._name, self._token = name, token
        self._absent: list[str] = []

    def has(self, file: str) -> bool:
        """Ask before downloading, since a download retries for minutes and a variable sets its timeout."""
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        url = hf_hub_url(self._name.repository, self._name.path_of(file), revision=self._name.revision)
        try:
            metadata = _ask(ANSWER_SECONDS, lambda: get_hf_file_metadata(url, self._token, ANSWER_SECONDS))
        except Exception as error:
            is_name_wrong = type(error).__name__ in ("RepositoryNotFoundError", "RevisionNotFoundError")
            if _status(error) != 404 or is_name_wrong:
                raise _failure(self._name, error) from None
            self._absent.append(file)
            return False
        if (metadata.size or 0) > MAX_TOKENIZER_BYTES:
            raise FetchError(
                f"{file} in {self._name} is larger than the limit of {MAX_TOKENIZER_BYTES >> 20} MB.",
                "Choose another tokenizer.",
            )
        return True

    def listing(self, folder: str = "") -> list[str]:
        from huggingface_hub import HfApi

        name, path = self._name, "/".join(filter(None, [self._name.folder, folder]))
        tree = partial(
            HfApi().list_repo_tree, name.repository, path, revision=name.revision, token=self._token
        )
        try:
            return _ask(ANSWER_SECONDS, lambda: sorted(PurePosixPath(it.path).name for it in tree()))
        except Exception as error:
            if _status(error) in _NO_LISTING:
                return []
            raise _failure(name, error) from None

    def read(self, files: list[str]) -> dict[str, bytes]:
        from huggingface_hub import hf_hub_download

        name = self._name
        download = partial(hf_hub_download, name.repository, revision=name.revision, token=self._token)
        try:
            paths = {it: Path(_ask(DOWNLOAD_SECONDS, partial(download, name.path_of(it)))) for it in files}
            contents = {file: path.read_bytes() for file, path in paths.items()}
        except Exception as error:
            raise _failure(name, error) from None
        self._record_absent(snapshot=paths[files[0]].parents[name.path_of(files[0]).count("/")])
        return contents

    def _record_absent(self, snapshot: Path) -> None:
        """Mark missing files in the cache's documented way. Only then can the cache be known to be whole."""
        with suppress(OSError):
            for file in self._absent:
                mark = snapshot.parents[1] / ".no_exist" / snapshot.name / self._name.path_of(file)
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def _ask(seconds: float, call: Callable[[], Result]) -> Result:
    """Retry while the hub says that it is busy. The client's own retries also wait out a missing network."""
    global _silent_until
    if time.monotonic() < _silent_until:
        raise TimeoutError
    waits = list(RETRY_WAITS)
    while True:
        started = time.monotonic()
        try:
            return with_timeout(seconds, call)
        except Exception as error:
            if time.monotonic() - started >= seconds:
                _silent_until = time.monotonic() + SILENT_SECONDS
            if _status(error) not in _BUSY or not waits:
                raise
            time.sleep(min(max(waits.pop(0), _retry_after(error)), LONGEST_RETRY_WAIT))


def with_timeout(seconds: float, call: Callable[[], Result]) -> Result:
    """Give up on a call that does not end. A socket's timeout covers neither DNS nor a very slow answer."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future.result(seconds)


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _retry_after(error: Exception) -> int:
    given = vars(error)["response"].headers.get("Retry-After", "")
    return int(given) if given.isdecimal() else 0


def _failure(name: HubName, error: Exception) -> FetchError:
    status = _status(error)
    if type(error).__name__ == "RevisionNotFoundError":
        return FetchError(
            f"{name.repository} has no revision {name.revision}.", "Give a branch, a tag or a commit's hash."
        )
    if status in (401, 403, 404):
        return FetchError(
            f"Hugging Face refused {name} ({status}): it does not exist, or is private or gated.",
            f"Check the name; for a gated one, accept its terms and set HF_TOKEN. {UPLOAD}",
        )
    failed = f"{name} could not be downloaded from the Hugging Face hub"
    if status is None:
        return UnreachableError(
            f"{failed} ({type(error).__name__}).", f"Check the network and try again. {UPLOAD}"
        )
    advice = (
        "Set HF_TOKEN for a higher rate limit, or try again later." if status == 429 else "Try again later."
    )
    return FetchError(f"{failed} (it answered {status}).", f"{advice} {UPLOAD}")
