"""Keeps the merge loop from making an entry that spells an excluded text.

The loop passes over such a merge, so a longer word is reached by other merges: without `ann`, `annual` is
made of `an` and `nual`. It compares hashes of the letters and digits, in any letter case.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wholeword.native.kernels import U64, step
from wholeword.training.byte_level import spell_bytes

_BASE, _MODULUS = 0x9E3779B97F4A7C15, 1 << 64
_NOT_COMPARED = re.compile(r"</w>|[\x00-/:-@\[-`{-\x7fĠ▁]")


class Barred(NamedTuple):
    hashes: U64
    """These are the hashes of the excluded texts, in ascending order."""
    spellings: U64
    """Each symbol has a row with its hash, and with the factor that makes room for it in a longer hash."""

    def bars(self, entry: str) -> bool:
        return bool(len(self.hashes)) and np.uint64(_spelling(entry)[0]) in self.hashes


NOTHING_BARRED = Barred(np.zeros(0, np.uint64), np.zeros((0, 2), np.uint64))


def barred_merges(excluded: Iterable[str], entries: Sequence[str]) -> Barred:
    """Prepare the texts for an alphabet of these entries, which may spell bytes or characters."""
    cased = {case(text) for text in excluded for case in (str.lower, str.upper, str.title, str.capitalize)}
    hashes = {_spelling(it)[0] for text in cased for it in (text, spell_bytes(text.encode()))} - {0}
    if not hashes:
        return NOTHING_BARRED
    return Barred(np.array(sorted(hashes), np.uint64), np.array(list(map(_spelling, entries)), np.uint64))


def _spelling(entry: str) -> tuple[int, int]:
    value, factor = 0, 1
    for letter in _NOT_COMPARED.sub("", entry).casefold():
        value, factor = (value * _BASE + ord(letter)) % _MODULUS, factor * _BASE % _MODULUS
    return value, factor


@step
def is_barred(hashes: U64, spellings: U64, left: int, right: int, merged: int) -> bool:
    """Write the spelling that the `merged` symbol would have, and say whether it is excluded."""
    value = spellings[left, 0] * spellings[right, 1] + spellings[right, 0]
    spellings[merged, 0], spellings[merged, 1] = value, spellings[left, 1] * spellings[right, 1]
    low, high = 0, len(hashes) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if hashes[middle] < value else (low, middle)
    return bool(hashes[low] == value)
