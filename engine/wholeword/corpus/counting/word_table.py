"""A hash table from words to their counts, in flat arrays.

A slot is four uint64 values. Two hold the key, and one the occurrences. The last holds the number of
documents in its low half, and the last document seen in its high half. A word of up to 15 bytes is its
own key, with its length in the last byte, so counting it touches one cache line. A longer word's key
is its hash and its offset in `arena`, where its bytes are compared, so a collision never changes a count.
"""

import numpy as np

from wholeword.corpus.characters import character_classes
from wholeword.corpus.counting.pre_tokenizer import PADDING, SPAN, padded, pre_tokenize, read_only
from wholeword.native.arrays import mapped_zeros
from wholeword.native.kernels import (
    HASH_FACTOR,
    I64,
    U8,
    U64,
    Records,
    kernel,
    leading_zeros,
    load_eight_bytes,
    prefetch,
    routine,
    step,
    store_eight_bytes,
)

_HEAD, _TAIL, _OCCURRENCES, _DOCUMENTS, _SLOT = range(5)
_WORDS, _ARENA_BYTES, _LAST_DOCUMENT = range(3)
_KEY = np.dtype([("head", "u8"), ("tail", "u8"), ("home", "u8")])
_INLINE_BYTES = 15
_BATCH = 256
_LOOKAHEAD = 16
_WORDS_PER_ELEMENT = 0.625 / _SLOT
_LONG = np.uint64(0xFF << 56)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_HEAD_MASKS = np.array([(1 << 8 * min(length, 8)) - 1 for length in range(_INLINE_BYTES + 1)], np.uint64)
_TAIL_MASKS = np.array([(1 << 8 * max(length - 8, 0)) - 1 for length in range(_INLINE_BYTES + 1)], np.uint64)
_SECOND_FACTOR = np.uint64(0xD6E8FEB86659FD93)


def arena_bytes(lengths: I64) -> I64:
    """Return the bytes that words of these lengths take in a table's arena."""
    return np.where(lengths > _INLINE_BYTES, lengths + 8, 0)


