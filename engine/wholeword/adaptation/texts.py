"""This module cuts corpora into passages, and keeps the measured text apart from the training text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from random import Random

import numpy as np

from wholeword.adaptation.checks.figures import MeasuredOn
from wholeword.corpus.corpus import Corpus
from wholeword.corpus.holdout import held_out_documents, holdout_threshold, is_held_out
from wholeword.errors import SpecError

TRAINING_BYTES = 100_000_000
SAMPLED_BYTES = 4_000_000
HELD_OUT_SHARE = 0.05
FEWEST_DOCUMENTS = 5
"""From fewer documents than this, none is held out."""

# The cuts go by characters and not by tokens, so that a model has the same context under either tokenizer.
_PASSAGE = re.compile(r".{1,1000}(?=\s|\Z)|.{1,1000}", re.DOTALL)


@dataclass(frozen=True)
class Passages:
    """The passages for training are in random order."""

    training: list[str] = field(default_factory=list)
    measured: list[str] = field(default_factory=list)
    general: list[str] = field(default_factory=list)
    measured_on: MeasuredOn | None = None
    warnings: list[str] = field(default_factory=list)


def split_texts(
    train_on: Corpus | None, corpus: Corpus | None, general: Corpus | None, seed: int
) -> Passages:
    given = [each for each in (train_on, corpus, general) if each]
    warnings = [warning for each in given for warning in each.summary.warnings]
    measured, other = (first_passages(_documents(each)) for each in (corpus, general))
    if train_on is None:
        return Passages([], measured, other, "corpus" if corpus else None, warnings)

    count, threshold = train_on.summary.documents, 0
    if corpus is None and count >= FEWEST_DOCUMENTS:
        threshold = holdout_threshold(train_on, max(HELD_OUT_SHARE, 1 / count))
        measured = first_passages(document.text for document in held_out_documents(train_on, threshold))
    training, shared = _sample_training(train_on, given[1:], threshold, Random(seed))
    if not training:
        raise SpecError(
            "Every document of `train_on` is also in the text to measure on, so none is left to learn from.",
            "Give `corpus` and `general` other text, or leave them out to measure on held-out documents.",
        )
    if shared:
        warnings.append(
            f"{shared:,} of the documents in `train_on` are also measured on, so fitting left them out."
        )
    if measured:
        return Passages(training, measured, other, "corpus" if corpus else "held_out", warnings)
    return Passages(training, first_passages(_documents(train_on)), other, "training_text", warnings)


def first_passages(texts: Iterable[str]) -> list[str]:
    """Return the passages of the first few megabytes."""
    return _take((match[0] for text in texts for match in _PASSAGE.finditer(text)), SAMPLED_BYTES)


def _documents(corpus: Corpus | None) -> Iterator[str]:
    return (document.text for shard in (corpus.shards() if corpus else ()) for document in shard)


def _sample_training(
    corpus: Corpus, measured: list[Corpus], threshold: int, rng: Random
) -> tuple[list[str], int]:
    """Give each passage the same chance. Return those chosen, and how many documents `measured` has too."""
    hashes = [shard.hashes for each in measured for shard in each.shards()]
    excluded = np.sort(np.concatenate(hashes)) if hashes else None
    chance, passages, shared = TRAINING_BYTES / max(corpus.summary.bytes, 1), list[str](), 0
    for shard in corpus.shards():
        is_shared = np.zeros(len(shard), np.bool_)
        if excluded is not None:
            is_shared = excluded.take(excluded.searchsorted(shard.hashes), mode="clip") == shard.hashes
        shared += int(is_shared.sum())
        for index in np.flatnonzero(~is_shared & ~is_held_out(shard, threshold)).tolist():
            found = _PASSAGE.findall(shard.document(index).text)
            passages += (passage for passage in found if not passage.isspace() and rng.random() < chance)
    rng.shuffle(passages)
    return _take(passages, TRAINING_BYTES), shared


def _take(passages: Iterable[str], size: int) -> list[str]:
    taken = []
    for passage in passages:
        if (size := size - len(passage.encode())) < 0:
            break
        taken.append(passage)
    return taken
