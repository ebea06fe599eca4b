"""This module fetches a tokenizer by name, from this machine's Hugging Face cache or else from the hub."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from wholeword.errors import FetchError
from wholeword.formats.imports.file_kinds import MODEL_CONFIG, TEMPLATE_FOLDER, best_definitions
from wholeword.formats.imports.hub_files import UPLOAD, Cache, Hub, UnreachableError, with_timeout
from wholeword.formats.imports.load import import_once, import_tokenizer
from wholeword.formats.imports.names import NAME_FORMS, HubName, parse_name
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.tiktoken_format import TIKTOKEN_FILES, write_ranks

ENCODING_SECONDS = 60.0

NAMED_ENCODINGS = ("cl100k_base", "o200k_base", "o200k_harmony", "p50k_base", "p50k_edit", "r50k_base")

_DEFINITIONS: Sequence[tuple[str, ...]] = (
    ("tokenizer.json",),
    ("vocab.json", "merges.txt"),
    ("vocab.txt",),
    ("tekken.json",),
    ("tokenizer.model",),
    ("spiece.model",),
    ("sentencepiece.bpe.model",),
    ("spm.model",),
    ("tiktoken.model",),
    ("tokenizer.tiktoken",),
    ("qwen.tiktoken",),
)
"""These usual names are asked for one by one, since a mirror of the hub may not list folders."""
_CONFIG = "tokenizer_config.json"
_SETTINGS = ("added_tokens.json", "special_tokens_map.json", "chat_template.jinja", _CONFIG)


class Files(Protocol):
    def has(self, file: str) -> bool: ...

    def listing(self, folder: str = "") -> list[str]: ...


def is_repository_name(name: str) -> bool:
    """Return whether `fetch_tokenizer` takes the name."""
    return parse_name(name) is not None


def fetch_tokenizer(repository: str, *, offline: bool = False, token: str | None = None) -> LoadedTokenizer:
    """Fetch a tokenizer. Without a `token`, the hub's client uses `HF_TOKEN` or this machine's login."""
    from huggingface_hub import is_offline_mode

    if not (name := parse_name(repository)):
        raise FetchError(
            f"{repository[:100]!r} is not a Hugging Face repository name.", f"{NAME_FORMS} {UPLOAD}"
        )
    if repository in NAMED_ENCODINGS:
        return _fetch_encoding(repository, offline)
    cache = Cache(name)
    cached = _choose_files(name, cache)
    if cached and not cache.unknown:
        return import_once(str(name), cache.read(cached))
    if offline or is_offline_mode():
        if not cached:
            raise _not_cached(name, offline)
        return _import_unconfirmed(name, cache, cached)
    try:
        return import_once(str(name), _download(name, token))
    except UnreachableError:
        # We download the config last, so a machine with no network can go on using what it fetched before.
        if _CONFIG not in cached:
            raise
        return _import_unconfirmed(name, cache, cached)


def _choose_files(name: HubName, files: Files) -> list[str]:
    """Return the files that make the tokenizer, with the config last, or none if there is no definition."""
    candidates = _DEFINITIONS
    if name.file:
        candidates = [names for names in _DEFINITIONS if name.file in names] or [(name.file,)]
    chosen = next((list(names) for names in candidates if all(map(files.has, names))), [])
    if not chosen and not name.file:
        chosen = list(filter(files.has, best_definitions(files.listing())))
    if not chosen:
        return []
    has_ranks = chosen[0].endswith(".tiktoken") or chosen[0] == "tiktoken.model"
    templates = [f"{TEMPLATE_FOLDER}/{it}" for it in files.listing(TEMPLATE_FOLDER) if it.endswith(".jinja")]
    return chosen + list(
        filter(files.has, [*templates, *TIKTOKEN_FILES[1:] * has_ranks, MODEL_CONFIG, *_SETTINGS])
    )


def _download(name: HubName, token: str | None) -> dict[str, bytes]:
    hub = Hub(name, token)
    if not (chosen := _choose_files(name, hub)):
        raise FetchError(f"{name} has no tokenizer files.", f"Check the name. {NAME_FORMS} {UPLOAD}")
    return hub.read(chosen)


def _import_unconfirmed(name: HubName, cache: Cache, cached: list[str]) -> LoadedTokenizer:
    """Import what the cache has, and name the settings that the repository may have besides."""
    tokenizer = import_once(str(name), cache.read(cached))
    # Most repositories lack the other files, so only these two are worth a warning.
    doubts = [_CONFIG] if _CONFIG in cache.unknown else []
    if "chat_template.jinja" in cache.unknown and "chat_template" not in tokenizer.config:
        doubts.append("chat_template.jinja")
    warning = (
        f"The hub could not be asked, and this machine's cache has no {' or '.join(doubts)} for {name}. "
        "Settings such as the chat template may be missing. To be sure, import it again with downloads on."
    )
    return replace(tokenizer, warnings=tokenizer.warnings + (warning,) * bool(doubts))


def _not_cached(name: HubName, offline: bool) -> FetchError:
    switch = "" if offline else " by HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE"
    return FetchError(
        f"{name} is not in this machine's Hugging Face cache, and downloads are turned off{switch}.",
        f"{'Allow downloads' if offline else 'Unset that variable'}. {UPLOAD}",
    )


def _fetch_encoding(name: str, offline: bool) -> LoadedTokenizer:
    """Have tiktoken download one of its encodings, which it checks against a known hash and caches."""
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS  # type: ignore[import-untyped]

    upload = f"Or upload {name}.tiktoken and use that instead."
    if offline:
        raise FetchError(f"{name} must be downloaded, and downloads are off.", f"Allow downloads. {upload}")
    try:
        encoding = with_timeout(ENCODING_SECONDS, ENCODING_CONSTRUCTORS[name])
    except Exception as error:
        raise FetchError(
            f"tiktoken could not download {name} ({type(error).__name__}).", f"Check the network. {upload}"
        ) from None
    settings = {key: encoding[key] for key in ("pat_str", "special_tokens")}
    contents = write_ranks(encoding["mergeable_ranks"]), json.dumps(settings).encode()
    return import_tokenizer(name, dict(zip(TIKTOKEN_FILES, contents, strict=True)))