class WordTable:
    """Only one thread may use a table at a time."""

    def __init__(self) -> None:
        self._slots = np.zeros(4 * _BATCH * _SLOT, np.uint64)
        self._arena = np.empty(PADDING, np.uint8)
        self._used = np.zeros(3, np.int64)

    def __len__(self) -> int:
        return int(self._used[_WORDS])

    @property
    def arena_bytes(self) -> int:
        return int(self._used[_ARENA_BYTES])

    def count(self, text: bytes, segments: I64, pattern: int) -> None:
        """Count the words in rows of start, end and document. A document's rows must be adjacent."""
        self._reserve(_BATCH, int((segments[:, 1] - segments[:, 0]).sum()))
        numbered = segments.copy()
        is_new_document = np.diff(segments[:, 2], prepend=-1) != 0
        numbered[:, 2] = self._used[_LAST_DOCUMENT] + np.cumsum(is_new_document)
        self._used[_LAST_DOCUMENT] += is_new_document.sum()
        # For all but the last segments, the text that follows them serves as padding.
        inner = int(segments[:, 1].searchsorted(len(text) - PADDING, "right"))
        self._count_padded(np.frombuffer(text, np.uint8), numbered[:inner], pattern)
        if inner < len(segments):
            start = int(segments[inner, 0])
            numbered[inner:, :2] -= start
            self._count_padded(read_only(padded(memoryview(text)[start:])), numbered[inner:], pattern)

    def _count_padded(self, text: U8, remaining: I64, pattern: int) -> None:
        batch = np.empty(_BATCH, SPAN), np.empty(_BATCH, _KEY)
        while len(remaining):
            self._reserve(_BATCH, 0)
            done = _count(
                self._slots, self._arena, self._used, text, remaining, character_classes(), pattern, *batch
            )
            remaining = remaining[done:]

    def add(self, text: U8, spans: I64, occurrences: I64, documents: I64) -> None:
        """Add words that were counted elsewhere, at `spans` (n, 2) of the text."""
        self._reserve(len(spans), int((spans[:, 1] - spans[:, 0]).sum()))
        _add(self._slots, self._arena, self._used, text, spans, occurrences, documents)

    def absorb(self, other: "WordTable") -> None:
        """Add the counts of other documents. The other table cannot be used afterwards."""
        new_words = len(other)
        # Both have much the same words, so the table grows only for those that turn out to be new.
        if len(self) + new_words > len(self._slots) * _WORDS_PER_ELEMENT:
            new_words = _absorb(self._slots, self._arena, self._used, other._slots, other._arena, False)
        self._reserve(new_words, int(other._used[_ARENA_BYTES]))
        _absorb(self._slots, self._arena, self._used, other._slots, other._arena, True)

    def occurrences(self, text: U8, spans: I64) -> I64:
        """Return the occurrences of each of these words, or 0 for one that is not in the table."""
        occurrences = np.empty(len(spans), np.int64)
        _look_up(self._slots, self._arena, text, spans, np.empty(_BATCH, _KEY), occurrences)
        return occurrences

    def rows(self) -> tuple[U8, I64, I64, I64]:
        """Return text, offsets, occurrences and documents, ordered by the words' hashes and then bytes."""

        def read(slots: I64) -> tuple[U8, I64, I64, I64]:
            size = self._used[_ARENA_BYTES] + _INLINE_BYTES * len(slots) + PADDING
            text, offsets = np.empty(size, np.uint8), np.zeros(len(slots) + 1, np.int64)
            occurrences, documents = np.empty(len(slots), np.int64), np.empty(len(slots), np.int64)
            _read_rows(self._slots, self._arena, slots, text, offsets, occurrences, documents)
            text[offsets[-1] : offsets[-1] + PADDING] = 0
            return text[: offsets[-1] + PADDING], offsets, occurrences, documents

        slots, hashes = np.empty(self._used[_WORDS], np.int64), np.empty(self._used[_WORDS], np.uint64)
        _sort_slots(self._slots, slots, hashes)
        for shared in set(hashes[1:][hashes[1:] == hashes[:-1]]):
            tied = slots[hashes.searchsorted(shared) : hashes.searchsorted(shared, "right")]
            tied[:] = sorted(tied, key=lambda slot: read(np.array([slot]))[0].tobytes())
        return read(slots)

    def _reserve(self, words: int, text_bytes: int) -> None:
        size = len(self._slots)
        while self._used[_WORDS] + words > size * _WORDS_PER_ELEMENT:
            size *= 4 if size < 1 << 20 else 2
        if size > len(self._slots):
            larger = mapped_zeros(size, np.uint64)
            _move_slots(self._slots, larger)
            self._slots = larger
        # A long word has 16 bytes or more, and eight more are stored for its length.
        needed = self._used[_ARENA_BYTES] + text_bytes * 3 // 2 + PADDING
        if needed > len(self._arena):
            arena = np.empty(2 * needed, np.uint8)
            arena[: self._used[_ARENA_BYTES]] = self._arena[: self._used[_ARENA_BYTES]]
            self._arena = arena


@kernel
def _count(
    slots: U64,
    arena: U8,
    used: I64,
    text: U8,
    segments: I64,
    classes: U8,
    pattern: int,
    spans: Records,
    keys: Records,
) -> int:
    """Count until the table is full. Return the number of segments done, and advance the next one's start."""
    for index in range(len(segments)):
        at, end, seen_now = segments[index, 0], segments[index, 1], np.uint64(segments[index, 2] << 32)
        while at < end:
            if used[_WORDS] + _BATCH > len(slots) * _WORDS_PER_ELEMENT:
                segments[index, 0] = at
                return index
            found, at = pre_tokenize(text, at, end, classes, pattern, spans)
            _count_batch(slots, arena, used, text, spans, found, keys, seen_now)
    return len(segments)


@routine
def _count_batch(
    slots: U64, arena: U8, used: I64, text: U8, spans: Records, found: int, keys: Records, seen_now: np.uint64
) -> None:
    # Asking for all the slots first lets their cache misses overlap.
    for word in range(found):
        head, tail = _key(text, spans[word].start, spans[word].stop)
        key, home = keys[word], _home_slot(slots, head, tail)
        key.head, key.tail, key.home = head, tail, home
        prefetch(slots, home)
    for word in range(found):
        # Numba indexes faster with unsigned numbers, which cannot count from the end.
        head, tail, slot = keys[word].head, keys[word].tail, keys[word].home
        if (slots[slot] != head) | (slots[slot + np.uint64(_TAIL)] != tail):
            start, stop = spans[word].start, spans[word].stop
            found_slot = _find_or_insert(slots, arena, used, text, start, stop, head, tail)
            slot = np.uint64(_promote(slots, found_slot, int(np.int64(slot))))
        slots[slot + np.uint64(_OCCURRENCES)] += np.uint64(1)
        seen = slots[slot + np.uint64(_DOCUMENTS)]
        slots[slot + np.uint64(_DOCUMENTS)] = (seen & _LOW_HALF) + seen_now + np.uint64(seen < seen_now)


