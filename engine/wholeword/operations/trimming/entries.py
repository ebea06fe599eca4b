"""This module knows what each entry of a base needs, and builds a tokenizer of some of them."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import pairwise

from wholeword.formats.encoding.pieces import BYTE_ENTRY, entry_bytes
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.bases.rebuilding import named_tokens, rebuild
from wholeword.privacy.exclusions import Exclusions


class BaseEntries:
    def __init__(self, base: LoadedTokenizer, excluded: Collection[str] = ()) -> None:
        self.base, self._layout, self._exclusions = base, base.layout, Exclusions(excluded)
        self.by_id = {index: entry for entry, index in self._layout.all_ids.items()}
        self._parts: dict[int, tuple[int, ...]] = {}

    def letters(self, index: int) -> str:
        """Return an entry without its markers, such as `##`."""
        entry, layout = self.by_id[index], self._layout
        return entry.removeprefix(layout.prefix).removesuffix(layout.suffix) or entry

    def is_excluded(self, index: int) -> bool:
        if not self._exclusions:
            return False
        return self._exclusions.bars(entry_bytes(self._layout, self.letters(index)).decode(errors="replace"))

    def required(self, characters: Collection[str]) -> set[int]:
        """Return the special tokens, all bytes, and the entries for these characters in every position."""
        layout = self._layout
        kept = {layout.all_ids[token] for token in named_tokens(self.base)}
        for entry, index in layout.vocab.items():
            if len(letters := self.letters(index)) == 1:
                if layout.byte_level or letters in characters:
                    kept.add(index)
            elif layout.byte_fallback and BYTE_ENTRY.fullmatch(entry):
                kept.add(index)
        return kept

    def parts(self, index: int) -> tuple[int, ...]:
        """Return the two entries that BPE joins to make this one, or none if no merge leads to it.

        Several merges may spell an entry, but whatever word it stands in, BPE builds it as it does alone.
        """
        if index not in self._parts:
            self._parts[index] = self._last_merge(index) if self._layout.kind == "BPE" else ()
        return self._parts[index]

    def with_parts(self, index: int, kept: Collection[int]) -> Iterator[int]:
        """Yield what `kept` lacks for this entry to be reachable. Parts come before their whole."""
        if index not in kept:
            for part in self.parts(index):
                yield from self.with_parts(part, kept)
            yield index

    def is_reachable(self, index: int) -> bool:
        """Say whether any text can use the entry. BERT's `[unused0]`, for one, is always split first."""
        layout, library, letters = self._layout, self.base.tokenizer, self.letters(index)
        if layout.kind == "BPE":
            return len(letters) == 1 or layout.ignore_merges or bool(self.parts(index))
        if layout.kind == "Unigram":
            return [token.id for token in library.model.tokenize(letters)] == [index]
        return not library.pre_tokenizer or len(library.pre_tokenizer.pre_tokenize_str(letters)) == 1

    def rank(self, index: int) -> tuple[float, int]:
        """Return a key that is low for an entry that was common in the base's own training text."""
        return -self._layout.model["vocab"][index][1] if self._layout.kind == "Unigram" else 0.0, index

    def keeping(self, ids: Collection[int]) -> LoadedTokenizer:
        """Return the base with only these entries. They keep their order, scores and merges."""
        layout = self._layout
        inner = [index for index in sorted(ids) if self.by_id[index] in layout.vocab]
        entries, kept = [self.by_id[index] for index in inner], set(inner)
        merges = (
            pair for pair, needs in zip(layout.merges, self._merge_ids, strict=True) if kept.issuperset(needs)
        )
        scores = [layout.model["vocab"][index][1] for index in inner] if layout.kind == "Unigram" else None
        return rebuild(self.base, entries, merges, scores)

    @cached_property
    def _merge_ids(self) -> list[tuple[int, int, int]]:
        layout, ids = self._layout, self._layout.vocab
        return [
            (made, ids[left], ids[right])
            for (left, right), made in zip(layout.merges, layout.merged_ids, strict=True)
        ]

    def _last_merge(self, index: int) -> tuple[int, ...]:
        layout, letters = self._layout, self.letters(index)
        entry, ranks = self.by_id[index], layout.merge_ranks
        opening, _, ending = entry.partition(letters)
        symbols = [opening + letters[:1], *(layout.prefix + letter for letter in letters[1:])]
        symbols[-1] += ending
        pair: tuple[str, ...] = ()
        while found := [(ranks[each], at) for at, each in enumerate(pairwise(symbols)) if each in ranks]:
            _, at = min(found)
            pair = symbols[at], symbols[at + 1]
            symbols[at : at + 2] = [layout.joined(*pair)]
        return tuple(layout.vocab[part] for part in pair) if len(symbols) == 1 else ()
