"""This module samples the text to measure. It uses content hashes, so order and sharding do not matter."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, filterfalse, groupby
from operator import itemgetter

import numpy as np

from wholeword.corpus.holdout import is_held_out
from wholeword.corpus.shards import Document, Shard
from wholeword.evaluation.report import MeasuredOn
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.spans import ranges
from wholeword.native.kernels import HASH_FACTOR, U64, Mask
from wholeword.privacy.exclusions import Exclusions
from wholeword.privacy.screen import Screen

MEASURED_BYTES = 16 << 20
TRAINING_TEXT_BYTES = 4 << 20
"""Figures on training text are too optimistic anyway, so less time is spent on them."""
PARALLEL_BYTES = 3 << 20
MINING_BYTES = 6 << 20
MISSED_LANGUAGE_BYTES = 128 << 10

_PASSAGE_BYTES = 1024


@dataclass
class DocumentSample:
    name: str
    text: Text
    languages: list[str]
    hashes: U64
    is_partial: bool
    measured_on: MeasuredOn
    is_trained_on: Mask
    """This marks the documents that are known to be in the training text."""
    trained_tokenizers: Sequence[int] = ()


@dataclass(frozen=True)
class PassageSample:
    """This holds passages from all over a corpus, joined by document or by group.

    The report quotes only from this sample, so it lacks what training had to leave out.
    """

    text: Text
    scale: float
    """This is the size of the corpus divided by the size of the sample."""
    min_documents: int = 1
    exclusions: Exclusions = field(default_factory=lambda: Exclusions([]))

    def quotable(self, words: Sequence[str]) -> list[str]:
        """Keep the words of the sample that the report may show as examples."""
        if self.min_documents > 1:
            starts, ends, _ = self.text.words.found
            documents = self.text.count_spans(starts, ends)[2]
            common = set(compress(self.text.words.spellings, documents >= self.min_documents))
            words = [word for word in words if word in common]
        return list(filterfalse(self.exclusions.bars, words) if self.exclusions else words)


class DocumentSampler:
    """This keeps the documents with the lowest hashes that fit in a budget of bytes."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._highest_first: list[tuple[int, bytes, str]] = []
        self._bytes = 0
        self._ceiling: int | None = None
        self._offered = 0

    def add(self, shard: Shard, wanted: Mask) -> None:
        self._offered += int(np.diff(shard.offsets)[wanted].sum())
        if self._ceiling is not None:
            wanted = wanted & (shard.hashes < np.uint64(self._ceiling))
        for index in np.flatnonzero(wanted).tolist():
            start = int(shard.offsets[index])
            text = shard.text[start : min(int(shard.offsets[index + 1]), start + self._budget)]
            heapq.heappush(self._highest_first, (-int(shard.hashes[index]), text, shard.languages[index]))
            self._bytes += self._capped_size(text)
        while self._bytes > self._budget:
            negated_hash, text, _ = heapq.heappop(self._highest_first)
            self._ceiling = -negated_hash
            self._bytes -= self._capped_size(text)

    def sample(self, name: str, measured_on: MeasuredOn) -> DocumentSample:
        chosen = sorted(self._highest_first, reverse=True)
        is_partial = self._offered > self._budget
        texts = [text[: self._capped_size(text)] if is_partial else text for _, text, _ in chosen]
        languages = [language for _, _, language in chosen]
        joined = Text([text.decode(errors="ignore") for text in texts], languages)
        hashes = np.array([-negated_hash for negated_hash, _, _ in chosen], np.uint64)
        is_trained_on = np.full(len(chosen), measured_on == "training_text")
        return DocumentSample(name, joined, languages, hashes, is_partial, measured_on, is_trained_on)

    def _capped_size(self, text: bytes) -> int:
        # When not everything fits, no one document may crowd out the rest.
        return min(len(text), self._budget // 8)


class PassageSampler:
    """This keeps about `MINING_BYTES` of a corpus, in passages that start and end at spaces if possible."""

    def __init__(self, total: int) -> None:
        self._total, self._share = total, min(1.0, MINING_BYTES / max(total, 1))
        self._documents: list[tuple[int, str, bytes]] = []
        self._is_grouped = False

    def add(self, shard: Shard) -> Shard:
        """Take passages from a shard, and return the shard so that the same pass can go on using it."""
        counts = -(-np.diff(shard.offsets) // _PASSAGE_BYTES)
        document = np.repeat(np.arange(len(shard)), counts)
        position = ranges(np.zeros_like(counts), counts)
        draw = shard.hashes[document] + position.astype(np.uint64) * HASH_FACTOR
        chosen = (draw * HASH_FACTOR) / 2.0**64 <= self._share
        parts: dict[int, list[bytes]] = {}
        for index, at in zip(document[chosen].tolist(), position[chosen].tolist(), strict=True):
            first, last = shard.offsets[index : index + 2].tolist()
            start, end = (_passage_edge(shard.text, first, last, edge) for edge in (at, at + 1))
            parts.setdefault(index, []).append(shard.text[start:end])
        separator = b"" if self._share == 1 else b"\n"
        keys, self._is_grouped = shard.holdout_keys, shard.groups is not None
        self._documents += [
            (int(keys[index]), shard.languages[index], separator.join(part)) for index, part in parts.items()
        ]
        return shard

    def sample(self, screen: Screen | None = None, min_documents: int = 1) -> PassageSample:
        ordered, screen = sorted(self._documents), screen or Screen()
        scale = self._total / max(sum(len(text) for *_, text in ordered), 1)
        if self._is_grouped:
            # A group stays one document, in the language of its longest passage.
            groups = (list(own) for _, own in groupby(ordered, itemgetter(0)))
            ordered = [
                (*max(own, key=lambda it: len(it[2]))[:2], b"\n".join(text for *_, text in own))
                for own in groups
            ]
        texts = [text.decode(errors="ignore") for *_, text in ordered]
        if screen.is_active:
            texts = [document.text for document in screen.shard(Shard.of(map(Document, texts)))]
        joined = Text(texts, [language for _, language, _ in ordered])
        return PassageSample(joined, max(scale, 1.0), min_documents, screen.exclusions)


def sample_documents(
    name: str, shards: Iterable[Shard], threshold: int | None = None, others: Sequence[DocumentSample] = ()
) -> DocumentSample:
    """Sample a corpus. With a threshold, take held-out documents, or training text if none is held out.

    The same pass marks the documents of `others` that are in this corpus's training text.
    """
    wanted, training = DocumentSampler(MEASURED_BYTES), DocumentSampler(TRAINING_TEXT_BYTES)
    any_wanted = threshold is None
    for shard in shards:
        held_out = np.ones(len(shard), bool) if threshold is None else is_held_out(shard, threshold)
        any_wanted |= bool(held_out.any())
        if any_wanted:
            wanted.add(shard, held_out)
        else:
            training.add(shard, ~held_out)
        for other in others:
            other.is_trained_on |= np.isin(other.hashes, shard.hashes[~held_out])
    if not any_wanted:
        return training.sample(name, "training_text")
    return wanted.sample(name, "corpus" if threshold is None else "held_out")


def sample_languages(shards: Iterable[Shard], languages: Sequence[str]) -> tuple[list[str], Text]:
    """Take a little text in each of the given languages. Return each document's language, and the text."""
    samplers = {language: DocumentSampler(MISSED_LANGUAGE_BYTES) for language in languages}
    for shard in shards:
        labels = np.array(shard.languages)
        for language, sampler in samplers.items():
            sampler.add(shard, labels == language)
    samples = [sampler.sample(code, "corpus") for code, sampler in samplers.items()]
    codes = [language for sample in samples for language in sample.languages]
    return codes, Text([document for sample in samples for document in sample.text.documents], codes)


def _passage_edge(text: bytes, first: int, last: int, passage: int) -> int:
    at = min(first + passage * _PASSAGE_BYTES, last)
    space = text.find(b" ", at, min(at + _PASSAGE_BYTES // 8, last)) if passage else -1
    return at if space < 0 else space