@step
def _promote(slots: U64, slot: int, home: int) -> int:
    """Swap a more frequent word into its home slot. The other is still found, as no slot between is empty."""
    if slots[slot + _OCCURRENCES] <= slots[home + _OCCURRENCES]:
        return slot
    for field in range(_SLOT):
        slots[slot + field], slots[home + field] = slots[home + field], slots[slot + field]
    return home


@kernel
def _add(slots: U64, arena: U8, used: I64, text: U8, spans: I64, occurrences: I64, documents: I64) -> None:
    for word in range(len(spans)):
        head, tail = _key(text, spans[word, 0], spans[word, 1])
        slot = _find_or_insert(slots, arena, used, text, spans[word, 0], spans[word, 1], head, tail)
        _add_counts(slots, slot, np.uint64(occurrences[word]), np.uint64(documents[word]))


@kernel
def _absorb(slots: U64, arena: U8, used: I64, others: U64, their_arena: U8, may_insert: bool) -> int:
    """Move words over, and empty their slots in `others`. Return how many are left there."""
    left = 0
    for theirs in range(0, len(others), _SLOT):
        head, tail = others[theirs], others[theirs + _TAIL]
        if not tail:
            continue
        start = stop = 0
        if tail >= _LONG:
            start, tail = _arena_offset(tail), _LONG
            stop = start + _length_at(their_arena, start)
        if may_insert:
            slot = _find_or_insert(slots, arena, used, their_arena, start, stop, head, tail)
        else:
            slot = _find(slots, arena, their_arena, start, stop, head, tail)
        if slots[slot + _TAIL]:
            _add_counts(slots, slot, others[theirs + _OCCURRENCES], others[theirs + _DOCUMENTS] & _LOW_HALF)
            others[theirs + _TAIL] = 0
        else:
            left += 1
    return left


@step
def _add_counts(slots: U64, slot: int, occurrences: np.uint64, documents: np.uint64) -> None:
    slots[slot + _OCCURRENCES] += occurrences
    slots[slot + _DOCUMENTS] = min((slots[slot + _DOCUMENTS] & _LOW_HALF) + documents, _LOW_HALF)


@kernel
def _look_up(slots: U64, arena: U8, text: U8, spans: I64, keys: Records, occurrences: I64) -> None:
    for first in range(0, len(spans), _BATCH):
        words = range(first, min(first + _BATCH, len(spans)))
        for word in words:
            key = keys[word - first]
            key.head, key.tail = _key(text, spans[word, 0], spans[word, 1])
            prefetch(slots, _home_slot(slots, key.head, key.tail))
        for word in words:
            key = keys[word - first]
            slot = _find(slots, arena, text, spans[word, 0], spans[word, 1], key.head, key.tail)
            occurrences[word] = slots[slot + _OCCURRENCES]


@step
def _key(text: U8, start: int, stop: int) -> tuple[np.uint64, np.uint64]:
    length = stop - start
    if length > _INLINE_BYTES:
        digest = np.uint64(length)
        for at in range(start, stop - 8, 8):
            digest = _mix(digest, load_eight_bytes(text, at))
        return _mix(digest, load_eight_bytes(text, stop - 8)), _LONG
    head = load_eight_bytes(text, start) & _HEAD_MASKS[np.uint64(length)]
    tail = load_eight_bytes(text, start + 8) & _TAIL_MASKS[np.uint64(length)]
    return head, tail | np.uint64(length) << np.uint64(56)


@step
def _mix(first: np.uint64, second: np.uint64) -> np.uint64:
    mixed = first * HASH_FACTOR + second
    return (mixed ^ mixed >> np.uint64(32)) * _SECOND_FACTOR


