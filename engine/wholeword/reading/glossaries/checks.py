"""This module says when what was read as terms does not look like terms. It never quotes them."""

import re
from collections import Counter
from collections.abc import Sequence

from wholeword.reading.glossaries.entries import is_code, share

_FEWEST = 3
_COLUMN = "choose the column with `term_field`"
_FORMS = "save the terms one on each line, or as CSV"
_ROW = re.compile(r"\S(?:\t| {3,}| ?\| ?|;)\S|(?<!\d),[^\s\d].*,\S|\S {2,}\S.*\S {2,}\S")
_MARKUP = re.compile(r'</?\w+[ >].*>|</\w+>|^<\w+>$|^[\[{]|"\s*:\s|\\[a-z]+[\d{\\]|&#?\w+;')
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
    if share(_is_sentence, terms) > 0.5:
        return f"Most terms are sentences. Check that this is not the corpus, or {_COLUMN}"
    if share(_has_code, terms) > 0.7:
        return f"Most terms have a number or a code beside them. To leave it out, {_FORMS}"
    if _share_an_affix([match[0] for term in terms if (match := _PREFIX.match(term))], len(terms)):
        return f"Most terms begin alike, as the lines of YAML do. To leave that out, {_FORMS}"
    if _share_an_affix([match[0] for term in terms if (match := _SUFFIX.search(term))], len(terms)):
        return "Most terms end alike, as with `(disorder)` in SNOMED CT. Remove that if your text lacks it"
    return None


def _has_code(term: str) -> bool:
    if "§" in term:
        return False
    return any(match and is_code(match[1]) for match in (_FIRST_WORD.match(term), _LAST_WORD.search(term)))


def _is_sentence(term: str) -> bool:
    words = len(term.split())
    return words >= _WORDS_OF_A_SENTENCE or (words > 4 and term[-1] in ".?!") or term[-1] == "。"


def _share_an_affix(affixes: list[str], terms: int) -> bool:
    """Say whether most terms have an affix that recurs, as the few tags of a format do."""
    return sum(count for _, count in Counter(affixes).most_common(10) if count > 1) > 0.7 * terms
