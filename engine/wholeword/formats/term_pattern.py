"""This module writes regular expressions that find any of many terms or phrases, longest first."""

import re
from collections.abc import Sequence
from itertools import groupby
from os.path import commonprefix

from wholeword.corpus.characters import UNSPACED_SCRIPTS

_IN_WORD = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{UNSPACED_SCRIPTS}]]"
_NOT_WITHIN_A_WORD = f"(?:(?<!{_IN_WORD})|(?!{_IN_WORD}))"
_BRANCHES_TRIED_IN_TURN = 12

GPT2_WITH_SINGLE_DIGITS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+"
"""This pattern splits as GPT-2's does after a step that isolates each digit, as in SmolLM2."""
_WORD_ENDS = (
    "(?![^ ])",
    r"(?<=[\p{L}\p{N}])(?![\p{L}\p{M}\p{N}\x{200C}\x{200D}'])",
    r"(?<=[\p{L}\p{N}])(?=')",
    r"(?<=-)(?=\p{L})",
)
"""A split may end a word before a space, after its last letter, before an apostrophe, and after a hyphen."""
PHRASE_ENDINGS = [f"(?:{'|'.join(_WORD_ENDS[:count])})" for count in range(len(_WORD_ENDS), 0, -1)]
"""Each of these says where a phrase may end. The first allows the most places."""


def term_patterns(spellings: Sequence[str]) -> tuple[str, str]:
    """Return one pattern for the terms in running text, and one for a text that is only a term."""
    any_term = any_of(spellings)
    return rf"{_NOT_WITHIN_A_WORD}{any_term}{_NOT_WITHIN_A_WORD}(?!\p{{M}})", rf"\A{any_term}\z"


def phrase_pattern(terms: Sequence[str], phrases: Sequence[str], rests: Sequence[str], ending: str) -> str:
    """Return alternatives to put in front of a split pattern. They make one word of each term or phrase.

    Terms come first, and a phrase does not match if one of `rests` follows it.
    """
    guard = f"(?!{any_of(rests)}{ending})" if rests else ""
    tries = [any_of(spellings) + after for spellings, after in ((terms, ""), (phrases, guard)) if spellings]
    return "".join(f"{trie}{ending}|" for trie in tries)


def parse_phrase_pattern(pattern: str) -> tuple[list[str], str]:
    """Return the tries of the `phrase_pattern` that the pattern starts with, if any, and the rest of it."""
    for ending in PHRASE_ENDINGS:
        head, found, rest = pattern.rpartition(f"{ending}|")
        if found:
            return [it for it in re.split(rf"{re.escape(ending)}[|)]|\(\?!", head) if it], rest
    return [], pattern


def any_of(spellings: Sequence[str]) -> str:
    return _trie(sorted(set(spellings)))


def escape(text: str) -> str:
    return "".join(
        letter if letter.isalnum() or letter == " " else rf"\x{{{ord(letter):X}}}" for letter in text
    )


def _trie(spellings: list[str]) -> str:
    """Return a pattern in the shape of a trie. A flat alternation would try each term at every character."""
    shared = commonprefix(spellings)  # noqa: RUF071 (these are not paths)
    rests = [spelling[len(shared) :] for spelling in spellings if spelling != shared]
    if not rests:
        return escape(shared)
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
