"""How a tokenizer cuts terms where they stand.

A span is whole when exactly one token overlaps it and that token spells all of it, which an unknown token
never does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.report import TermFigures
from wholeword.evaluation.text.encoding import Tokens, encode_running
from wholeword.evaluation.text.sample_text import Occurrences, Text
from wholeword.evaluation.text.spans import Labels, commonest_in_groups, label_spans, slices
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.native.kernels import F64, I64, Mask

HISTOGRAM_BARS = 8


@dataclass(frozen=True)
class Spans:
    """Occurrences, with the text that they are in."""

    text: Text
    found: Occurrences
    stand_alone: bool = False
    """True when each is a document of its own, after a space."""

    @cached_property
    def labels(self) -> Labels:
        return label_spans(self.text.points, self.found.starts, self.found.ends)

    @cached_property
    def spellings(self) -> list[str]:
        """By label."""
        return slices(
            self.text.joined, self.found.starts[self.labels.first], self.found.ends[self.labels.first]
        )

    def typical(self, among: Mask | None = None) -> I64:
        """For each item that has any, an occurrence in its commonest spelling, after a space if one is."""
        rows = np.arange(len(self.found.item)) if among is None else np.flatnonzero(among)
        label = self.labels.of_span[rows]
        after_space = self.text.points[self.found.starts[rows] - 1] == ord(" ")
        return rows[commonest_in_groups(self.found.item[rows], 2 * np.bincount(label)[label] + after_space)]


@dataclass(frozen=True)
class Cuts:
    """One item per occurrence."""

    spans: Spans
    tokens: Tokens
    first_token: I64
    pieces: I64
    whole: Mask
    has_unknown: Mask

    def ids(self, occurrences: I64) -> list[list[int]]:
        starts, counts = self.first_token[occurrences].tolist(), self.pieces[occurrences].tolist()
        return [self.tokens.ids[at : at + count].tolist() for at, count in zip(starts, counts, strict=True)]


def measure_cuts(candidate: Candidate, tokens: Tokens, spans: Spans) -> Cuts:
    first, pieces = tokens.overlapping(spans.found)
    single = np.flatnonzero(pieces == 1)
    pairs, pair_of = np.unique(
        spans.labels.of_span[single] << 32 | tokens.ids[first[single]], return_inverse=True
    )
    labels, ids = (pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist()
    with library_faults(f"{candidate.name} cannot decode its own tokens"):
        decoded = candidate.tokenizer.decode_batch([[each] for each in ids])
    unknown = candidate.layout.unknown_id
    spells_it = [
        token != unknown and fold_case(spans.spellings[label]) in fold_case(text)
        for label, token, text in zip(labels, ids, decoded, strict=True)
    ]
    whole = np.zeros(len(pieces), bool)
    whole[single] = np.array(spells_it, bool)[pair_of]
    unknowns = np.flatnonzero(tokens.ids == unknown) if unknown is not None else np.zeros(0, np.int64)
    has_unknown = np.searchsorted(unknowns, first) < np.searchsorted(unknowns, first + pieces)
    return Cuts(spans, tokens, first, pieces, whole, has_unknown)


class TermSet:
    """Terms, where they occur in a text, and a stand-in text for those that do not."""

    def __init__(self, terms: Sequence[str], text: Text, found: Occurrences) -> None:
        self.terms = terms
        self.seen = Spans(text, found)
        self.counts = np.bincount(found.item, minlength=len(terms))
        missing = np.flatnonzero(self.counts == 0)
        alone, places = Text.after_spaces([terms[index] for index in missing.tolist()])
        self.unseen = Spans(alone, places._replace(item=missing), stand_alone=True)


class TermCuts:
    """One tokenizer on a set of terms."""

    def __init__(self, candidate: Candidate, tokens: Tokens, terms: TermSet) -> None:
        self.candidate, self.terms = candidate, terms
        self.seen = measure_cuts(candidate, tokens, terms.seen)
        self.unseen = measure_cuts(
            candidate, encode_running(candidate.loaded, terms.unseen.text), terms.unseen
        )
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
        items = np.concatenate([self.terms.seen.found.item, self.terms.unseen.found.item])
        return np.bincount(items, np.concatenate([seen, unseen]), len(self.terms.terms)).astype(np.float64)


def mean(values: I64 | Mask) -> float | None:
    return float(values.mean()) if len(values) else None


def ratio(amount: float, per: float | None) -> float | None:
    return float(amount / per) if per else None
