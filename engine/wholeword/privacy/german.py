"""This module tells German nouns from names. Both have a capital, but only nouns inflect and form compounds.

A word is known to be a noun if it often follows a German article. Many nouns seldom do, such as plurals and
headings, so the known ones vouch for their relatives.
"""

import re
from collections import Counter
from itertools import compress

from wholeword.native.kernels import Mask
from wholeword.privacy import cues
from wholeword.privacy import lexicon as lx
from wholeword.privacy.lexicon import Lexicon

_SHORTEST_STEM, _SHORTEST_PART = 3, 4
_COMPOUNDS, _ADJECTIVE_FORMS = 2, 3
"""It takes this many to vouch for a word. A verb has two of the forms, and `Schneider` is no adjective."""
_INFLECTION = re.compile(r"(?:e?[ns]|e)$")
_ADJECTIVE_ENDING = re.compile(r"e[mnrs]?$")
_WITHOUT_UMLAUTS = str.maketrans("äöü", "aou")


def related_nouns(lexicon: Lexicon, asked: Mask, is_known: Mask) -> Mask:
    """Mark the known nouns' other forms, compounds and last parts, such as `Hilfe` of `Onlinehilfe`."""
    stems = set(map(_stem, compress(lexicon.keys, is_known)))
    heads = Counter(head for stem in stems for head in _heads(stem))
    nouns = stems.union(head for head, count in heads.items() if count >= _COMPOUNDS)

    def is_related(word: str) -> bool:
        stem = _stem(word)
        return (len(stem) >= _SHORTEST_STEM and stem in nouns) or not stems.isdisjoint(_heads(stem))

    return lexicon.where(asked, is_related)


def has_noun_ending(word: str) -> bool:
    """A short word may be a name all the same, such as `Hartung`."""
    return len(word) > 2 * _SHORTEST_PART and word.endswith(cues.NOUN_ENDINGS)


def adjectives(lexicon: Lexicon, asked: Mask) -> Mask:
    """Mark the adjectives that open a sentence or a heading. Their other forms are in lower case."""
    is_inflected = lexicon.written_as(lx.INFLECTED) > 0
    forms = Counter(_ADJECTIVE_ENDING.sub("", word) for word in compress(lexicon.keys, is_inflected))

    def has_other_forms(word: str) -> bool:
        stem = _ADJECTIVE_ENDING.sub("", word)
        return stem != word and len(stem) >= _SHORTEST_PART and forms[stem] >= _ADJECTIVE_FORMS

    return lexicon.where(asked, has_other_forms)


def without_inflection(noun: str) -> str:
    return _INFLECTION.sub("", noun)


def _stem(noun: str) -> str:
    return without_inflection(noun).translate(_WITHOUT_UMLAUTS)


def _heads(stem: str) -> list[str]:
    return [stem[start:] for start in range(_SHORTEST_PART, len(stem) - _SHORTEST_PART + 1)]
