"""This module measures how a tokenizer segments terms where they occur in a text.

A span is whole when it has exactly one piece, and that token spells all of it as the normaliser writes it.
An unknown token never does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.report import TermFigures
from wholeword.evaluation.text.encoding import Tokens, encode_terms
from wholeword.evaluation.text.sample_text import Occurrences, TermText, Text
from wholeword.evaluation.text.spans import Labels, label_spans, slices
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.native.kernels import F64, I64, Mask

HISTOGRAM_BARS = 8


@dataclass(frozen=True)
class Spans:
    """This holds occurrences together with the text that they are in."""

    text: Text
    found: Occurrences

    @cached_property
    def labels(self) -> Labels:
        return label_spans(self.text.points, self.found.starts, self.found.ends)

    @cached_property
    def spellings(self) -> list[str]:
        """List the text of each label."""
        first = self.labels.first
        return slices(self.text.joined, self.found.starts[first], self.found.ends[first])

    def representative(self, among: Mask | None = None) -> I64:
        """Pick one occurrence of each item: in its most frequent spelling, and after a space if possible."""
        rows = np.arange(len(self.found.item)) if among is None else np.flatnonzero(among)
        label = self.labels.of_span[rows]
        after_space = self.text.points[self.found.starts[rows] - 1] == ord(" ")
        ranked = rows[np.lexsort((-2 * np.bincount(label)[label] - after_space, self.found.item[rows]))]
        return ranked[np.flatnonzero(np.diff(self.found.item[ranked], prepend=-1))]


@dataclass(frozen=True)
class Segmentations:
    """This says how one tokenizer segments some spans. Each array has one item per span."""

    spans: Spans
    tokens: Tokens
    first_token: I64
    pieces: I64
    whole: Mask
    has_unknown: Mask

    def ids(self, occurrences: I64) -> list[list[int]]:
        starts, counts = self.first_token[occurrences].tolist(), self.pieces[occurrences].tolist()
        return [self.tokens.ids[at : at + count].tolist() for at, count in zip(starts, counts, strict=True)]


def segment_spans(tokenizer: MeasuredTokenizer, tokens: Tokens, spans: Spans) -> Segmentations:
    first, pieces = tokens.pieces(spans.found, tokenizer.loaded)
    single = np.flatnonzero(pieces == 1)
    pairs, pair_of = np.unique(
        spans.labels.of_span[single] << 32 | tokens.ids[first[single]], return_inverse=True
    )
    labels, ids = (pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist()
    with library_faults(f"{tokenizer.name} cannot decode its own tokens"):
        decoded = tokenizer.backend.decode_batch([[each] for each in ids])
    unknown = tokenizer.layout.unknown_id
    spells_it = [
        token != unknown and _spells(tokenizer, fold_case(text), spans.spellings[label])
        for label, token, text in zip(labels, ids, decoded, strict=True)
    ]
    whole = np.zeros(len(pieces), bool)
    whole[single] = np.array(spells_it, bool)[pair_of]
    unknowns = np.flatnonzero(tokens.ids == unknown) if unknown is not None else np.zeros(0, np.int64)
    has_unknown = np.searchsorted(unknowns, first) < np.searchsorted(unknowns, first + pieces)
    return Segmentations(spans, tokens, first, pieces, whole, has_unknown)


def _spells(tokenizer: MeasuredTokenizer, token: str, spelling: str) -> bool:
    return fold_case(spelling) in token or fold_case(tokenizer.normalized(spelling) or spelling) in token


def segment_alone(tokenizer: MeasuredTokenizer, text: TermText, items: I64 | None = None) -> Segmentations:
    """Segment terms that stand in no text. `items` gives their indexes in a longer list."""
    spans = Spans(text, text.terms if items is None else text.terms._replace(item=items))
    return segment_spans(tokenizer, encode_terms(tokenizer.loaded, text), spans)


class TermSet:
    """This holds terms, their occurrences in a text, and a separate text for the terms that do not occur."""

    def __init__(self, terms: Sequence[str], text: Text, found: Occurrences) -> None:
        self.terms = terms
        self.seen = Spans(text, found)
        self.counts = np.bincount(found.item, minlength=len(terms))
        self.missing = np.flatnonzero(self.counts == 0)
        self.unseen = TermText([terms[index] for index in self.missing.tolist()])


class TermSegmentations:
    """This says how one tokenizer segments a set of terms. Each array has one item per term."""

    def __init__(self, tokenizer: MeasuredTokenizer, tokens: Tokens, terms: TermSet) -> None:
        self.tokenizer, self.terms = tokenizer, terms
        self.seen = segment_spans(tokenizer, tokens, terms.seen)
        self.unseen = segment_alone(tokenizer, terms.unseen, terms.missing)
        self.total_pieces = self._sum_by_term(self.seen.pieces, self.unseen.pieces)
        self._total_whole = self._sum_by_term(self.seen.whole, self.unseen.whole)
        measured = np.maximum(terms.counts, 1)
        self.mean_pieces = self.total_pieces / measured
        self.whole_share = self._total_whole / measured
        self.unknown_share = self._sum_by_term(self.seen.has_unknown, self.unseen.has_unknown) / measured

    def figures(self) -> TermFigures | None:
        return self.figures_of(np.arange(len(self.terms.terms))) if self.terms.terms else None

    def figures_of(self, terms: I64) -> TermFigures:
        seen = terms[self.terms.counts[terms] > 0]
        occurrences = int(self.terms.counts[seen].sum())
        bars = np.clip(np.floor(self.mean_pieces[terms] + 0.5), 1, HISTOGRAM_BARS).astype(np.int64) - 1
        return TermFigures(
            terms=len(terms),
            seen_terms=len(seen),
            occurrences=occurrences,
            whole=ratio(self._total_whole[seen].sum(), occurrences),
            pieces=ratio(self.total_pieces[seen].sum(), occurrences),
            whole_by_term=self.whole_share[terms].mean(),
            pieces_by_term=self.mean_pieces[terms].mean(),
            histogram=np.bincount(bars, minlength=HISTOGRAM_BARS).tolist(),
        )

    def _sum_by_term(self, seen: I64 | Mask, unseen: I64 | Mask) -> F64:
        items = np.concatenate([self.terms.seen.found.item, self.terms.missing])
        return np.bincount(items, np.concatenate([seen, unseen]), len(self.terms.terms)).astype(np.float64)


def mean(values: I64 | Mask) -> float | None:
    return float(values.mean()) if len(values) else None


def ratio(amount: float, per: float | None) -> float | None:
    return float(amount / per) if per else None
