"""Choosing the text to measure. Content hashes decide, so files, order and shards make no difference."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from wholeword.corpus.holdout import is_held_out
from wholeword.corpus.shards import Document, Shard
from wholeword.evaluation.report import MeasuredOn
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.spans import ranges
from wholeword.native.kernels import U64, Mask

MEASURED_BYTES = 16 << 20
TRAINING_TEXT_BYTES = 4 << 20
"""Figures on training text flatter the tokenizer anyway, so they get less time."""
PARALLEL_BYTES = 3 << 20
SURVEY_BYTES = 6 << 20
MISSED_LANGUAGE_BYTES = 128 << 10

_PASSAGE_BYTES = 1024
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Sample:
    documents: list[str]
    languages: list[str]
    hashes: U64
    is_partial: bool


@dataclass(frozen=True)
class Survey:
    """Passages from all over a corpus, a document's together, in which to look for terms."""

    text: Text
    scale: float
    """The corpus's size over the survey's."""


class DocumentChooser:
    """Keeps the documents with the lowest hashes that fit in a budget."""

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
            self._bytes += self._share_of(text)
        while self._bytes > self._budget:
            negated_hash, text, _ = heapq.heappop(self._highest_first)
            self._ceiling = -negated_hash
            self._bytes -= self._share_of(text)

    def sample(self) -> Sample:
        chosen = sorted(self._highest_first, reverse=True)
        is_partial = self._offered > self._budget
        texts = [text[: self._share_of(text)] if is_partial else text for _, text, _ in chosen]
        return Sample(
            [text.decode(errors="ignore") for text in texts],
            [language for _, _, language in chosen],
            np.array([-negated_hash for negated_hash, _, _ in chosen], np.uint64),
            is_partial,
        )

    def _share_of(self, text: bytes) -> int:
        # When not everything fits, no one document may crowd out the rest.
        return min(len(text), self._budget // 8)


class PassageChooser:
    """Keeps about `budget` bytes of a corpus, in passages that start and end at spaces where they can."""

    def __init__(self, total: int, budget: int) -> None:
        self._total, self._share = total, min(1.0, budget / max(total, 1))
        self._documents: list[tuple[int, bytes]] = []

    def add(self, shard: Shard) -> None:
        counts = -(-np.diff(shard.offsets) // _PASSAGE_BYTES)
        document = np.repeat(np.arange(len(shard)), counts)
        place = ranges(np.zeros_like(counts), counts)
        draw = shard.hashes[document] + place.astype(np.uint64) * _ODD
        chosen = (draw * _ODD) / 2.0**64 <= self._share
        parts: dict[int, list[bytes]] = {}
        for index, at in zip(document[chosen].tolist(), place[chosen].tolist(), strict=True):
            first, last = shard.offsets[index : index + 2].tolist()
            start, end = (_passage_edge(shard.text, first, last, edge) for edge in (at, at + 1))
            parts.setdefault(index, []).append(shard.text[start:end])
        separator = b"" if self._share == 1 else b"\n"
        self._documents += [(int(shard.hashes[index]), separator.join(part)) for index, part in parts.items()]

    def survey(self) -> Survey:
        texts = [text for _, text in sorted(self._documents)]
        scale = self._total / max(sum(map(len, texts)), 1)
        return Survey(Text([text.decode(errors="ignore") for text in texts]), max(scale, 1.0))


@dataclass(frozen=True)
class Chosen:
    """What one pass over a corpus yields."""

    sample: Sample
    measured_on: MeasuredOn
    trained_on: list[Mask]
    """For each of the samples that the pass was given, its documents that are in the training text."""


def choose_documents(
    shards: Iterable[Shard], threshold: int | None = None, others: Sequence[Sample] = ()
) -> Chosen:
    """With a threshold, the held-out documents, or some of the training text when there are none."""
    wanted, training = DocumentChooser(MEASURED_BYTES), DocumentChooser(TRAINING_TEXT_BYTES)
    trained_on = [np.zeros(len(other.hashes), bool) for other in others]
    any_wanted = threshold is None
    for shard in shards:
        held_out = np.ones(len(shard), bool) if threshold is None else is_held_out(shard, threshold)
        any_wanted |= bool(held_out.any())
        if any_wanted:
            wanted.add(shard, held_out)
        else:
            training.add(shard, ~held_out)
        for other, known in zip(others, trained_on, strict=True):
            known |= np.isin(other.hashes, shard.hashes[~held_out])
    if not any_wanted:
        return Chosen(training.sample(), "training_text", trained_on)
    return Chosen(wanted.sample(), "corpus" if threshold is None else "held_out", trained_on)


def choose_by_language(shards: Iterable[Shard], languages: Sequence[str]) -> list[Document]:
    """A little text in each of some languages."""
    choosers = {language: DocumentChooser(MISSED_LANGUAGE_BYTES) for language in languages}
    for shard in shards:
        spoken = np.array(shard.languages)
        for language, chooser in choosers.items():
            chooser.add(shard, spoken == language)
    return [Document(text, code) for code, chooser in choosers.items() for text in chooser.sample().documents]


def _passage_edge(text: bytes, first: int, last: int, passage: int) -> int:
    at = min(first + passage * _PASSAGE_BYTES, last)
    space = text.find(b" ", at, min(at + _PASSAGE_BYTES // 8, last)) if passage else -1
    return at if space < 0 else space
