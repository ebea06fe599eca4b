"""This module holds any tokenizer, trained here or imported, as the `tokenizers` library runs it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from tokenizers import Tokenizer

from wholeword.formats import json_parts
from wholeword.formats.parsed import ParsedTokenizer, Step

Encoder = Callable[[list[str]], list[list[int]]]


@dataclass(frozen=True)
class LoadedTokenizer:
    name: str
    definition: bytes
    """These are the bytes of `tokenizer.json`."""
    config: dict[str, Any] = field(default_factory=dict)
    """This is the content of `tokenizer_config.json`, where there is one."""
    warnings: tuple[str, ...] = ()
    """These say what the import had to assume, because the files did not say."""

    @property
    def hidden_size(self) -> int | None:
        """This is the width of the model's embeddings, if its `config.json` came with the tokenizer."""
        width = self.config.get("hidden_size")
        return width if isinstance(width, int) and width > 0 else None

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.definition).hexdigest()

    @cached_property
    def tokenizer(self) -> Tokenizer:
        loaded = Tokenizer.from_buffer(self.definition)
        # Some published files truncate or pad, which would make every token count wrong.
        loaded.no_truncation()
        loaded.no_padding()
        return loaded

    @cached_property
    def layout(self) -> ParsedTokenizer:
        return ParsedTokenizer(self.definition, self.tokenizer)

    def with_parts(self, **parts: Step | None) -> Self:
        """Return the tokenizer with other parts of its file, such as `normalizer`."""
        return replace(self, definition=json_parts.as_bytes(self.layout.document | parts))


def encode_texts(library: Tokenizer, texts: list[str]) -> list[list[int]]:
    return [each.ids for each in library.encode_batch_fast(texts, add_special_tokens=False)]
