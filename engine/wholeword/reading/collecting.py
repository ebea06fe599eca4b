"""This module collects documents into shards. It finds their languages, duplicates, digest and samples."""

import hashlib
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import IO

import numpy as np
import orjson
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from wholeword.corpus.languages import UNKNOWN_LANGUAGE, detect_language
from wholeword.corpus.shards import SHARD_BYTES, Shard
from wholeword.corpus.summary import CorpusSummary, FileSummary, LanguageSize, Sample
from wholeword.reading.duplicates import Keys, KeySet
from wholeword.reading.files import Batch, Text
from wholeword.reading.options import ReadOptions

SHARD_DOCUMENTS = 1 << 16

_SAMPLES = 5
_SAMPLE_CHARACTERS = 300
# In a parallel corpus an id has, on average, at least this many languages.
_LANGUAGES_PER_ID = 1.5
_SIZE = struct.Struct("<Q")


@dataclass
class _Documents:
    """The lists are columns of equal length. Without `group_field`, `groups` is empty."""

    texts: list[Text] = field(default_factory=list)
    hashes: list[int] = field(default_factory=list)
    languages: list[str] = field(default_factory=list)
    record_ids: list[str | None] = field(default_factory=list)
    groups: list[int] = field(default_factory=list)

    def extend(self, other: "_Documents", start: int, end: int) -> None:
        self.texts += other.texts[start:end]
        self.hashes += other.hashes[start:end]
        self.languages += other.languages[start:end]
        self.record_ids += other.record_ids[start:end]
        self.groups += other.groups[start:end]

    def where(self, mask: NDArray[np.bool_]) -> "_Documents":
        if mask.all():
            return self
        keep = mask.tolist()
        return _Documents(
            list(compress(self.texts, keep)),
            list(compress(self.hashes, keep)),
            list(compress(self.languages, keep)),
            list(compress(self.record_ids, keep)),
            list(compress(self.groups, keep)),
        )

    def sizes(self) -> NDArray[np.int64]:
        return np.fromiter(map(len, self.texts), np.int64, len(self.texts))

    def to_shard(self) -> Shard:
        return Shard(
            text=b"".join(self.texts),
            offsets=np.concatenate([[0], self.sizes().cumsum()]),
            hashes=np.array(self.hashes, np.uint64),
            languages=self.languages,
            record_ids=self.record_ids if any(self.record_ids) else None,
            groups=np.array(self.groups, np.uint64) if self.groups else None,
        )

    @classmethod
    def of(cls, shard: Shard) -> "_Documents":
        texts: list[Text] = [
            shard.text[shard.offsets[at] : shard.offsets[at + 1]] for at in range(len(shard))
        ]
        groups = [] if shard.groups is None else shard.groups.tolist()
        return cls(texts, shard.hashes.tolist(), list(shard.languages), list(shard.record_ids or ()), groups)


class Collector:
    """The collector fills shards. Their boundaries depend on the documents alone, not on their batches."""

    def __init__(self, options: ReadOptions, store: Callable[[int, Shard], None], scratch: IO[bytes]) -> None:
        self._options = options
        self._writer = _ShardWriter(store)
        self._seen = KeySet()
        self._passages_of_file: list[Keys] = []
        self._parallel = _ParallelDuplicates(scratch)
        self._detected = self._duplicates = self._normalized = 0

    def add(self, batch: Batch, file: FileSummary) -> None:
        self._normalized += batch.normalized
        if not batch.texts:
            return
        languages, detected = self._languages(batch)
        hashes = list(map(xxh3_64_intdigest, batch.texts))
        documents = _Documents(
            list(batch.texts), hashes, languages, list(batch.record_ids or [None] * len(hashes))
        )
        if batch.groups:
            labelled = zip(batch.groups, hashes, strict=True)
            documents.groups = [xxh3_64_intdigest(it.encode()) if it else own for it, own in labelled]
        is_new = self._find_new(documents, batch.passages)
        if batch.record_ids:
            self._parallel.add(documents, is_new, file)

        self._detected += int(np.count_nonzero(detected & is_new))
        self._keep(documents.where(is_new), file)
        dropped = int(np.count_nonzero(~is_new))
        file.duplicates += dropped
        self._duplicates += dropped

    def end_file(self) -> None:
        if self._passages_of_file:
            self._seen.add(np.concatenate(self._passages_of_file))
            self._passages_of_file = []

    def finish(self) -> CorpusSummary:
        if self._parallel.are_parallel:
            for documents, file in self._parallel.set_aside():
                self._keep(documents, file)
                file.duplicates -= len(documents.texts)
                self._duplicates -= len(documents.texts)
        counts = {"detected": self._detected, "duplicates": self._duplicates, "folded": self._normalized}
        return self._writer.finish().model_copy(update={**counts, "parallel": self._parallel.are_parallel})

    def _keep(self, documents: _Documents, file: FileSummary) -> None:
        file.documents += len(documents.texts)
        file.bytes += self._writer.add(documents)

    def _languages(self, batch: Batch) -> tuple[list[str], NDArray[np.bool_]]:
        """Return each document's language, and whether it was detected."""
        given = batch.languages or [None] * len(batch.texts)
        if self._options.language or not self._options.detect_languages:
            fallback = self._options.language or UNKNOWN_LANGUAGE
            return [language or fallback for language in given], np.zeros(len(given), np.bool_)
        languages = [each or detect_language(text) for each, text in zip(given, batch.texts, strict=True)]
        detected = [
            not each and found != UNKNOWN_LANGUAGE for each, found in zip(given, languages, strict=True)
        ]
        return languages, np.array(detected)

    def _find_new(self, documents: _Documents, are_passages: bool) -> NDArray[np.bool_]:
        if not self._options.deduplicate:
            return np.ones(len(documents.texts), np.bool_)
        keys = np.array(documents.hashes, np.uint64) ^ _label_keys(documents.languages)
        if not are_passages:
            return self._seen.add(keys)
        self._passages_of_file.append(keys)
        return ~self._seen.holds(keys)


