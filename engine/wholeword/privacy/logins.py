"""This module finds the words that are put together from a person's names, as `cokafor` and `okaforc` are."""

import unicodedata
from collections.abc import Iterator
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from wholeword.native.kernels import I64, Mask
from wholeword.privacy import cues
from wholeword.privacy import lexicon as lx
from wholeword.privacy.lexicon import Lexicon
from wholeword.privacy.usage import Pairs

_PER_NAME, _PER_PAIR = 10, 4
"""A word that is this many times as frequent as a name, or as a full name, is not made of it."""
_LONG_NAME, _LONGEST_CUT = 5, 12
_GERMAN_SPELLING = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_PLAIN_LETTERS = str.maketrans("łøđıɛεɔ", "lodieeo")


class _FullName(NamedTuple):
    given: str
    surname: str
    is_sure: bool
    """Both are known to be names."""
    most: int
    """A word that occurs more often than this is not made of them."""


def made_of_names(lexicon: Lexicon, pairs: Pairs, is_name: Mask, is_person: Mask, total: I64) -> Mask:
    """Mark the logins. `total` counts each word, and `is_person` marks those of the names that are sure."""
    index, is_login = lexicon.index, np.zeros(len(total), bool)
    names = chain(_neighbours(lexicon, pairs, is_name, total), _with_initials(lexicon, is_person, total))
    for given, surname, is_sure, most in names:
        for one, other in set(zip(plain_spellings(given), plain_spellings(surname), strict=True)):
            logins = {*_logins(one, other, is_sure), *_logins(other, one, is_sure)} - {given, surname}
            for login in index.keys() & logins:
                is_login[index[login]] |= total[index[login]] <= most
    return is_login


def _neighbours(lexicon: Lexicon, pairs: Pairs, is_name: Mask, total: I64) -> Iterator[_FullName]:
    keys, kept = lexicon.keys, is_name[pairs.first] | is_name[pairs.second]
    first, second = pairs.first[kept], pairs.second[kept]
    # Ordinary words are made of ordinary words too, as `atrial` is of `A` and `Trial`.
    is_sure = is_name[first] & is_name[second]
    rarer = np.minimum(total[first], total[second])
    most = np.where(is_sure, _PER_NAME * rarer, _PER_PAIR * pairs.occurrences[kept])
    names = (map(keys.__getitem__, each.tolist()) for each in (first, second))
    return map(_FullName, *names, is_sure.tolist(), most.tolist())


def _with_initials(lexicon: Lexicon, is_person: Mask, total: I64) -> Iterator[_FullName]:
    """Take a long name's initial from the login itself, since the other name may never stand by it."""
    people = zip(compress(lexicon.keys, is_person), total[is_person].tolist(), strict=True)
    uses = {
        particle + name: count
        for name, count in people
        if len(name) >= _LONG_NAME
        for particle in ("", *cues.PARTICLES)
    }
    is_short_enough = lexicon.lengths <= max(map(len, uses), default=0) + 1
    may_be_login = (lexicon.lengths > _LONG_NAME) & is_short_enough & (total > 0)
    for word in compress(lexicon.keys, may_be_login & (lexicon.written_as(lx.CAPITALIZED) == 0)):
        if (surname := word[1:]) in uses:
            yield _FullName(word[0], surname, False, _PER_PAIR * uses[surname])
        if (surname := word[:-1]) in uses:
            yield _FullName(word[-1], surname, False, _PER_PAIR * uses[surname])


def _logins(given: str, surname: str, with_rare_forms: bool) -> Iterator[str]:
    yield from (surname, given[0] + surname, surname + given[0], given + surname)
    if with_rare_forms:
        yield from (given[:3] + surname[:3], given[:2] + surname, given[:3] + surname, surname + given[:2])
        # Many systems cut a login short.
        for length in range(_LONG_NAME, min(len(surname), _LONGEST_CUT)):
            yield from (given[0] + surname[:length], surname[:length] + given[0])


def plain_spellings(name: str) -> tuple[str, str, str]:
    """Return the name, and its two usual spellings without accents: `muller` and `mueller`."""
    if name.isascii():
        return name, name, name
    plain, german = (
        "".join(it for it in unicodedata.normalize("NFD", each) if not unicodedata.combining(it))
        for each in (name.translate(_PLAIN_LETTERS), name.translate(_GERMAN_SPELLING))
    )
    return name, plain, german
