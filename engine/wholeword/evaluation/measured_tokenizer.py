"""A tokenizer under measurement, with what the report keeps asking about its entries."""

from collections.abc import Iterable
from functools import cached_property

from wholeword.evaluation.text.spans import bounds
from wholeword.formats.encoding.pieces import BYTE_ENTRY, piece_bytes, show_bytes
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.training.byte_level import read_bytes


class Candidate:
    def __init__(self, loaded: LoadedTokenizer) -> None:
        self.loaded = loaded
        self.name = loaded.name
        self.tokenizer = loaded.tokenizer
        self.layout = loaded.layout
        self.size: int = self.tokenizer.get_vocab_size()
        self._shown: dict[int, str] = {}

    @cached_property
    def entries(self) -> dict[int, str]:
        """As `tokenizer.json` spells them, by id."""
        added = {index: token.content for index, token in self.layout.added.items()}
        return {index: entry for entry, index in self.layout.vocab.items()} | added

    @cached_property
    def spellings(self) -> dict[int, bytes]:
        """`piece_bytes` of every id, in bulk."""
        entries, layout = self.layout.vocab, self.layout
        if layout.byte_level:
            raw, edges = read_bytes("".join(entries)), bounds(list(map(len, entries))).tolist()
            is_in_alphabet = len(raw) == edges[-1]
            parts = map(raw.__getitem__, map(slice, edges, edges[1:]))
            spelled = list(parts if is_in_alphabet else map(read_bytes, entries))
        else:
            spelled = [entry.replace(layout.space_mark or " ", " ").encode() for entry in entries]
        odd = [*layout.added, *self.fallback_bytes]
        by_id = dict(zip(entries.values(), spelled, strict=True))
        return by_id | {index: piece_bytes(self.loaded, index) for index in odd}

    @cached_property
    def fallback_bytes(self) -> set[int]:
        if not self.layout.byte_fallback:
            return set()
        return {index for entry, index in self.layout.vocab.items() if BYTE_ENTRY.fullmatch(entry)}

    def after_spaces(self, words: Iterable[str]) -> list[str]:
        """Each word as it stands in a sentence. Some normalisers add the space themselves."""
        space = "" if any(step.get("type") == "Prepend" for step in self.layout.normalizers) else " "
        return [space + word for word in words]

    def has_word(self, word: str) -> bool:
        """Whether a word after a space is an entry. It may miss one, but is much quicker than encoding."""
        layout = self.layout
        space = "Ġ" if layout.byte_level else layout.space_mark or ""
        return word.isascii() and word.isalpha() and space + word + layout.suffix in layout.vocab

    def bare(self, index: int) -> bytes:
        """An entry's text without spaces around it or position markers."""
        spelling = self.spellings[index]
        if self.layout.prefix or self.layout.suffix:
            spelling = spelling.removeprefix(self.layout.prefix.encode())
            spelling = spelling.removesuffix(self.layout.suffix.encode())
        return spelling.strip()

    def is_byte_piece(self, index: int) -> bool:
        if index in self.fallback_bytes:
            return True
        spelling = self.spellings[index]
        return not spelling.isascii() and spelling.decode(errors="ignore").encode() != spelling

    def show(self, ids: Iterable[int]) -> list[str]:
        return [self._shown.get(index) or self._show_anew(index) for index in ids]

    def _show_anew(self, index: int) -> str:
        spelling = self.spellings[index]
        shown = self._shown[index] = spelling.decode() if spelling.isascii() else show_bytes(spelling)
        return shown
