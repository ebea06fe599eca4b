"""This module counts the contexts in which each word stands, as far as they tell names from other words."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.native.kernels import I64, Mask
from wholeword.native.threads import reduce_on_threads
from wholeword.privacy import lexicon as lx
from wholeword.privacy.lexicon import Lexicon, Tokens
from wholeword.progress import Progress

_MOST_LINKS = 4
"""This many initials, particles and marks may stand between two parts of a name."""


class Contexts(NamedTuple):
    """For one shard, these are positions of tokens. For a whole corpus, they are counts by key."""

    titled: I64
    """The word follows a title: `Dr. Okafor`."""
    cued: I64
    """The word has a capital, and follows a role or stands by an initial: `Patient Okafor`, `C. Okafor`."""
    as_a_noun: I64
    """The word has a capital, but names a thing: `the Borrower`, `eine akute Pankreatitis`, `Wilms tumor`."""
    as_a_german_noun: I64
    """The word is a noun, and its article is German."""
    in_account: I64
    """The word is written as logins are: `user cokafor`, `cokafor42`, `chidi.okafor`."""


class Pairs(NamedTuple):
    """These are the distinct pairs of capitalised neighbours, as keys: `Chidi Okafor`, `Okafor, Chidi`."""

    first: I64
    second: I64
    has_comma: Mask
    occurrences: I64


def survey(lexicon: Lexicon, corpora: Sequence[Corpus], progress: Progress) -> tuple[Contexts, Pairs]:
    size = len(lexicon.keys)

    def add(total: tuple[I64, Counter[int]], item: tuple[Corpus, int]) -> None:
        tokens = lexicon.tokens(item[0].load_shard(item[1]))
        for counts, at in zip(total[0], find_contexts(tokens), strict=True):
            np.add.at(counts, lexicon.key_of_row[tokens.rows[at]], 1)
        first, second, has_comma = find_pairs(tokens)
        first, second = (lexicon.key_of_row[tokens.rows[at]] for at in (first, second))
        total[1].update(((first * size + second) * 2 + has_comma).tolist())

    totals = reduce_on_threads(
        [(corpus, index) for corpus in corpora for index in range(corpus.summary.shards)],
        lambda: (np.zeros((len(Contexts._fields), size), np.int64), Counter[int]()),
        add,
        lambda done: progress("counting", done),
    )
    pairs = sum((each for _, each in totals), Counter[int]())
    packed, occurrences = (np.fromiter(each, np.int64) for each in (pairs, pairs.values()))
    contexts = Contexts(*np.sum([each for each, _ in totals], axis=0))
    return contexts, Pairs(packed // 2 // size, packed // 2 % size, packed % 2 == 1, occurrences)


def find_contexts(tokens: Tokens) -> Contexts:
    has = tokens.has
    titled = _after(tokens, lx.HONORIFIC, lx.DOT | lx.COLON)
    # In `to name tablets` and `20 ms later`, the next word is no name.
    titled = titled[~has(titled, lx.LOWER) | has(titled - 1, lx.DOT | lx.COLON)]
    roles = _after(tokens, lx.ROLE, lx.COLON | lx.COMMA)
    initials = tokens.where(lx.INITIAL)
    initials = initials[has(initials + 1, lx.DOT) & ~has(initials - 2, lx.ABBREVIATING)]
    beside_initial = np.r_[initials - 1, initials + 2]
    cued = np.r_[
        roles[has(roles, lx.CAPITALIZED | lx.CASELESS)], beside_initial[has(beside_initial, lx.TITLE)]
    ]
    capitalized = tokens.where(lx.CAPITALIZED)
    following = capitalized + 1 + has(capitalized + 1, lx.POSSESSIVE)
    is_eponym = has(following, lx.EPONYMOUS) & has(following, lx.LOWER)
    nouns = capitalized[follows_article(tokens, capitalized) | is_eponym]
    german = capitalized[follows_article(tokens, capitalized, lx.GERMAN)]
    return Contexts(titled, np.unique(cued), nouns, german, _accounts(tokens))


def follows_article(tokens: Tokens, at: I64, articles: int = lx.ARTICLE) -> Mask:
    has = tokens.has
    # `van der Berg` has no article.
    directly = has(at - 1, articles) & ~(has(at - 1, lx.PARTICLE) & has(at - 2, lx.PARTICLE))
    with_adjective = has(at - 2, articles) & has(at - 1, lx.INFLECTED) & ~has(at - 1, lx.CUE)
    return (directly | with_adjective) & has(at, lx.SPACED)


def find_pairs(tokens: Tokens) -> tuple[I64, I64, Mask]:
    """Return the positions of neighbours that could be one name, and whether a comma is between them."""
    has, at = tokens.has, tokens.where(lx.CAPITALIZED)
    at = at[~has(at, lx.CUE)]
    first, second = at[:-1], at[1:]
    is_linked = second - first <= _MOST_LINKS + 1
    for step in range(1, _MOST_LINKS + 1):
        link = np.minimum(first + step, second)
        is_initials_dot = has(link, lx.DOT) & has(link - 1, lx.INITIAL)
        is_linked &= (link == second) | has(link, lx.HYPHEN | lx.INITIAL | lx.PARTICLE) | is_initials_dot
    is_linked &= (second - first > 1) | has(second, lx.SPACED)
    # A comma between two words may be that of `Okafor, Chidi`, but three words with commas are a list.
    has_comma = (second - first == 2) & has(first + 1, lx.COMMA)
    has_comma &= ~np.roll(has_comma, 1) & ~np.roll(has_comma, -1) | (len(first) == 1)
    kept = (is_linked | has_comma) & ~follows_article(tokens, first)
    return first[kept], second[kept], has_comma[kept]


def _after(tokens: Tokens, cue: int, marks: int) -> I64:
    """Return the words that follow a cue, with at most one of the marks between."""
    at = tokens.where(cue) + 1
    at += tokens.has(at, marks)
    return at[tokens.has(at, lx.WORD)]


def _accounts(tokens: Tokens) -> I64:
    has, marks = tokens.has, tokens.where(lx.DIGITS | lx.DOT | lx.GLUE)
    marks = marks[~has(marks, lx.SPACED) & has(marks - 1, lx.LOWER)]
    joining = marks[~has(marks, lx.DIGITS) & has(marks + 1, lx.LOWER) & ~has(marks + 1, lx.SPACED)]
    before_digits = marks[has(marks, lx.DIGITS)] - 1
    return np.unique(np.r_[_after(tokens, lx.LOGIN, lx.COLON), joining - 1, joining + 1, before_digits])
