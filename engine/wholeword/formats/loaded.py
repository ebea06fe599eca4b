"""Any tokenizer, trained here or imported, as the `tokenizers` library runs it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Any

import orjson
from tokenizers import Tokenizer

from wholeword.formats.listing import Listing
from wholeword.formats.parsed import ParsedTokenizer


@dataclass(frozen=True)
class LoadedTokenizer:
    name: str
    definition: bytes
    """The bytes of `tokenizer.json`."""
    config: dict[str, Any] = field(default_factory=dict)
    """The content of `tokenizer_config.json`, where there is one."""
    warnings: tuple[str, ...] = ()
    """What importing had to assume, because the files did not say."""

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.definition).hexdigest()

    @property
    def tokenizer(self) -> Tokenizer:
        return self._loader.load()

    @cached_property
    def layout(self) -> ParsedTokenizer:
        return ParsedTokenizer(self.definition, self._loader.load)

    @cached_property
    def _loader(self) -> "_Loader":
        return _Loader(self.definition)

    def __reduce__(self) -> tuple[type["LoadedTokenizer"], tuple[Any, ...]]:
        # What is cached can be many times the definition's size.
        return LoadedTokenizer, (self.name, self.definition, self.config, self.warnings)


def from_parts(
    name: str, settings: dict[str, Any], listing: Listing, config: dict[str, Any]
) -> LoadedTokenizer:
    """`settings` is the whole document, with the lists as `orjson.Fragment`. Nobody may change it later."""
    # orjson's own result keeps a buffer of up to twenty times its size.
    loaded = LoadedTokenizer(name, bytes(memoryview(orjson.dumps(settings))), config)
    vars(loaded)["layout"] = ParsedTokenizer(loaded.definition, loaded._loader.load, settings, listing)
    return loaded


class _Loader:
    """Has the library load a definition once, when it is first needed."""

    def __init__(self, definition: bytes) -> None:
        self._definition, self._lock = definition, Lock()
        self._loaded: Tokenizer | None = None

    def load(self) -> Tokenizer:
        with self._lock:
            if self._loaded is None:
                self._loaded = Tokenizer.from_buffer(self._definition)
                # Some published files set these, which would falsify every count.
                self._loaded.no_truncation()
                self._loaded.no_padding()
            return self._loaded
