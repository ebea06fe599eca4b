"""This module decides from their usage which words are people's names and which are logins.

No list of names could hold those of every origin, and a long one holds jargon too. So the evidence is the
corpus itself: a name is always capitalised, stands by titles and other names, and takes no article.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wholeword.native.kernels import F64, I64, Mask
from wholeword.privacy import cues
from wholeword.privacy import lexicon as lx
from wholeword.privacy.lexicon import Lexicon
from wholeword.privacy.usage import Contexts, Pairs

_CAPITALIZED = 0.9
"""A proper noun has a capital in this share of its occurrences, logins and addresses aside."""
_WITH_ARTICLE = 0.15
"""A common noun follows an article in this share of its capitalised occurrences."""
_AS_A_NAME, _AS_AN_ACCOUNT = 0.25, 0.5
"""A name or a login stands as one in this share of its occurrences."""
_ENDING_LETTERS, _WORDS_WITH_ENDING, _LONG_WORD = 5, 3, 8
"""A long word is taken for jargon if several ordinary words end as it does, and nothing speaks for a name."""
_SHORTEST_LOGIN, _LOGINS_PER_NAME = 4, 10
"""A word that is this many times as frequent as a name is not made of it, whatever its letters."""
_PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy\x80-\U0010ffff]).{4,}")
_GERMAN_SPELLING = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_WITHOUT_STROKES = str.maketrans("łøđı", "lodi")


class Verdicts(NamedTuple):
    """Each array has one item for each key of the lexicon."""

    is_person: Mask
    is_identifier: Mask
    is_doubtful: Mask
    """The word is a proper noun, but nothing shows whose: a brand, a place, or a surname on its own."""


def judge_words(lexicon: Lexicon, contexts: Contexts, pairs: Pairs) -> Verdicts:
    total, capitalized = lexicon.written_as(lx.WORD), lexicon.written_as(lx.CAPITALIZED)
    in_prose = np.maximum(total - contexts.in_account, capitalized)
    is_eligible = (total > 0) & (lexicon.written_as(lx.CUE | lx.INITIAL) == 0)

    # 1. Find the proper nouns. A word in capitals alone is more often an abbreviation, so it must look like one.
    is_titled = lexicon.written_as(lx.TITLE) > _AS_A_NAME * capitalized
    is_proper = is_eligible & (capitalized > 0) & (capitalized >= _CAPITALIZED * in_prose)
    is_abbreviation = is_proper & ~is_titled
    is_abbreviation[is_abbreviation] = [
        not _PRONOUNCEABLE.match(it) for it in _keys(lexicon, is_abbreviation)
    ]
    is_proper &= ~is_abbreviation
    is_noun = contexts.after_article > _WITH_ARTICLE * capitalized
    is_jargon = _ends_like(lexicon, is_proper & ~is_noun, (total > 0) & (~is_proper | is_noun))

    # 2. Weigh the evidence for a person. A name that is found in the first round vouches for its neighbour.
    is_person = np.zeros(len(total), np.bool_)
    for _ in range(2):
        vouches = is_person | (is_proper & ~is_noun & ~is_jargon)
        evidence = contexts.titled + contexts.cued + _beside(pairs, vouches, is_jargon)
        needed = np.maximum(
            np.where(is_titled, _AS_A_NAME, _AS_AN_ACCOUNT) * in_prose, contexts.after_article
        )
        is_person = (
            is_eligible & (evidence > 0) & (np.where(is_abbreviation, contexts.titled, evidence) >= needed)
        )
    is_doubtful = is_proper & is_titled & ~is_noun & ~is_jargon & ~is_person

    # 3. Find the logins and the streets.
    is_identifier = contexts.in_account >= _AS_AN_ACCOUNT * np.maximum(total, 1)
    is_identifier[_made_of_names(lexicon, pairs, is_person, total)] = True
    is_identifier &= np.fromiter(map(len, lexicon.keys), np.int64) >= _SHORTEST_LOGIN
    is_identifier[is_proper] |= np.array([_is_street(it) for it in _keys(lexicon, is_proper)], np.bool_)
    is_identifier &= is_eligible & ~is_person
    return Verdicts(is_person, is_identifier, is_doubtful & ~is_identifier)


def _keys(lexicon: Lexicon, chosen: Mask) -> list[str]:
    return [lexicon.keys[index] for index in np.flatnonzero(chosen).tolist()]


def _is_street(word: str) -> bool:
    return word.endswith(cues.STREET_ENDINGS) and word not in cues.STREET_ENDINGS


def _ends_like(lexicon: Lexicon, asked: Mask, is_ordinary: Mask) -> Mask:
    endings = Counter(word[-_ENDING_LETTERS:] for word in _keys(lexicon, is_ordinary))
    found = asked.copy()
    found[asked] = [
        len(word) >= _LONG_WORD
        and (endings[word[-_ENDING_LETTERS:]] >= _WORDS_WITH_ENDING or word.endswith(cues.NOUN_ENDINGS))
        for word in _keys(lexicon, asked)
    ]
    return found


def _beside(pairs: Pairs, vouches: Mask, is_jargon: Mask) -> F64:
    """Count how often each word stands beside one that vouches for it. For jargon, a comma is too little."""
    counts = np.zeros(len(vouches))
    for own, other in ((pairs.first, pairs.second), (pairs.second, pairs.first)):
        kept = vouches[other] & ~(pairs.has_comma & is_jargon[own])
        counts += np.bincount(own[kept], pairs.occurrences[kept], len(counts))
    return counts


def _made_of_names(lexicon: Lexicon, pairs: Pairs, is_person: Mask, total: I64) -> list[int]:
    """Return the keys that are put together from a person's names, as `cokafor` and `okaforc` are."""
    kept = is_person[pairs.first] | is_person[pairs.second]
    keys, index, found = lexicon.keys, lexicon.index, []
    for first, second in zip(pairs.first[kept].tolist(), pairs.second[kept].tolist(), strict=True):
        most = _LOGINS_PER_NAME * min(total[first], total[second])
        for one, other in set(zip(_in_ascii(keys[first]), _in_ascii(keys[second]), strict=True)):
            logins = index.keys() & {*_logins(one, other), *_logins(other, one)}
            found += [index[it] for it in logins - {keys[first], keys[second]} if total[index[it]] <= most]
    return found


def _logins(given: str, surname: str) -> Iterator[str]:
    yield from (surname, given + surname, given[:3] + surname[:3])
    for initials in (given[:1], given[:2], given[:3]):
        yield from (initials + surname, surname + initials)
    # Many systems cut a login short.
    for length in (5, 6, 7):
        yield from (given[0] + surname[:length], surname[:length] + given[0])


def _in_ascii(name: str) -> tuple[str, str, str]:
    """Return the name, and its two usual spellings without accents: `muller` and `mueller`."""
    if name.isascii():
        return name, name, name
    plain, german = (
        "".join(it for it in unicodedata.normalize("NFD", each) if not unicodedata.combining(it))
        for each in (name.translate(_WITHOUT_STROKES), name.translate(_GERMAN_SPELLING))
    )
    return name, plain, german
