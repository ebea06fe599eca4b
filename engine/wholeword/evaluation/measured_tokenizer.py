"""This module wraps a tokenizer with the lookups of its entries that the metrics need."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from wholeword.evaluation.text.encoding import encode_ids
from wholeword.formats.encoding.pieces import BYTE_ENTRY, entry_bytes, show_bytes
from wholeword.formats.loaded import LoadedTokenizer


class MeasuredTokenizer:
    def __init__(self, loaded: LoadedTokenizer) -> None:
        self.loaded, self.name = loaded, loaded.name
        self.backend, self.layout = loaded.tokenizer, loaded.layout
        self.size: int = self.backend.get_vocab_size()

    @cached_property
    def entries(self) -> dict[int, str]:
        """Map each id to its entry, as `tokenizer.json` spells it."""
        added = {index: token.content for index, token in self.layout.added.items()}
        return {index: entry for entry, index in self.layout.vocab.items()} | added

    @cached_property
    def token_bytes(self) -> dict[int, bytes]:
        """Map each id to the bytes that it stands for. The markers `##` and `</w>` stay."""
        added = {index: token.content.encode() for index, token in self.layout.added.items()}
        return {index: entry_bytes(self.layout, entry) for entry, index in self.layout.vocab.items()} | added

    def encode_words(self, words: Iterable[str]) -> Iterator[list[int]]:
        """Encode each word after a space, as in a sentence. Some normalisers add that space themselves."""
        space = "" if any(step.get("type") == "Prepend" for step in self.layout.normalizers) else " "
        return encode_ids(self.loaded, [space + word for word in words])

    def normalized(self, text: str) -> str:
        """Return a text as the normaliser spells it, without any space that the normaliser adds around it."""
        spelled: str = self.backend.normalizer.normalize_str(text) if self.backend.normalizer else text
        return spelled.replace(self.layout.space_mark or " ", " ").strip()

    def has_word(self, word: str) -> bool:
        """Say whether a word after a space is an entry. This can miss one, but is faster than encoding."""
        space = "Ġ" if self.layout.byte_level else self.layout.space_mark or ""
        return word.isascii() and word.isalpha() and space + word + self.layout.suffix in self.layout.vocab

    def stripped(self, index: int) -> bytes:
        """Return a token's bytes without the markers `##` and `</w>`, and without spaces around them."""
        prefix, suffix = self.layout.prefix.encode(), self.layout.suffix.encode()
        return self.token_bytes[index].removeprefix(prefix).removesuffix(suffix).strip()

    def is_byte_piece(self, index: int) -> bool:
        """Say whether a token is a fallback byte, or holds only part of a character."""
        is_fallback = self.layout.byte_fallback and BYTE_ENTRY.fullmatch(self.entries[index])
        raw = self.token_bytes[index]
        return bool(is_fallback) or raw.decode(errors="ignore").encode() != raw

    def show(self, ids: Iterable[int]) -> list[str]:
        return [show_bytes(self.token_bytes[index]) for index in ids]