class _ParallelDuplicates:
    """This keeps the duplicates of a parallel corpus, where two rows may share their text and both count.

    Ordinary corpora have ids and languages too, and only the last file may show which kind this is. So copies
    under a new id wait in a scratch file, and are kept if ids turn out to recur across languages.
    """

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._ids = KeySet()
        self._ids_with_language = KeySet()
        self._files: list[FileSummary] = []

    @property
    def are_parallel(self) -> bool:
        return len(self._ids_with_language) >= _LANGUAGES_PER_ID * len(self._ids) > 0

    def add(self, documents: _Documents, is_new: NDArray[np.bool_], file: FileSummary) -> None:
        has_id = np.array([each is not None for each in documents.record_ids])
        documents, is_new = documents.where(has_id), is_new[has_id]
        ids = _label_keys(documents.record_ids)
        self._ids.add(ids)
        waiting = self._ids_with_language.add(ids * np.uint64(3) + _label_keys(documents.languages)) & ~is_new
        if waiting.any():
            stored = documents.where(waiting).to_shard().to_bytes()
            self._scratch.write(_SIZE.pack(len(stored)) + stored)
            self._files.append(file)

    def set_aside(self) -> Iterable[tuple[_Documents, FileSummary]]:
        self._scratch.seek(0)
        for file in self._files:
            (size,) = _SIZE.unpack(self._scratch.read(_SIZE.size))
            yield _Documents.of(Shard.from_bytes(self._scratch.read(size))), file


class _ShardWriter:
    def __init__(self, store: Callable[[int, Shard], None]) -> None:
        self._store = store
        self._open = _Documents()
        self._open_bytes = self._shards = 0
        self._digest = hashlib.sha256()
        self._documents: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._groups = KeySet()
        self._samples: list[tuple[int, str, str]] = []

    def add(self, documents: _Documents) -> int:
        """Add the documents, and return their size in bytes."""
        ends = documents.sizes().cumsum()
        start = written = 0
        while start < len(ends):
            filling = int(ends.searchsorted(written + SHARD_BYTES - self._open_bytes)) + 1
            end = min(filling, len(ends), start + SHARD_DOCUMENTS - len(self._open.texts))
            self._open.extend(documents, start, end)
            self._open_bytes += int(ends[end - 1]) - written
            start, written = end, int(ends[end - 1])
            if self._open_bytes >= SHARD_BYTES or len(self._open.texts) >= SHARD_DOCUMENTS:
                self._close_shard()
        return written

    def finish(self) -> CorpusSummary:
        if self._open.texts:
            self._close_shard()
        return CorpusSummary(
            documents=self._documents.total(),
            bytes=self._bytes.total(),
            groups=len(self._groups) or None,
            shards=self._shards,
            digest=self._digest.hexdigest(),
            languages={
                language: LanguageSize(documents=self._documents[language], bytes=size)
                for language, size in self._bytes.most_common()
            },
            samples=[Sample(text=text, language=language) for _, text, language in self._samples],
        )

    def _close_shard(self) -> None:
        shard = self._open.to_shard()
        self._open, self._open_bytes = _Documents(), 0
        self._digest.update(shard.hashes.astype("<u8").tobytes() + shard.offsets.astype("<i8").tobytes())
        self._digest.update(orjson.dumps([shard.languages, shard.record_ids]))
        self._documents.update(shard.languages)
        if shard.groups is not None:
            self._groups.add(shard.groups)
        for language, size in zip(shard.languages, np.diff(shard.offsets).tolist(), strict=True):
            self._bytes[language] += size
        # The lowest hashes are a fair draw from the whole corpus, and the same in any order.
        drawn = {_sample(shard, int(index)) for index in np.argsort(shard.hashes)[:_SAMPLES]}
        self._samples = sorted(drawn.union(self._samples))[:_SAMPLES]
        self._store(self._shards, shard)
        self._shards += 1


def _sample(shard: Shard, index: int) -> tuple[int, str, str]:
    start, end = shard.offsets[index : index + 2].tolist()
    text = shard.text[start : min(end, start + 8 * _SAMPLE_CHARACTERS)].decode("utf-8", "ignore")
    # PostgreSQL cannot store NUL in JSON.
    shown = text.strip()[:_SAMPLE_CHARACTERS].replace("\0", "\ufffd")
    return int(shard.hashes[index]), shown, shard.languages[index]


def _label_keys(labels: Sequence[str | None]) -> Keys:
    keys = {label: xxh3_64_intdigest((label or "").encode()) for label in set(labels)}
    return np.fromiter(map(keys.__getitem__, labels), np.uint64, len(labels))
