"""Any tokenizer, trained here or imported, as the `tokenizers` library runs it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tokenizers import Tokenizer

from wholeword.formats.layout import Layout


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

    @cached_property
    def tokenizer(self) -> Tokenizer:
        tokenizer: Tokenizer = Tokenizer.from_buffer(self.definition)
        # Some published files set these, which would falsify every count.
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.definition, self.tokenizer)

    def __reduce__(self) -> tuple[type["LoadedTokenizer"], tuple[Any, ...]]:
        # What is cached can be many times the definition's size.
        return LoadedTokenizer, (self.name, self.definition, self.config, self.warnings)
