"""This module decides from their usage which words are people's names and which are logins.

No list of names could hold those of every origin, and a long one holds jargon too. So the evidence is the
corpus itself: a name is always capitalised, stands by titles and other names, and takes no article.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import compress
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
_USES_OF_A_WORD = 3
"""A word that stands this often in lower case, in running text, is an ordinary word too."""
_SHORTEST_DOUBTFUL, _SHORTEST_LOGIN, _LONG_NAME = 3, 4, 5
_LOGINS_PER_NAME, _LOGINS_PER_PAIR = 10, 4
"""A word that is this many times as frequent as a name, or as a full name, is not made of it."""
_PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy\x80-\U0010ffff]).{4,}")
_PARTICLE = re.compile(f"^(?:{'|'.join(sorted(cues.PARTICLES, reverse=True))})")
_INFLECTION = re.compile(r"(?:e?[ns]|e)$")
_GERMAN_SPELLING = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_PLAIN_LETTERS = str.maketrans("łøđıɛεɔ", "lodieeo")


class Verdicts(NamedTuple):
    """Each array has one item for each key of the lexicon."""

    is_person: Mask
    is_identifier: Mask
    is_doubtful: Mask
    """The word is a proper noun, but nothing shows whose: a brand, a place, or a surname on its own."""
    is_also_a_word: Mask
    """The word is a name where it has a capital, and an ordinary word where it has none: `Mallet`."""


def judge_words(lexicon: Lexicon, contexts: Contexts, pairs: Pairs) -> Verdicts:
    total, capitalized = lexicon.written_as(lx.WORD), lexicon.written_as(lx.CAPITALIZED)
    in_prose = np.maximum(total - contexts.in_account, capitalized)
    lengths = np.fromiter(map(len, lexicon.keys), np.int64)
    is_eligible = (total > 0) & (lexicon.written_as(lx.CUE | lx.INITIAL) == 0)

    # 1. Find the proper nouns. A word that is always in capitals must be long enough, and have a vowel.
    is_titled = lexicon.written_as(lx.TITLE) > _AS_A_NAME * capitalized
    is_proper = is_eligible & (capitalized > 0) & (capitalized >= _CAPITALIZED * in_prose)
    is_abbreviation = _where(lexicon, is_proper & ~is_titled, lambda word: not _PRONOUNCEABLE.match(word))
    is_proper &= ~is_abbreviation
    is_noun = contexts.as_a_noun > _WITH_ARTICLE * capitalized
    is_jargon = _ends_like(lexicon, is_proper & ~is_noun, (total > 0) & (~is_proper | is_noun))
    is_jargon |= _made_of_nouns(lexicon, is_proper & ~is_noun, is_noun)
    is_unexplained = is_proper & ~is_noun & ~is_jargon

    # 2. Weigh the evidence for a name. One that is found in the first round vouches for its neighbours.
    is_name, labelled = _inseparable(pairs, is_proper, capitalized), contexts.titled + contexts.cued
    needed = np.maximum(np.where(is_titled, _AS_A_NAME, _AS_AN_ACCOUNT) * capitalized, contexts.as_a_noun)
    for _ in range(2):
        evidence = labelled + _beside(pairs, is_unexplained | (is_proper & is_name), is_jargon)
        evidence[is_abbreviation] = contexts.titled[is_abbreviation]
        is_name |= is_eligible & (evidence > 0) & (evidence >= needed)

    # 3. Decide whether the same word in lower case is the name too.
    is_mostly_name = (labelled >= _AS_A_NAME * in_prose) | (evidence >= _AS_AN_ACCOUNT * in_prose)
    is_person = is_name & (is_proper | is_mostly_name)
    is_doubtful = is_unexplained & is_titled & ~is_name & (lengths >= _SHORTEST_DOUBTFUL)
    is_doubtful &= in_prose - capitalized < _USES_OF_A_WORD

    # 4. Find the logins and the streets.
    is_identifier = contexts.in_account >= _AS_AN_ACCOUNT * np.maximum(total, 1)
    is_identifier[list(_made_of_names(lexicon, pairs, is_name | is_doubtful, total))] = True
    is_identifier |= _name_and_initial(lexicon, (total > 0) & (capitalized == 0), is_person, total)
    is_identifier |= _where(lexicon, is_proper, _is_street)
    is_identifier &= is_eligible & ~is_person & (lengths >= _SHORTEST_LOGIN)
    return Verdicts(is_person, is_identifier, is_doubtful & ~is_identifier, is_name & ~is_person)


def _where(lexicon: Lexicon, asked: Mask, test: Callable[[str], bool]) -> Mask:
    found = asked.copy()
    found[asked] = list(map(test, compress(lexicon.keys, asked)))
    return found


def _is_street(word: str) -> bool:
    return word.endswith(cues.STREET_ENDINGS) and word not in cues.STREET_ENDINGS


def _ends_like(lexicon: Lexicon, asked: Mask, is_ordinary: Mask) -> Mask:
    endings = Counter(word[-_ENDING_LETTERS:] for word in compress(lexicon.keys, is_ordinary))

    def is_usual(word: str) -> bool:
        return endings[word[-_ENDING_LETTERS:]] >= _WORDS_WITH_ENDING or word.endswith(cues.NOUN_ENDINGS)

    return _where(lexicon, asked, lambda word: len(word) >= _LONG_WORD and is_usual(word))


def _made_of_nouns(lexicon: Lexicon, asked: Mask, is_noun: Mask) -> Mask:
    """Mark the other forms and the compounds of German nouns, which often stand without an article."""
    nouns = {_INFLECTION.sub("", word) for word in compress(lexicon.keys, is_noun)}

    def ends_in_a_noun(word: str) -> bool:
        stem = _INFLECTION.sub("", word)
        return any(stem[start:] in nouns for start in range(len(stem) - _ENDING_LETTERS + 1))

    return _where(lexicon, asked, ends_in_a_noun)


def _inseparable(pairs: Pairs, is_proper: Mask, capitalized: I64) -> Mask:
    """Mark the proper nouns that keep standing together, whatever else speaks against a name."""
    most = np.maximum(capitalized[pairs.first], capitalized[pairs.second])
    kept = is_proper[pairs.first] & is_proper[pairs.second]
    kept &= (pairs.occurrences > 1) & (pairs.occurrences >= _AS_A_NAME * most)
    return np.isin(np.arange(len(is_proper)), [pairs.first[kept], pairs.second[kept]])


def _beside(pairs: Pairs, vouches: Mask, is_jargon: Mask) -> F64:
    """Count how often each word stands beside one that vouches for it. For jargon, a comma is too little."""
    counts = np.zeros(len(vouches))
    for own, other in ((pairs.first, pairs.second), (pairs.second, pairs.first)):
        kept = vouches[other] & ~(pairs.has_comma & is_jargon[own])
        counts += np.bincount(own[kept], pairs.occurrences[kept], len(counts))
    return counts


def _made_of_names(lexicon: Lexicon, pairs: Pairs, is_name: Mask, total: I64) -> Iterator[int]:
    """Yield the keys that are put together from a person's names, as `cokafor` and `okaforc` are."""
    keys, index, kept = lexicon.keys, lexicon.index, is_name[pairs.first] | is_name[pairs.second]
    columns = (each[kept].tolist() for each in (pairs.first, pairs.second, pairs.occurrences))
    for first, second, together in zip(*columns, strict=True):
        # Ordinary words are made of ordinary words too, as `atrial` is of `A` and `Trial`.
        is_sure = is_name[first] and is_name[second]
        most = _LOGINS_PER_NAME * min(total[first], total[second]) if is_sure else _LOGINS_PER_PAIR * together
        for one, other in set(zip(_in_ascii(keys[first]), _in_ascii(keys[second]), strict=True)):
            logins = {*_logins(one, other, is_sure), *_logins(other, one, is_sure)} - {
                keys[first],
                keys[second],
            }
            yield from (index[it] for it in index.keys() & logins if total[index[it]] <= most)


def _name_and_initial(lexicon: Lexicon, asked: Mask, is_person: Mask, total: I64) -> Mask:
    """Mark the words that are a long name and one more letter, since the other name may not stand by it."""
    uses = dict(zip(compress(lexicon.keys, is_person), total[is_person].tolist(), strict=True))

    def is_login(word: str) -> bool:
        names = {word[1:], word[:-1]}
        names |= {_PARTICLE.sub("", name) for name in names}
        most = max((uses.get(name, 0) for name in names if len(name) >= _LONG_NAME), default=0)
        return bool(most and total[lexicon.index[word]] <= _LOGINS_PER_PAIR * most)

    return _where(lexicon, asked, is_login)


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
