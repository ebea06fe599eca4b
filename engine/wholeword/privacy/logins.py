"""This module finds the words that are put together from a person's names, as `cokafor` and `okaforc` are."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import compress

from wholeword.native.kernels import I64, Mask
from wholeword.privacy import cues
from wholeword.privacy import lexicon as lx
from wholeword.privacy.lexicon import Lexicon
from wholeword.privacy.usage import Pairs

_PER_NAME, _PER_PAIR = 10, 4
"""A word that is this many times as frequent as a name, or as a full name, is not made of it."""
_LONG_NAME, _ANY_INITIAL = 5, "?"
"""A name of this length is known with any initial, since the other name may never stand by it."""
_PARTICLE = re.compile(f"^(?:{'|'.join(sorted(cues.PARTICLES, reverse=True))})")
_GERMAN_SPELLING = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_PLAIN_LETTERS = str.maketrans("łøđıɛεɔ", "lodieeo")


def made_of_names(lexicon: Lexicon, pairs: Pairs, is_name: Mask, is_person: Mask, total: I64) -> Mask:
    """Mark the logins. `total` counts each word, and `is_person` marks those of the names that are sure."""
    most_uses = Counter[str]()
    for given, surname, is_sure, most in _full_names(lexicon, pairs, is_name, is_person, total):
        for one, other in set(zip(_in_ascii(given), _in_ascii(surname), strict=True)):
            for login in {*_logins(one, other, is_sure), *_logins(other, one, is_sure)} - {given, surname}:
                most_uses[login] = max(most_uses[login], most)
    has_capital = (lexicon.written_as(lx.CAPITALIZED) > 0).tolist()

    def is_login(word: str) -> bool:
        key, forms = lexicon.index[word], [word]
        if len(word) > _LONG_NAME and not has_capital[key]:
            last, first = word[1:], word[:-1]
            forms += [_ANY_INITIAL + last, _ANY_INITIAL + _PARTICLE.sub("", last)]
            forms += [first + _ANY_INITIAL, _PARTICLE.sub("", first) + _ANY_INITIAL]
        return any(total[key] <= most_uses[form] for form in most_uses.keys() & forms)

    return lexicon.where(total > 0, is_login)


def _full_names(
    lexicon: Lexicon, pairs: Pairs, is_name: Mask, is_person: Mask, total: I64
) -> Iterator[tuple[str, str, bool, int]]:
    """Yield two names, whether both are known to be names, and how often their login may occur."""
    keys, kept = lexicon.keys, is_name[pairs.first] | is_name[pairs.second]
    columns = (each[kept].tolist() for each in (pairs.first, pairs.second, pairs.occurrences))
    for first, second, together in zip(*columns, strict=True):
        # Ordinary words are made of ordinary words too, as `atrial` is of `A` and `Trial`.
        is_sure = is_name[first] and is_name[second]
        most = _PER_NAME * min(total[first], total[second]) if is_sure else _PER_PAIR * together
        yield keys[first], keys[second], is_sure, most
    for name, uses in zip(compress(keys, is_person), total[is_person].tolist(), strict=True):
        if len(name) >= _LONG_NAME:
            yield _ANY_INITIAL, name, False, _PER_PAIR * uses


def _logins(given: str, surname: str, with_rare_forms: bool) -> Iterator[str]:
    yield from (surname, given[0] + surname, surname + given[0], given + surname)
    if with_rare_forms:
        yield from (given[:3] + surname[:3], given[:2] + surname, given[:3] + surname, surname + given[:2])
        # Many systems cut a login short.
        for length in (5, 6, 7):
            yield from (given[0] + surname[:length], surname[:length] + given[0])


def _in_ascii(name: str) -> tuple[str, str, str]:
    """Return the name, and its two usual spellings without accents: `muller` and `mueller`."""
    if name.isascii():
        return name, name, name
    plain, german = (
        "".join(it for it in unicodedata.normalize("NFD", each) if not unicodedata.combining(it))
        for each in (name.translate(_PLAIN_LETTERS), name.translate(_GERMAN_SPELLING))
    )
    return name, plain, german
