"""This module says when what was read as terms does not look like terms. It never quotes them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from wholeword.reading.glossaries.entries import is_code, share

_FEWEST = 3
_MANY = 0.35
"""A file that has a definition or a full name for each term has only half of its lines so."""
_COLUMN = "choose the column with `term_field`"
_FORMS = "save the terms one on each line, or as CSV"
_ROW = re.compile(r"\S(?:\t| {3,}| ?\| ?|;)\S|(?<!\d),[^\s\d].*,\S|\S {2,}\S.*\S {2,}\S")
_MARKUP = re.compile(r'</?\w+[ >].*>|</\w+>|^<\w+>$|^[\[{]|"\s*:\s|\\[a-z]+[\d{\\]|&#?\w+;')
_SYNTAX = re.compile(r'\\|=>|\w\*(?!\w)|\w\([^()]*"| (?:AND|OR|NOT|[wW]/\d+) .*[a-z]|[a-z].* (?:AND|OR|NOT) ')
_WITH_COUNT = re.compile(r"\S+ \d+ [a-z]{1,3}")
_TAG_AT_END = re.compile(r"\([a-z /]+\)$")
_FIRST_WORD = re.compile(r"(\S+)\s.*?[^\W\d]{3}")
_LAST_WORD = re.compile(r"\s[(\[]?([^\s()\[\]]+)[)\]]?$")
_PREFIX = re.compile(r"\w+(?: \w+)? ?[:=_/>]|[A-Z]{2,} |[^\w\s(§]+")
_SUFFIX = re.compile(r"(?:[(\[][^()\[\]]*[)\]]|[@._:=/]\w+| [A-Z]{2,}|[^\w\s)]+)$")
_WORDS_OF_A_SENTENCE = 15


def doubt_about(terms: Sequence[str]) -> str | None:
    """Return the likely fault of a sample of terms, as they were written, and its remedy."""
    if share(is_code, terms) > 0.7:
        return f"Most terms are numbers or codes. If the file also has their names, {_COLUMN}"
    if len(terms) < _FEWEST:
        return None
    if share(_MARKUP.search, terms) > 0.5:
        return f"Most terms look like markup or code, such as HTML or JSON. If they are, {_FORMS}"
    if share(_ROW.search, terms) > 0.5:
        return f"Most terms look like whole rows of a table. If they are, save it as CSV and {_COLUMN}"
    if share(_is_sentence, terms) > _MANY:
        return f"Many terms are sentences. Check that this is not the corpus or definitions, or {_COLUMN}"
    if share(lambda term: ", " in term, terms) > 0.9:
        return f"Nearly all terms have commas, as lines of synonyms do. If they are such lines, {_FORMS}"
    if share(_SYNTAX.search, terms) > _MANY:
        return "Many terms hold syntax such as `*`, `=>` or `OR`, which is taken as text. Remove it"
    if share(_has_code, terms) > 0.7:
        return f"Most terms have a number or a code beside them. To leave it out, {_FORMS}"
    if _share_an_affix(_PREFIX.match, terms):
        return f"Most terms begin alike, as the lines of YAML do. To leave that out, {_FORMS}"
    if _share_an_affix(_SUFFIX.search, terms) or _share_an_affix(_TAG_AT_END.search, terms, _MANY):
        return "Many terms end alike, as with `(disorder)` in SNOMED CT. Remove that if your text lacks it"
    return None


def _has_code(term: str) -> bool:
    if "§" in term:
        return False
    return bool(_WITH_COUNT.fullmatch(term)) or any(
        match and is_code(match[1]) for match in (_FIRST_WORD.match(term), _LAST_WORD.search(term))
    )


def _is_sentence(term: str) -> bool:
    words = len(term.split())
    return words >= _WORDS_OF_A_SENTENCE or (words > 4 and term[-1] in ".?!") or term[-1] == "。"


def _share_an_affix(
    find: Callable[[str], re.Match[str] | None], terms: Sequence[str], least: float = 0.7
) -> bool:
    """Say whether this share of the terms have an affix that recurs, as the few tags of a format do."""
    affixes = Counter(match[0] for match in map(find, terms) if match)
    return sum(count for _, count in affixes.most_common(10) if count > 1) > least * len(terms)
