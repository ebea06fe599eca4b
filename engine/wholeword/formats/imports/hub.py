"""This module fetches a tokenizer by name, from this machine's Hugging Face cache or else from the hub."""

import json
import re
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from wholeword.errors import FetchError
from wholeword.formats.imports.file_kinds import CONFIG_FILES, MAX_TOKENIZER_BYTES
from wholeword.formats.imports.load import import_tokenizer
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.tiktoken_format import TIKTOKEN_FILES, write_ranks

Result = TypeVar("Result")

ANSWER_SECONDS = 10.0
DOWNLOAD_SECONDS = 300.0
ENCODING_SECONDS = 60.0
RETRY_SECONDS = 60.0
"""A hub that did not answer is not asked again for this long, so that a job's baselines wait only once."""

NAMED_ENCODINGS = ("cl100k_base", "o200k_base", "o200k_harmony", "p50k_base", "p50k_edit", "r50k_base")

_NAME = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_FILE_ENDINGS = (".json", ".txt", ".model", ".tiktoken", ".zip", ".git", ".", "-")
_DEFINITIONS = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("vocab.txt",),
    ("tokenizer.model",),
    ("spiece.model",),
    ("sentencepiece.bpe.model",),
    ("spm.model",),
)
_UPLOAD = "Or upload its tokenizer.json (on the command line, give the file's path) and use that instead."

_silent_until = 0.0


def is_repository_name(name: str) -> bool:
    """Return whether `fetch_tokenizer` takes the name: `owner/model`, or a bare one like `cl100k_base`."""
    is_wellformed = bool(_NAME.fullmatch(name)) and ".." not in name and "--" not in name
    return is_wellformed and not name.endswith(_FILE_ENDINGS)


def fetch_tokenizer(repository: str, *, offline: bool = False, token: str | None = None) -> LoadedTokenizer:
    """Fetch a tokenizer. Without a `token`, the hub's client uses `HF_TOKEN` or this machine's login."""
    if not is_repository_name(repository):
        raise FetchError(
            f"{repository[:100]!r} is not a Hugging Face repository name.",
            f"Give one like openai-community/gpt2. {_UPLOAD}",
        )
    if repository in NAMED_ENCODINGS:
        return _fetch_encoding(repository, offline)
    files = _cached_files(repository)
    # The config is downloaded last, so a cache that has it has the rest.
    if not (files and (offline or "tokenizer_config.json" in files)):
        try:
            files = _download_files(repository, offline, token)
        except FetchError:
            if not files:
                raise
    return import_tokenizer(repository, files)


def _fetch_encoding(name: str, offline: bool) -> LoadedTokenizer:
    """Have tiktoken download one of its encodings, which it checks against a known hash and caches."""
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS  # type: ignore[import-untyped]

    upload = f"Or upload {name}.tiktoken and use that instead."
    if offline:
        raise FetchError(f"{name} must be downloaded, and downloads are off.", f"Allow downloads. {upload}")
    try:
        encoding = _with_timeout(ENCODING_SECONDS, ENCODING_CONSTRUCTORS[name])
    except Exception as error:
        raise FetchError(
            f"tiktoken could not download {name} ({type(error).__name__}).", f"Check the network. {upload}"
        ) from None
    settings = {key: encoding[key] for key in ("pat_str", "special_tokens")}
    contents = write_ranks(encoding["mergeable_ranks"]), json.dumps(settings).encode()
    return import_tokenizer(name, dict(zip(TIKTOKEN_FILES, contents, strict=True)))


def _cached_files(repository: str) -> dict[str, bytes]:
    from huggingface_hub import try_to_load_from_cache

    def read(names: Iterable[str]) -> dict[str, bytes]:
        found = {name: try_to_load_from_cache(repository, name) for name in names}
        return {name: Path(path).read_bytes() for name, path in found.items() if isinstance(path, str)}

    for names in _DEFINITIONS:
        if len(files := read(names)) == len(names):
            return files | read(CONFIG_FILES)
    return {}


def _download_files(repository: str, offline: bool, token: str | None) -> dict[str, bytes]:
    if offline:
        raise FetchError(
            f"{repository} is not in this machine's Hugging Face cache, and downloads are turned off.",
            f"Allow downloads. {_UPLOAD}",
        )
    for names in _DEFINITIONS:
        if all(_exists(repository, name, token) for name in names):
            wanted = [*names, *(name for name in CONFIG_FILES if _exists(repository, name, token))]
            return {name: _download(repository, name, token) for name in wanted}
    raise FetchError(f"{repository} has no tokenizer files.", f"Check the name. {_UPLOAD}")


def _exists(repository: str, name: str, token: str | None) -> bool:
    """Ask before downloading, since a download retries for minutes and a variable overrides its timeout."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    global _silent_until
    if time.monotonic() < _silent_until:
        raise _failure(repository, TimeoutError())
    url, started = hf_hub_url(repository, name), time.monotonic()
    try:
        metadata = _with_timeout(ANSWER_SECONDS, lambda: get_hf_file_metadata(url, token, ANSWER_SECONDS))
    except Exception as error:
        if _status(error) == 404 and type(error).__name__ != "RepositoryNotFoundError":
            return False
        if time.monotonic() - started >= ANSWER_SECONDS:
            _silent_until = time.monotonic() + RETRY_SECONDS
        raise _failure(repository, error) from None
    if (metadata.size or 0) > MAX_TOKENIZER_BYTES:
        raise FetchError(
            f"{name} in {repository} is larger than the limit of {MAX_TOKENIZER_BYTES >> 20} MB.",
            "Choose another tokenizer.",
        )
    return True


def _download(repository: str, name: str, token: str | None) -> bytes:
    from huggingface_hub import hf_hub_download

    try:
        path = _with_timeout(DOWNLOAD_SECONDS, lambda: hf_hub_download(repository, name, token=token))
        return Path(path).read_bytes()
    except Exception as error:
        raise _failure(repository, error) from None


def _with_timeout(seconds: float, call: Callable[[], Result]) -> Result:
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


def _failure(repository: str, error: Exception) -> FetchError:
    status = _status(error)
    if status in (401, 403, 404):
        return FetchError(
            f"Hugging Face refused {repository} ({status}): it does not exist, or is private or gated.",
            f"Check the name; for a gated one, accept its terms and set HF_TOKEN. {_UPLOAD}",
        )
    cause = f"it answered {status}" if status else type(error).__name__
    return FetchError(
        f"{repository} could not be downloaded from the Hugging Face hub ({cause}).",
        f"Check the network and try again. {_UPLOAD}",
    )
