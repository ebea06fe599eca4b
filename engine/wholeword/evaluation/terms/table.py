"""The term table: each term's pieces under each tokenizer, and what follows from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wholeword.corpus.glossary import Glossary, Term
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.report import CategoryReport, Change, TermChanges, TermCut, TermRow, TermSource
from wholeword.evaluation.terms.segmentations import TermCuts
from wholeword.native.kernels import I64, Mask

WORST_TERMS = 25
MOST_CATEGORIES = 500

_CHANGES: dict[int, Change] = {1: "better", 0: "same", -1: "worse"}


class _Changes(NamedTuple):
    saved: I64
    direction: I64
    telling: Mask
    """The occurrences that go the way of their term, so that the pieces shown bear out its change."""


def distinct_terms(glossary: Glossary | None) -> list[Term]:
    """Terms are found in any letter case, so those that differ in it alone are measured as the first."""
    first: dict[str, Term] = {}
    for term in glossary.terms if glossary else ():
        first.setdefault(fold_case(term.text), term)
    return list(first.values())


def term_rows(
    source: TermSource, cuts: Sequence[TermCuts], baseline: int | None, costs: Sequence[int]
) -> list[TermRow]:
    terms = cuts[0].terms
    changes = None if baseline is None else _compare(cuts[0], cuts[baseline])
    typical = terms.seen.typical(changes.telling if changes else None)
    columns = zip(*(_column(each, typical) for each in cuts), strict=True)
    rows = [
        TermRow(term=term, source=source, occurrences=count, unseen=not count, cost=cost, cuts=list(row))
        for term, count, cost, row in zip(terms.terms, terms.counts.tolist(), costs, columns, strict=True)
    ]
    if changes:
        for row, tokens, sign in zip(rows, changes.saved.tolist(), changes.direction.tolist(), strict=True):
            row.tokens_saved, row.change = tokens, _CHANGES[sign]
    return rows


def _compare(ours: TermCuts, theirs: TermCuts) -> _Changes:
    saved = (theirs.total_pieces - ours.total_pieces).astype(np.int64)
    direction = np.sign(np.where(saved != 0, saved, ours.whole_share - theirs.whole_share)).astype(np.int64)
    # One unknown token is short, and no gain.
    lost_by_us, lost_by_them = ours.unknown_share > 0.5, theirs.unknown_share > 0.5
    direction[lost_by_us & ~lost_by_them], direction[lost_by_them & ~lost_by_us] = -1, 1
    term = ours.terms.seen.found.item
    shows_it = np.sign(theirs.seen.pieces - ours.seen.pieces) == direction[term]
    has_none = np.bincount(term[shows_it], minlength=len(saved)) == 0
    return _Changes(saved, direction, shows_it | has_none[term])


def _column(cuts: TermCuts, typical: I64) -> list[TermCut]:
    seen, unseen = iter(cuts.seen.ids(typical)), iter(cuts.unseen.ids(np.arange(len(cuts.unseen.pieces))))
    figures = zip(
        cuts.terms.counts.tolist(), cuts.mean_pieces.tolist(), cuts.whole_share.tolist(), strict=True
    )
    return [
        TermCut(pieces=cuts.candidate.show(next(seen if count else unseen)), mean_pieces=pieces, whole=whole)
        for count, pieces, whole in figures
    ]


def term_changes(rows: Sequence[TermRow]) -> TermChanges:
    worse = [row for row in rows if row.change == "worse"]
    better = sum(row.change == "better" for row in rows)
    worst = sorted(worse, key=lambda row: (row.unseen, row.tokens_saved or 0))[:WORST_TERMS]
    return TermChanges(better=better, same=len(rows) - better - len(worse), worse=len(worse), worst=worst)


def category_reports(terms: Sequence[Term], cuts: Sequence[TermCuts]) -> list[CategoryReport]:
    members: dict[str | None, list[int]] = {}
    for index, term in enumerate(terms):
        members.setdefault(term.category, []).append(index)
    if members.keys() <= {None}:
        return []
    largest = sorted(members, key=lambda category: -len(members[category]))[:MOST_CATEGORIES]
    return [
        CategoryReport(
            category=category, figures=[each.figures_of(np.array(members[category])) for each in cuts]
        )
        for category in largest
    ]
