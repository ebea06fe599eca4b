"""Word counts are all that most algorithms need to know about a corpus."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from wholeword.corpus.characters import JOINER, LETTER, MARK, UNSPACED, character_at, character_classes
from wholeword.corpus.counting.pre_tokenizer import PADDING, padded
from wholeword.corpus.counting.word_table import WordTable, copy_bytes
from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.native.kernels import I32, I64, U8, kernel, store_eight_bytes

_ARRAYS = ("text", "offsets", "language", "occurrences", "documents")


@dataclass(frozen=True)
class WordCounts:
    """Each distinct word of each language has a row. The rows' order depends only on the words."""

    text: U8
    """The words lie end to end, before `PADDING` bytes. They have leading spaces if the split keeps them."""
    offsets: I64
    language: I32
    """This gives each row's index in `languages`, in ascending order."""
    occurrences: I64
    documents: I64
    languages: tuple[str, ...]
    dropped_words: int = 0
    """A rare word was dropped this many times, to stay within `max_distinct_words` and `max_memory_bytes`."""

    @classmethod
    def of(cls, occurrences: Mapping[str, int], language: str = UNKNOWN_LANGUAGE) -> "WordCounts":
        """Make counts of these words, in their order, as if each occurrence were in its own document."""
        encoded = [word.encode() for word in occurrences]
        counts = np.array(list(occurrences.values()), np.int64)
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        rows = np.zeros(len(counts), np.int32)
        return cls(padded(b"".join(encoded)), offsets, rows, counts, counts.copy(), (language,))

    @classmethod
    def from_tables(cls, tables: Mapping[str, WordTable]) -> "WordCounts":
        if not tables:
            return cls.of({})
        languages = tuple(sorted(tables))
        texts, offsets, occurrences, documents = zip(
            *(tables[name].rows() for name in languages), strict=True
        )
        if len(languages) == 1:
            rows = np.zeros(len(occurrences[0]), np.int32)
            return cls(texts[0], offsets[0], rows, occurrences[0], documents[0], languages)
        return cls(
            text=np.concatenate([*(text[:-PADDING] for text in texts), np.zeros(PADDING, np.uint8)]),
            offsets=np.cumsum(np.concatenate([[0], *map(np.diff, offsets)])),
            language=np.repeat(np.arange(len(languages), dtype=np.int32), [len(row) for row in occurrences]),
            occurrences=np.concatenate(occurrences),
            documents=np.concatenate(documents),
            languages=languages,
        )

    def __len__(self) -> int:
        return len(self.occurrences)

    def words(self) -> list[str]:
        # UTF-8 never has this byte, and one split is several times as fast as a slice for each word.
        separated = np.insert(self.text[: self.offsets[-1]], self.offsets[1:], 0xFF)
        return str(separated.data, "utf-8", "surrogateescape").split("\udcff")[:-1]

    def spans(self) -> I64:
        return np.stack([self.offsets[:-1], self.offsets[1:]], axis=1)

    def take(self, rows: I64) -> "WordCounts":
        """Return only these rows, which must be in ascending order."""
        offsets = np.concatenate([[0], np.cumsum(np.diff(self.offsets)[rows])])
        text = np.zeros(offsets[-1] + PADDING, np.uint8)
        _copy_words(self.text, self.offsets, rows, text)
        taken = self.language[rows], self.occurrences[rows], self.documents[rows]
        return WordCounts(text, offsets, *taken, self.languages, self.dropped_words)

    def most_frequent(self, limit: int) -> "WordCounts":
        if len(self) <= limit:
            return self
        min_count = np.partition(self.occurrences, -limit)[-limit]
        is_kept, tied = self.occurrences > min_count, np.flatnonzero(self.occurrences == min_count)
        # The first rows of a tie would favour one language, and their hashes would crowd the next table.
        budget = limit - int(is_kept.sum())
        is_kept[tied[np.arange(budget) * len(tied) // budget]] = True
        return replace(
            self.take(np.flatnonzero(is_kept)), dropped_words=self.dropped_words + len(self) - limit
        )

    def in_one_language(self) -> "WordCounts":
        """Add up the languages, so that each word has one row."""
        if len(self.languages) == 1:
            return self
        table = WordTable()
        table.add(self.text, self.spans(), self.occurrences, self.documents)
        return replace(WordCounts.from_tables({UNKNOWN_LANGUAGE: table}), dropped_words=self.dropped_words)

    def row_finder(self) -> Callable[[U8, I64], I64]:
        """Return a function from padded text and spans to rows, or -1. The counts must have one language."""
        # The frequent words go in first, so that they are found in the first slot tried.
        table, rows = WordTable(), np.argsort(-np.minimum(self.occurrences, 127).astype(np.int8), stable=True)
        table.add(self.text, self.spans()[rows], rows + 1, rows)
        return lambda text, spans: table.occurrences(text, spans) - 1

    def characters(self) -> tuple[I32, I64]:
        """Return the words' code points end to end, and each word's offset among them."""
        points, offsets = np.empty(self.offsets[-1], np.int32), np.zeros(len(self) + 1, np.int64)
        _decode_words(self.text, self.offsets, points, offsets)
        return points[: offsets[-1]], offsets

    def letters(self) -> I64:
        """Count each word's letters and marks. The count is 0 if it has others, or an unspaced script."""
        points, offsets = self.characters()
        flags = character_classes()[points]
        is_letter = (flags & (LETTER | MARK | JOINER) != 0) & (flags & UNSPACED == 0)
        has_space = points[offsets[:-1]] == ord(" ")
        is_letter[offsets[:-1][has_space]] = True
        letters: I64 = (np.diff(offsets) - has_space) * np.logical_and.reduceat(is_letter, offsets[:-1])
        return letters

    def add_to(self, tables: dict[str, WordTable]) -> None:
        spans = self.spans()
        bounds = np.searchsorted(self.language, np.arange(len(self.languages) + 1))
        for language, (first, last) in zip(self.languages, pairwise(bounds), strict=True):
            if last > first:
                table = tables.setdefault(language, WordTable())
                table.add(
                    self.text, spans[first:last], self.occurrences[first:last], self.documents[first:last]
                )

    def to_bytes(self) -> bytes:
        stored = io.BytesIO()
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        np.savez(stored, languages=np.array(self.languages), dropped_words=self.dropped_words, **arrays)
        return stored.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> "WordCounts":
        with np.load(io.BytesIO(stored), allow_pickle=False) as arrays:
            return cls(
                **{name: arrays[name] for name in _ARRAYS},
                languages=tuple(arrays["languages"].tolist()),
                dropped_words=int(arrays["dropped_words"]),
            )


def add_counts(parts: Sequence[WordCounts]) -> WordCounts:
    """Add up the counts of separate sets of documents."""
    if len(parts) == 1:
        return parts[0]
    tables: dict[str, WordTable] = {}
    for part in parts:
        part.add_to(tables)
    return replace(WordCounts.from_tables(tables), dropped_words=sum(part.dropped_words for part in parts))


@kernel
def _decode_words(text: U8, offsets: I64, points: I32, point_offsets: I64) -> None:
    at = size = 0
    for word in range(1, len(offsets)):
        while at < offsets[word]:
            points[size], width = character_at(text, at)
            at += width
            size += 1
        point_offsets[word] = size


@kernel
def _copy_words(text: U8, offsets: I64, rows: I64, target: U8) -> None:
    size = 0
    for row in rows:
        copy_bytes(text, offsets[row], offsets[row + 1] - offsets[row], target, size)
        size += offsets[row + 1] - offsets[row]
    store_eight_bytes(target, size, np.uint64(0))
