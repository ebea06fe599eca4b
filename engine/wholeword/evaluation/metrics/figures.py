"""Every tokenizer on one sample: the figures of `CorpusReport`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeword.corpus.characters import SPACE
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.report import ContextFit, Measurement, Saving
from wholeword.evaluation.terms.segmentations import TermCuts, TermSet, mean, ratio
from wholeword.evaluation.text.encoding import Tokens, count_round_trip_failures
from wholeword.evaluation.text.sample_text import Text
from wholeword.native.kernels import I64, Mask

CONTEXT_LENGTHS = (512, 1024, 2048, 4096, 8192, 32768, 131072)
RENYI_ORDER = 2.5
RARE_BELOW = 5
FEWEST_FOR_INTERVAL = 10

_RESAMPLES = 1000
_RESAMPLED_GROUPS = 2000


@dataclass(frozen=True)
class TermSets:
    jargon: TermSet
    glossary: TermSet
    mined: TermSet


class Reading:
    """One tokenizer's tokens of a text, and how they cut its terms."""

    def __init__(self, candidate: Candidate, text: Text, tokens: Tokens, terms: TermSets) -> None:
        self.candidate, self.text, self.tokens = candidate, text, tokens
        self.jargon = TermCuts(candidate, tokens, terms.jargon)
        self.glossary = TermCuts(candidate, tokens, terms.glossary)
        self.mined = TermCuts(candidate, tokens, terms.mined)

    @cached_property
    def uses(self) -> I64:
        """By id."""
        return np.bincount(self.tokens.ids, minlength=max(self.candidate.spellings, default=0) + 1)

    @cached_property
    def is_byte_piece(self) -> Mask:
        """By id, among those used."""
        marked, used = np.zeros(len(self.uses), bool), np.flatnonzero(self.uses)
        marked[used] = list(map(self.candidate.is_byte_piece, used.tolist()))
        return marked

    def unknown(self, uses: I64) -> int:
        unknown_id = self.candidate.layout.unknown_id
        return 0 if unknown_id is None else int(uses[unknown_id])

    def measurement(self, index: int) -> Measurement:
        text, uses, size = self.text, self.uses, self.candidate.size
        tokens, words, used = len(self.tokens.ids), text.count_words(), int(np.count_nonzero(uses))
        lengths = self.tokens.per_document
        return Measurement(
            tokenizer=index,
            tokens=tokens,
            bytes_per_token=ratio(text.byte_lengths.sum(), tokens),
            characters_per_token=ratio((text.ends - text.starts).sum(), tokens),
            tokens_per_word=ratio(tokens, words),
            words_split=mean(self.tokens.are_split(text.words.found)) if words else None,
            unknown_tokens=self.unknown(uses),
            unknown_rate=self.unknown(uses) / max(tokens, 1),
            byte_fallback_rate=int(uses[self.is_byte_piece].sum()) / max(tokens, 1),
            round_trip_failures=count_round_trip_failures(self.candidate.loaded, text, self.tokens),
            normalized_share=normalized_share(self.candidate, text),
            entries_used=used,
            vocabulary_used=used / max(size, 1),
            rare_entries=int(np.count_nonzero((uses > 0) & (uses < RARE_BELOW))),
            unused_entries=size - used,
            renyi_efficiency=renyi_efficiency(uses, size),
            context_fit=[
                ContextFit(length=each, share=mean(lengths <= each) or 0) for each in CONTEXT_LENGTHS
            ],
            jargon=self.jargon.figures(),
            glossary=self.glossary.figures(),
            mined=self.mined.figures(),
        )


def renyi_efficiency(uses: I64, size: int) -> float | None:
    """The Rényi entropy of the tokens over that of a vocabulary used evenly (Zouhar et al., 2023)."""
    if not uses.any() or size < 2:
        return None
    shares = uses[uses > 0] / uses.sum()
    return abs(math.log((shares**RENYI_ORDER).sum()) / (1 - RENYI_ORDER)) / math.log(size)


def normalized_share(candidate: Candidate, text: Text) -> float:
    normalizer = candidate.tokenizer.normalizer
    if normalizer is None:
        return 0.0
    counts = np.bincount(text.points[text.classes & SPACE == 0])
    padding = " " + (candidate.layout.space_mark or "")
    changed = [
        point
        for point in np.flatnonzero(counts).tolist()
        if normalizer.normalize_str(chr(point)).strip(padding) != chr(point)
    ]
    return int(counts[changed].sum()) / max(int(counts.sum()), 1)


def savings(readings: Sequence[Reading], pairs: Sequence[tuple[int, int]]) -> list[Saving]:
    found = []
    for subject, baseline in pairs:
        ours, theirs = readings[subject].tokens.per_document, readings[baseline].tokens.per_document
        saved, total = int(theirs.sum() - ours.sum()), int(theirs.sum())
        low, high = saving_interval(ours, theirs)
        share = saved / max(total, 1)
        found.append(
            Saving(tokenizer=subject, baseline=baseline, tokens=saved, share=share, low=low, high=high)
        )
    return found


def saving_interval(ours: I64, theirs: I64) -> tuple[float, float] | tuple[None, None]:
    """A percentile bootstrap of the share saved, from each document's tokens under both tokenizers."""
    if len(ours) < FEWEST_FOR_INTERVAL:
        return None, None
    # Documents are in hash order, so these groups are random, and resampling them spreads the same way.
    groups = np.arange(len(ours)) % _RESAMPLED_GROUPS
    sums = [np.bincount(groups, tokens) for tokens in (ours, theirs)]
    # The legacy generator's stream is frozen, which keeps a report the same across NumPy's versions.
    drawn = np.random.RandomState(0).randint(len(sums[0]), size=(_RESAMPLES, len(sums[0])))
    ours_drawn, theirs_drawn = (each[drawn].sum(axis=1) for each in sums)
    low, high = np.quantile((theirs_drawn - ours_drawn) / np.maximum(theirs_drawn, 1), [0.025, 0.975])
    return float(low), float(high)
