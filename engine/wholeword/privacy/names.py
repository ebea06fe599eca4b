"""This module decides from their usage which words are people's names and which are logins.

No list of names could hold those of every origin, and a long one holds jargon too. So the evidence is the
corpus itself: a name is always capitalised, stands by titles and other names, and takes no article.
"""

import re
from collections import Counter
from itertools import compress
from typing import NamedTuple

import numpy as np

from wholeword.native.kernels import F64, I64, Mask
from wholeword.privacy import cues, german
from wholeword.privacy import lexicon as lx
from wholeword.privacy.lexicon import Lexicon
from wholeword.privacy.logins import made_of_names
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
_GERMAN_SHARE = 0.1
"""The rules of German apply if this share of the nouns has its articles. English has `am` and `die` too."""
_SHORTEST_DOUBTFUL, _SHORTEST_LOGIN = 3, 4
_PRONOUNCEABLE = re.compile(r"(?=.*[aeiouy\x80-\U0010ffff]).{4,}")


class Verdicts(NamedTuple):
    """Each array has one item for each key of the lexicon."""

    is_person: Mask
    is_identifier: Mask
    is_doubtful: Mask
    """The word is a proper noun, but nothing shows whose: a brand, a place, or a surname on its own."""
    is_also_a_word: Mask
    """The word is a name where it has a capital, and an ordinary word where it has none: `Mallet`."""
    is_german_noun: Mask
    """The word has its capital because it is a noun, and nothing shows that it is a name too."""


def judge_words(lexicon: Lexicon, contexts: Contexts, pairs: Pairs) -> Verdicts:
    total, capitalized = lexicon.written_as(lx.WORD), lexicon.written_as(lx.CAPITALIZED)
    in_prose = np.maximum(total - contexts.in_account, capitalized)
    is_eligible = (total > 0) & (lexicon.written_as(lx.CUE | lx.INITIAL) == 0)

    # 1. Find the proper nouns. A word that is always in capitals must be long enough, and have a vowel.
    is_titled = lexicon.written_as(lx.TITLE) > _AS_A_NAME * capitalized
    is_proper = is_eligible & (capitalized > 0) & (capitalized >= _CAPITALIZED * in_prose)
    is_abbreviation = lexicon.where(is_proper & ~is_titled, lambda word: not _PRONOUNCEABLE.match(word))
    is_proper &= ~is_abbreviation
    is_noun = contexts.as_a_noun > _WITH_ARTICLE * capitalized
    is_jargon = _ends_like(lexicon, is_proper & ~is_noun, (total > 0) & (~is_proper | is_noun))
    is_jargon |= _made_of_nouns(lexicon, is_proper & ~is_noun, is_noun)
    is_german, is_ordinary = _german_words(lexicon, contexts, is_eligible & is_titled, capitalized, is_noun)
    is_proper &= ~is_ordinary
    is_jargon |= is_german & ~is_noun
    is_unexplained = is_proper & ~is_noun & ~is_jargon

    # 2. Weigh the evidence for a name. One that is found in the first round vouches for its neighbours.
    is_name = _inseparable(pairs, is_proper, is_german, capitalized)
    labelled = contexts.titled + contexts.cued
    needed = np.maximum(np.where(is_titled, _AS_A_NAME, _AS_AN_ACCOUNT) * capitalized, contexts.as_a_noun)
    for _ in range(2):
        evidence = labelled + _beside(pairs, is_unexplained | (is_proper & is_name), is_jargon)
        evidence[is_abbreviation] = contexts.titled[is_abbreviation]
        is_name |= is_eligible & (evidence > 0) & (evidence >= needed)

    # 3. Decide whether the same word in lower case is the name too.
    is_mostly_name = (labelled >= _AS_A_NAME * in_prose) | (evidence >= _AS_AN_ACCOUNT * in_prose)
    is_person = is_name & (is_proper | is_mostly_name)
    is_doubtful = is_unexplained & is_titled & ~is_name & (lexicon.lengths >= _SHORTEST_DOUBTFUL)
    is_doubtful &= in_prose - capitalized < _USES_OF_A_WORD

    # 4. Find the logins and the streets.
    is_identifier = contexts.in_account >= _AS_AN_ACCOUNT * np.maximum(total, 1)
    is_identifier |= made_of_names(lexicon, pairs, is_name | is_doubtful, is_person, total)
    is_identifier &= ~is_german
    is_identifier |= lexicon.where(is_proper, _is_street)
    is_identifier &= is_eligible & ~is_person & (lexicon.lengths >= _SHORTEST_LOGIN)
    is_doubtful &= ~is_identifier
    is_german &= ~is_name & ~is_identifier
    return Verdicts(is_person, is_identifier, is_doubtful, is_name & ~is_person, is_german)


