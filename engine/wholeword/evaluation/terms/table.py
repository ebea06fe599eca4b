"""This module builds the term table, which has each term's pieces under each tokenizer, and sums it up."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from wholeword.corpus.glossary import Glossary, Term
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.report import (
    CategoryReport,
    Change,
    TermChanges,
    TermCut,
    TermRow,
    TermSource,
)
from wholeword.evaluation.terms.segmentations import TermSegmentations
from wholeword.native.kernels import I64, Mask

WORST_TERMS = 25
MOST_CATEGORIES = 500

_CHANGES: dict[int, Change] = {1: "better", 0: "same", -1: "worse"}


def distinct_terms(glossary: Glossary | None) -> list[Term]:
    """Keep the first of the terms that differ only in case, since terms are matched in any case."""
    first: dict[str, Term] = {}
    for term in glossary.terms if glossary else ():
        first.setdefault(fold_case(term.text), term)
    return list(first.values())


def term_rows(
    source: TermSource, segmented: Sequence[TermSegmentations], baseline: int | None, costs: Iterable[int]
) -> list[TermRow]:
    ours, terms, showable = segmented[0], segmented[0].terms, None
    rows = [
        TermRow(term=term, source=source, occurrences=count, unseen=not count, cost=cost, cuts=[])
        for term, count, cost in zip(terms.terms, terms.counts.tolist(), costs, strict=True)
    ]
    if baseline is not None:
        saved, direction, showable = _compare(ours, segmented[baseline])
        for row, tokens, sign in zip(rows, saved.tolist(), direction.tolist(), strict=True):
            row.tokens_saved, row.change = tokens, _CHANGES[sign]
    shown = terms.seen.representative(showable)
    for each in segmented:
        seen, unseen = iter(each.seen.ids(shown)), iter(each.unseen.ids(np.arange(len(each.unseen.pieces))))
        for row, mean, whole in zip(rows, each.mean_pieces.tolist(), each.whole_share.tolist(), strict=True):
            pieces = each.tokenizer.show(next(unseen if row.unseen else seen))
            row.cuts.append(TermCut(pieces=pieces, mean_pieces=mean, whole=whole))
    return rows


def _compare(ours: TermSegmentations, theirs: TermSegmentations) -> tuple[I64, I64, Mask]:
    """Return each term's saving and direction of change, and the occurrences that show that change."""
    saved = (theirs.total_pieces - ours.total_pieces).astype(np.int64)
    direction = np.sign(np.where(saved != 0, saved, ours.whole_share - theirs.whole_share)).astype(np.int64)
    # A single unknown token is short, but it is not a gain.
    lost_by_us, lost_by_them = ours.unknown_share > 0.5, theirs.unknown_share > 0.5
    direction[lost_by_us & ~lost_by_them], direction[lost_by_them & ~lost_by_us] = -1, 1
    term = ours.terms.seen.found.item
    shows_it = np.sign(theirs.seen.pieces - ours.seen.pieces) == direction[term]
    has_none = np.bincount(term[shows_it], minlength=len(saved)) == 0
    return saved, direction, shows_it | has_none[term]


def term_changes(rows: Sequence[TermRow]) -> TermChanges:
    counts = Counter((row.unseen, row.change) for row in rows)
    seen, unseen = ({change: counts[it, change] for change in _CHANGES.values()} for it in (False, True))
    worse = (row for row in rows if row.change == "worse")
    worst = sorted(worse, key=lambda row: (row.unseen, row.tokens_saved or 0))[:WORST_TERMS]
    return TermChanges.model_validate({**seen, "unseen": unseen, "worst": worst})


def category_reports(terms: Sequence[Term], segmented: Sequence[TermSegmentations]) -> list[CategoryReport]:
    members: dict[str | None, list[int]] = {}
    for index, term in enumerate(terms):
        members.setdefault(term.category, []).append(index)
    if members.keys() <= {None}:
        return []
    largest = sorted(members.items(), key=lambda item: -len(item[1]))[:MOST_CATEGORIES]
    return [
        CategoryReport(category=name, figures=[each.figures_of(np.array(indexes)) for each in segmented])
        for name, indexes in largest
    ]
