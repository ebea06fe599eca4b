"""This module counts the documents that hold each entry's text. In a grouped corpus it counts the groups."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wholeword.corpus.counting.normalizing import prepare_text
from wholeword.corpus.counting.pre_tokenizer import padded
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.holdout import is_held_out
from wholeword.corpus.shards import Shard
from wholeword.evaluation.text.spans import offsets_of
from wholeword.native.kernels import HASH_FACTOR, I32, I64, U8, U64, Mask, kernel, load_eight_bytes, step
from wholeword.spec import ResolvedSpec

MOST_COUNTED = 100
"""A phrase is no longer looked for once it was found in more documents than this."""
_OPENING_SHIFT = np.uint64(45)


class _Openings(NamedTuple):
    """This rules out most places in a text at one glance, before the trie is walked."""

    is_known: Mask
    """This marks the hash of each phrase's first eight bytes."""
    short_mask: np.uint64
    """Of a shorter phrase, only these bytes are hashed."""


def document_upper_bounds(texts: Sequence[bytes], counts: WordCounts) -> list[int]:
    """Bound each text's document count, by adding up those of all the words that contain it."""
    prefixes, slots = _build_trie(texts)
    bounds: list[int] = _sum_documents(prefixes, counts.text, counts.offsets, counts.documents)[
        slots
    ].tolist()
    return bounds


def count_rare_phrases(
    phrases: Iterable[bytes], shards: Iterable[tuple[Shard, int]], spec: ResolvedSpec
) -> dict[bytes, int]:
    """Count in the text itself, since a rare name is often two common words. Common phrases are left out.

    `shards` come with their holdout thresholds.
    """
    holders: dict[bytes, set[int]] = {phrase: set() for phrase in phrases}
    for shard, threshold in shards if holders else ():
        text, segments = prepare_text(
            shard, (), spec.normalization, spec.lowercase, case_rules=spec.case_rules
        )
        prefixes, slots = _build_trie(list(holders))
        indexes = np.full(len(prefixes), -1, np.int64)
        indexes[slots] = np.arange(len(slots))
        pairs = _find_holders(
            prefixes, indexes, _openings(holders), padded(text), np.append(0, segments[:, 1])
        )
        # A mask cuts its document into segments.
        pairs[:, 1] = segments[pairs[:, 1], 2]
        pairs = pairs[~is_held_out(shard, threshold)[pairs[:, 1]]]
        keys, sets = shard.hashes if shard.groups is None else shard.groups, list(holders.values())
        by_phrase = keys[pairs[np.argsort(pairs[:, 0]), 1]].tolist()
        edges = offsets_of(np.bincount(pairs[:, 0], minlength=len(sets))).tolist()
        for found, (start, end) in zip(sets, pairwise(edges), strict=True):
            found.update(by_phrase[start:end])
        holders = {phrase: found for phrase, found in holders.items() if len(found) <= MOST_COUNTED}
        if not holders:
            break
    return {phrase: len(found) for phrase, found in holders.items()}


def _openings(phrases: Collection[bytes]) -> _Openings:
    short = min(8, *map(len, phrases))
    windows = [int.from_bytes(phrase[: 8 if len(phrase) >= 8 else short], "little") for phrase in phrases]
    is_known = np.zeros(1 << 64 - int(_OPENING_SHIFT), np.bool_)
    is_known[np.array(windows, np.uint64) * HASH_FACTOR >> _OPENING_SHIFT] = True
    return _Openings(is_known, np.uint64((1 << 8 * short) - 1))


def _build_trie(texts: Sequence[bytes]) -> tuple[U64, I64]:
    """Return a trie of the texts, kept as a table of their prefixes' hashes, and each text's slot in it.

    Two prefixes with one hash would only raise a count, and the counts are upper bounds.
    """
    text, offsets = np.frombuffer(b"".join(texts), np.uint8), offsets_of(list(map(len, texts)))
    prefixes = np.zeros(1 << (2 * len(text) + 4096).bit_length(), np.uint64)
    return prefixes, _insert_texts(text, offsets, prefixes)


@step
def _extend(prefixes: U64, value: np.uint64, byte: int) -> tuple[np.uint64, int]:
    """Return the hash of a prefix that is one byte longer, and the slot that holds it or would hold it."""
    value = (value + np.uint64(byte) + np.uint64(1)) * HASH_FACTOR
    value = value ^ value >> np.uint64(29) | np.uint64(1)
    slot = np.int64(value >> np.uint64(32)) & (len(prefixes) - 1)
    while prefixes[slot] and prefixes[slot] != value:
        slot = (slot + 1) & (len(prefixes) - 1)
    return value, int(slot)


@kernel
def _insert_texts(text: U8, offsets: I64, prefixes: U64) -> I64:
    slots = np.zeros(len(offsets) - 1, np.int64)
    for index in range(len(slots)):
        value = np.uint64(0)
        for at in range(offsets[index], offsets[index + 1]):
            value, slots[index] = _extend(prefixes, value, text[at])
            prefixes[slots[index]] = value
    return slots


@step
def _walk(
    prefixes: U64, text: U8, start: int, end: int, item: int, last_item: I32, slots: I64, size: int
) -> int:
    """Walk the trie from `start`. Add the slots that are new to the item to `slots`, and return its size."""
    value = np.uint64(0)
    for at in range(start, end):
        value, slot = _extend(prefixes, value, text[at])
        if not prefixes[slot]:
            break
        if last_item[slot] != item:
            slots[size], last_item[slot] = slot, item
            size += 1
    return size


@kernel
def _sum_documents(prefixes: U64, words: U8, offsets: I64, documents: I64) -> I64:
    """Return, for each slot, the sum of the documents of the words that hold its prefix."""
    sums, last_word = np.zeros(len(prefixes), np.int64), np.full(len(prefixes), -1, np.int32)
    slots = np.empty(len(prefixes), np.int64)
    for word in range(len(documents)):
        met = 0
        for start in range(offsets[word], offsets[word + 1]):
            met = _walk(prefixes, words, start, offsets[word + 1], word, last_word, slots, met)
        for at in range(met):
            sums[slots[at]] += documents[word]
    return sums


@kernel
def _find_holders(prefixes: U64, indexes: I64, openings: _Openings, text: U8, offsets: I64) -> I64:
    """Return a row for each phrase and each document that holds it. `indexes` maps a slot to its phrase."""
    is_known, short_mask = openings
    pairs, size = np.empty((len(prefixes), 2), np.int64), 0
    slots, last_document = np.empty(len(prefixes), np.int64), np.full(len(prefixes), -1, np.int32)
    for document in range(len(offsets) - 1):
        met, end = 0, offsets[document + 1]
        for start in range(offsets[document], end):
            window = load_eight_bytes(text, start)
            long, short = window * HASH_FACTOR, (window & short_mask) * HASH_FACTOR
            if is_known[long >> _OPENING_SHIFT] | is_known[short >> _OPENING_SHIFT]:
                met = _walk(prefixes, text, start, end, document, last_document, slots, met)
        if size + met > len(pairs):
            pairs = np.concatenate((pairs, pairs))
        for at in range(met):
            if indexes[slots[at]] >= 0:
                pairs[size, 0], pairs[size, 1] = indexes[slots[at]], document
                size += 1
    return pairs[:size]
