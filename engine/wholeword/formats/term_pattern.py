"""This module writes a regular expression that finds any of many terms, longest first, as whole words."""

import re
from collections.abc import Sequence
from itertools import groupby
from os.path import commonprefix

from wholeword.corpus.characters import UNSPACED_SCRIPTS

_IN_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{UNSPACED_SCRIPTS}]]"
_NOT_WITHIN_A_WORD = f"(?:(?<!{_IN_WORD})|(?!{_IN_WORD}))"
_BRANCHES_TRIED_IN_TURN = 12
_NEEDS_ESCAPE = re.compile(r"[^\w ]|_")
ONLY_A_TERM = re.compile(r"(?:\\A.*\\z\|)?", re.DOTALL)
"""Where an earlier step isolates a glossary's terms, the split pattern starts like this."""


def term_patterns(spellings: Sequence[str]) -> tuple[str, str]:
    """Return one pattern for the terms in running text, and one for a text that is only a term."""
    any_term = any_of(spellings)
    return rf"{_NOT_WITHIN_A_WORD}{any_term}{_NOT_WITHIN_A_WORD}(?!\p{{M}})", rf"\A{any_term}\z"


def finds_terms(pattern: str) -> bool:
    """Say whether this is the first of the `term_patterns`."""
    return pattern.startswith(_NOT_WITHIN_A_WORD)


def any_of(spellings: Sequence[str]) -> str:
    return _trie(sorted(set(spellings)))


def escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: rf"\x{{{ord(found[0]):X}}}", text)


def _trie(spellings: list[str]) -> str:
    """Return a pattern in the shape of a trie. A flat alternation would try each term at every character."""
    if len(spellings) <= 1:
        return escape("".join(spellings))
    shared = commonprefix(spellings)  # noqa: RUF071 (these are not paths)
    rests = [spelling[len(shared) :] for spelling in spellings if spelling != shared]
    # A comprehension would double the depth of recursion, and the longest terms would exceed the limit.
    branches = []
    for first, group in groupby(rests, key=lambda rest: rest[0]):
        branches.append((first, _trie(list(group))))
    return f"{escape(shared)}(?:{_any_branch(branches)}){'?' if spellings[0] == shared else ''}"


def _any_branch(branches: list[tuple[str, str]]) -> str:
    """Join the branches. Many of them, as in Chinese, are halved by a look-ahead at the next character."""
    if len(branches) <= _BRANCHES_TRIED_IN_TURN:
        return "|".join(pattern for _, pattern in branches)
    halves = branches[: len(branches) // 2], branches[len(branches) // 2 :]
    return "|".join(
        f"(?=[{escape(half[0][0])}-{escape(half[-1][0])}])(?:{_any_branch(half)})" for half in halves
    )