def _german_words(
    lexicon: Lexicon, contexts: Contexts, asked: Mask, capitalized: I64, is_noun: Mask
) -> tuple[Mask, Mask]:
    """Mark the German nouns, and the German words whose form shows that they are no proper nouns."""
    articles = contexts.as_a_german_noun
    is_known = asked & (articles > _WITH_ARTICLE * capitalized)
    if is_known.sum() <= _GERMAN_SHARE * is_noun.sum():
        return np.zeros_like(asked), np.zeros_like(asked)
    # Many surnames are compounds too, so the least sign of a person outweighs that.
    may_be_name = contexts.titled + contexts.cued > articles
    may_be_name |= lexicon.where(asked & (articles == 0), lambda word: word.endswith(cues.SURNAME_ENDINGS))
    has_ending = lexicon.where(asked, german.has_noun_ending)
    is_german = is_known | has_ending | german.related_nouns(lexicon, asked & ~may_be_name, is_known)
    return is_german, has_ending | german.adjectives(lexicon, asked & ~is_german)


def _is_street(word: str) -> bool:
    return word.endswith(cues.STREET_ENDINGS) and word not in cues.STREET_ENDINGS


def _ends_like(lexicon: Lexicon, asked: Mask, is_ordinary: Mask) -> Mask:
    has_ending = is_ordinary & (lexicon.lengths >= _ENDING_LETTERS)
    endings = Counter(word[-_ENDING_LETTERS:] for word in compress(lexicon.keys, has_ending))

    def is_usual(word: str) -> bool:
        return endings[word[-_ENDING_LETTERS:]] >= _WORDS_WITH_ENDING or word.endswith(cues.NOUN_ENDINGS)

    return lexicon.where(asked & (lexicon.lengths >= _LONG_WORD), is_usual)


def _made_of_nouns(lexicon: Lexicon, asked: Mask, is_noun: Mask) -> Mask:
    """Mark the other forms and the compounds of nouns, which often stand without an article."""
    nouns = {german.without_inflection(word) for word in compress(lexicon.keys, is_noun)}

    def ends_in_a_noun(word: str) -> bool:
        stem = german.without_inflection(word)
        return not nouns.isdisjoint([stem[start:] for start in range(len(stem) - _ENDING_LETTERS + 1)])

    return lexicon.where(asked, ends_in_a_noun)


def _inseparable(pairs: Pairs, is_proper: Mask, is_german: Mask, capitalized: I64) -> Mask:
    """Mark the proper nouns that keep standing together, unless both are German nouns, as in a heading."""
    most = np.maximum(capitalized[pairs.first], capitalized[pairs.second])
    kept = is_proper[pairs.first] & is_proper[pairs.second]
    kept &= ~(is_german[pairs.first] & is_german[pairs.second])
    kept &= (pairs.occurrences > 1) & (pairs.occurrences >= _AS_A_NAME * most)
    return np.isin(np.arange(len(is_proper)), [pairs.first[kept], pairs.second[kept]])


def _beside(pairs: Pairs, vouches: Mask, is_jargon: Mask) -> F64:
    """Count how often each word stands beside one that vouches for it. For jargon, a comma is too little."""
    counts = np.zeros(len(vouches))
    for own, other in ((pairs.first, pairs.second), (pairs.second, pairs.first)):
        kept = vouches[other] & ~(pairs.has_comma & is_jargon[own])
        counts += np.bincount(own[kept], pairs.occurrences[kept], len(counts))
    return counts