@step
def _home_slot(slots: U64, head: np.uint64, tail: np.uint64) -> int:
    """Return the first slot to probe. The hash's top bits choose it, so the table is nearly sorted."""
    shift = leading_zeros(len(slots) // _SLOT) + 1
    return int(np.int64(_mix(head, tail) >> np.uint64(shift))) * _SLOT


@step
def _find(slots: U64, arena: U8, text: U8, start: int, stop: int, head: np.uint64, tail: np.uint64) -> int:
    """Return the word's slot, or the empty one where it belongs."""
    slot = _home_slot(slots, head, tail)
    while slots[slot + _TAIL]:
        if (slots[slot] == head and min(slots[slot + _TAIL], _LONG) == tail) and (
            tail != _LONG or _is_stored(arena, _arena_offset(slots[slot + _TAIL]), text, start, stop)
        ):
            break
        slot = (slot + _SLOT) & (len(slots) - 1)
    return slot


@step
def _find_or_insert(
    slots: U64, arena: U8, used: I64, text: U8, start: int, stop: int, head: np.uint64, tail: np.uint64
) -> int:
    slot = _find(slots, arena, text, start, stop, head, tail)
    if slots[slot + _TAIL]:
        return slot
    if tail == _LONG:
        offset = used[_ARENA_BYTES] + 8
        store_eight_bytes(arena, offset - 8, np.uint64(stop - start))
        copy_bytes(text, start, stop - start, arena, offset)
        used[_ARENA_BYTES] = offset + stop - start
        tail |= np.uint64(offset)
    slots[slot], slots[slot + _TAIL] = head, tail
    used[_WORDS] += 1
    return slot


@step
def copy_bytes(source: U8, start: int, length: int, target: U8, offset: int) -> None:
    """Copy eight bytes at a time, so up to seven extra bytes are read and overwritten."""
    for at in range(0, length, 8):
        store_eight_bytes(target, offset + at, load_eight_bytes(source, start + at))


@step
def _arena_offset(tail: np.uint64) -> int:
    return int(np.int64(tail & ~_LONG))


@step
def _length_at(arena: U8, offset: int) -> int:
    return int(np.int64(load_eight_bytes(arena, offset - 8)))


@step
def _is_stored(arena: U8, offset: int, text: U8, start: int, stop: int) -> bool:
    length = stop - start
    if _length_at(arena, offset) != length:
        return False
    for at in range(0, length - 8, 8):
        if load_eight_bytes(arena, offset + at) != load_eight_bytes(text, start + at):
            return False
    return bool(load_eight_bytes(arena, offset + length - 8) == load_eight_bytes(text, stop - 8))


@kernel
def _move_slots(slots: U64, larger: U64) -> None:
    for old in range(0, len(slots), _SLOT):
        if slots[old + _TAIL]:
            new = _home_slot(larger, slots[old], min(slots[old + _TAIL], _LONG))
            while larger[new + _TAIL]:
                new = (new + _SLOT) & (len(larger) - 1)
            for field in range(_SLOT):
                larger[new + field] = slots[old + field]


@kernel
def _sort_slots(slots: U64, filled: I64, hashes: U64) -> None:
    """List the filled slots by their hashes. They are nearly in order, which suits insertion sort."""
    slot = word = 0
    while word < len(filled):
        filled[word] = slot
        word += slots[slot + _TAIL] != 0
        slot += _SLOT
    for word in range(len(filled)):
        slot, index = filled[word], word
        digest = _mix(slots[slot], min(slots[slot + _TAIL], _LONG))
        while index and hashes[index - 1] > digest:
            filled[index], hashes[index] = filled[index - 1], hashes[index - 1]
            index -= 1
        filled[index], hashes[index] = slot, digest


@kernel
def _read_rows(
    slots: U64, arena: U8, filled: I64, text: U8, offsets: I64, occurrences: I64, documents: I64
) -> None:
    for word in range(len(filled)):
        ahead = slots[filled[min(word + _LOOKAHEAD, len(filled) - 1)] + _TAIL]
        prefetch(arena, _arena_offset(ahead) if ahead >= _LONG else 0)
        slot, start = filled[word], offsets[word]
        tail = slots[slot + _TAIL]
        if tail >= _LONG:
            length = _length_at(arena, _arena_offset(tail))
            copy_bytes(arena, _arena_offset(tail), length, text, start)
        else:
            length = int(np.int64(tail >> np.uint64(56)))
            store_eight_bytes(text, start, slots[slot])
            store_eight_bytes(text, start + 8, tail)
        offsets[word + 1] = start + length
        occurrences[word] = slots[slot + _OCCURRENCES]
        documents[word] = slots[slot + _DOCUMENTS] & _LOW_HALF
