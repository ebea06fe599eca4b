"""Finds a glossary's terms in text. Matches are leftmost-longest, in any case, and never inside a word.

A word is a run of letters, marks and digits. Any other visible character is a word of its own, and so is each
character of a script without spaces. A match starts and ends with a word, and its spacing is the term's.

The table holds a hash of each term up to the end of each of its words, so the text costs one look-up a word.
A hash only says where to look: every match is compared with the term itself.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER, SPACE, UNSPACED, character_at, character_classes
from wholeword.corpus.shards import Shard
from wholeword.native.kernels import HASH_FACTOR, I32, I64, U8, U64, kernel, step

_EMPTY, _PREFIX = -2, -1
_SEED = np.uint64(0x243F6A8885A308D3)
_LAST_CASED = 0x1E943
# This is the only letter whose lower case is two characters: `i` and a combining dot.
_DOTTED_CAPITAL_I, _COMBINING_DOT = 0x130, 0x307


class Matches(NamedTuple):
    """Each array has one item per match, in order. `start` and `end` are byte positions in `shard.text`."""

    document: I64
    start: I64
    end: I64
    term: I64


class _Table(NamedTuple):
    hashes: U64
    terms: I32
    """A slot holds a term's index, `_PREFIX` for the first words of a term, or `_EMPTY`."""
    text: U8
    """The terms lie end to end, in lower case."""
    offsets: I64


class TermMatcher:
    """Terms that differ only in case are found as the first of them. Threads may share a matcher."""

    def __init__(self, terms: Sequence[str]) -> None:
        self.is_empty = not terms
        encoded = [fold_case(term.strip()).encode() for term in terms]
        text = np.frombuffer(b"".join(encoded), np.uint8)
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        hashes, term_ids = _hash_terms(text, offsets, character_classes(), _lower_case())
        # The table is mostly empty, so a word that starts no term is rejected at the first slot.
        slots = 1 << (4 * len(hashes) + 1024).bit_length()
        self._table = _Table(np.zeros(slots, np.uint64), np.full(slots, _EMPTY, np.int32), text, offsets)
        _fill_table(self._table, hashes, term_ids, _lower_case())

    def find(self, shard: Shard) -> Matches:
        text = np.frombuffer(shard.text, np.uint8)
        # A match takes a byte at least, and pages that are never written cost nothing.
        found = np.empty((len(text), 3), np.int64)
        count = _find_terms(text, shard.offsets, self._table, character_classes(), _lower_case(), found)
        start, end, term = found[:count].T.copy()
        return Matches(np.searchsorted(shard.offsets, start, "right") - 1, start, end, term)


def fold_case(text: str) -> str:
    """Return the same string for all spellings that the matcher treats as one term."""
    return text.lower().replace("ς", "σ")


@cache
def _lower_case() -> I32:
    points = np.arange(_LAST_CASED + 1, dtype="<u4")
    points[0xD800:0xE000] = 0
    points[_DOTTED_CAPITAL_I] = ord("i")
    lowered = fold_case(points.tobytes().decode("utf-32-le"))
    return np.frombuffer(lowered.encode("utf-32-le"), "<u4").astype(np.int32)


@step
def _mix(value: np.uint64, point: int, lower: I32) -> np.uint64:
    value = (value ^ np.uint64(lower[point] if point <= _LAST_CASED else point)) * HASH_FACTOR
    return (value ^ np.uint64(_COMBINING_DOT)) * HASH_FACTOR if point == _DOTTED_CAPITAL_I else value


@step
def _continues_a_word(flags: int) -> bool:
    return flags & (LETTER | MARK | NUMBER) != 0 and flags & UNSPACED == 0


@step
def _hash_word(
    text: U8, at: int, end: int, value: np.uint64, classes: U8, lower: I32
) -> tuple[int, np.uint64]:
    """Add any spaces and one word to a hash. Return the word's end and the new hash."""
    in_word = False
    while at < end:
        point, size = character_at(text, at)
        continues = _continues_a_word(classes[point])
        if in_word and not continues:
            break
        value = _mix(value, point, lower)
        at += size
        in_word = continues
        if not continues and not classes[point] & SPACE:
            break
    return at, value


@step
def _equals_term(text: U8, at: int, end: int, table: _Table, term: int, lower: I32) -> bool:
    position, stop = table.offsets[term], table.offsets[term + 1]
    while at < end and position < stop:
        point, size = character_at(text, at)
        wanted, wanted_size = character_at(table.text, position)
        if (lower[point] if point <= _LAST_CASED else point) != wanted:
            return False
        at += size
        position += wanted_size
        if point == _DOTTED_CAPITAL_I:
            if position == stop or character_at(table.text, position)[0] != _COMBINING_DOT:
                return False
            position += 2
    return bool(at == end and position == stop)


@step
def _look_up(text: U8, start: int, end: int, value: np.uint64, table: _Table, lower: I32) -> tuple[int, int]:
    """Return the term that the text spells, or `_PREFIX` or `_EMPTY`, and the slot where the search ended."""
    last = len(table.hashes) - 1
    slot = np.int64(value >> np.uint64(32)) & last
    result = _EMPTY
    while table.terms[slot] != _EMPTY:
        if table.hashes[slot] == value:
            term = table.terms[slot]
            if term != _PREFIX and _equals_term(text, start, end, table, term, lower):
                return int(term), int(slot)
            result = _PREFIX
        slot = (slot + 1) & last
    return result, int(slot)


@kernel
def _hash_terms(text: U8, offsets: I64, classes: U8, lower: I32) -> tuple[U64, I32]:
    """Return a hash for each word's end, with the term's index for a last word and `_PREFIX` for others."""
    hashes, term_ids = np.empty(len(text), np.uint64), np.empty(len(text), np.int32)
    count = 0
    for term in range(len(offsets) - 1):
        at, value = offsets[term], _SEED
        while at < offsets[term + 1]:
            at, value = _hash_word(text, at, offsets[term + 1], value, classes, lower)
            hashes[count] = value
            term_ids[count] = term if at == offsets[term + 1] else _PREFIX
            count += 1
    return hashes[:count], term_ids[:count]


@kernel
def _fill_table(table: _Table, hashes: U64, term_ids: I32, lower: I32) -> None:
    for index in range(len(hashes)):
        term = term_ids[index]
        start, end = (0, 0) if term == _PREFIX else (table.offsets[term], table.offsets[term + 1])
        known, slot = _look_up(table.text, start, end, hashes[index], table, lower)
        if known == _EMPTY or (known == _PREFIX and term != _PREFIX):
            table.hashes[slot], table.terms[slot] = hashes[index], term


@kernel
def _find_terms(text: U8, offsets: I64, table: _Table, classes: U8, lower: I32, found: I64) -> int:
    """Write (start, end, term) rows to `found`, and return how many."""
    count = 0
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        while start < end:
            point, size = character_at(text, start)
            if classes[point] & SPACE:
                start += size
                continue
            at, value = _hash_word(text, start, end, _SEED, classes, lower)
            resume, longest = at, -1
            while True:
                term, _ = _look_up(text, start, at, value, table, lower)
                if term >= 0:
                    resume, longest = at, term
                if term == _EMPTY or at == end:
                    break
                at, value = _hash_word(text, at, end, value, classes, lower)
            if longest >= 0:
                found[count, 0], found[count, 1], found[count, 2] = start, resume, longest
                count += 1
            start = resume
    return count
