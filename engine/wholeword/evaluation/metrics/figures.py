"""This module computes the figures of `CorpusReport`: token counts, vocabulary use and savings."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wholeword.corpus.characters import SPACE
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.report import ContextFit, Measurement, Saving
from wholeword.evaluation.terms.segmentations import TermSegmentations, TermSet, mean, ratio
from wholeword.evaluation.text.encoding import Tokens, count_round_trip_failures
from wholeword.evaluation.text.sample_text import TermText, Text
from wholeword.native.kernels import I64, Mask

CONTEXT_LENGTHS = (512, 1024, 2048, 4096, 8192, 32768, 131072)
RENYI_ORDER = 2.5
RARE_BELOW = 5
FEWEST_FOR_INTERVAL = 10

_RESAMPLES = 1000
_RESAMPLED_GROUPS = 2000


class TokenizedText:
    """This holds one tokenizer's tokens of a text, and its segmentations of the terms in that text."""

    def __init__(
        self, text: Text, terms: Sequence[TermSet], tokenizer: MeasuredTokenizer, tokens: Tokens
    ) -> None:
        """`terms` has three sets: the jargon, the glossary's terms and the mined terms."""
        self.tokenizer, self.text, self.tokens = tokenizer, text, tokens
        self.jargon, self.glossary, self.mined = (TermSegmentations(tokenizer, tokens, it) for it in terms)

    @cached_property
    def counts(self) -> I64:
        """Count how often each id occurs."""
        return np.bincount(self.tokens.ids, minlength=max(self.tokenizer.token_bytes, default=0) + 1)

    @cached_property
    def is_byte_piece(self) -> Mask:
        """Mark the ids that occur and are a fallback byte or only part of a character."""
        marked, used = np.zeros(len(self.counts), bool), np.flatnonzero(self.counts)
        marked[used] = list(map(self.tokenizer.is_byte_piece, used.tolist()))
        return marked

    def count_unknown(self, counts: I64) -> int:
        unknown_id = self.tokenizer.layout.unknown_id
        return 0 if unknown_id is None else int(counts[unknown_id])

    def measurement(self, index: int) -> Measurement:
        text, counts, size = self.text, self.counts, self.tokenizer.size
        tokens, words, used = len(self.tokens.ids), text.count_words(), int(np.count_nonzero(counts))
        lengths = self.tokens.per_document
        return Measurement(
            tokenizer=index,
            tokens=tokens,
            bytes_per_token=ratio(text.byte_lengths.sum(), tokens),
            characters_per_token=ratio((text.ends - text.starts).sum(), tokens),
            tokens_per_word=ratio(tokens, words),
            words_split=mean(self.tokens.overlapping(text.words.found)[1] > 1) if words else None,
            unknown_tokens=self.count_unknown(counts),
            unknown_rate=self.count_unknown(counts) / max(tokens, 1),
            byte_fallback_rate=int(counts[self.is_byte_piece].sum()) / max(tokens, 1),
            round_trip_failures=count_round_trip_failures(self.tokenizer.loaded, text, self.tokens),
            normalized_share=normalized_share(self.tokenizer, text),
            entries_used=used,
            vocabulary_used=used / max(size, 1),
            rare_entries=int(np.count_nonzero((counts > 0) & (counts < RARE_BELOW))),
            unused_entries=size - used,
            renyi_efficiency=renyi_efficiency(counts, size),
            context_fit=[
                ContextFit(length=each, share=mean(lengths <= each) or 0) for each in CONTEXT_LENGTHS
            ],
            jargon=self.jargon.figures(),
            glossary=self.glossary.figures(),
            mined=self.mined.figures(),
        )


def renyi_efficiency(counts: I64, size: int) -> float | None:
    """Divide the tokens' Rényi entropy by that of a vocabulary used evenly (Zouhar et al., 2023)."""
    if not counts.any() or size < 2:
        return None
    shares = counts[counts > 0] / counts.sum()
    return abs(math.log((shares**RENYI_ORDER).sum()) / (1 - RENYI_ORDER)) / math.log(size)


def normalized_share(tokenizer: MeasuredTokenizer, text: Text) -> float:
    normalizer = tokenizer.backend.normalizer
    if normalizer is None:
        return 0.0
    counts = np.bincount(text.points[text.classes & SPACE == 0])
    padding = " " + (tokenizer.layout.space_mark or "")
    changed = [
        point
        for point in np.flatnonzero(counts).tolist()
        if normalizer.normalize_str(chr(point)).strip(padding) != chr(point)
    ]
    return int(counts[changed].sum()) / max(int(counts.sum()), 1)


def measure_saving(tokenized: Sequence[TokenizedText], subject: int, baseline: int) -> Saving:
    ours, theirs = tokenized[subject].tokens.per_document, tokenized[baseline].tokens.per_document
    saved = int(theirs.sum() - ours.sum())
    share = saved / max(int(theirs.sum()), 1)
    # A list of terms is no sample of anything, so chance plays no part in its figures.
    is_list = isinstance(tokenized[subject].text, TermText)
    low, high = (None, None) if is_list else saving_interval(ours, theirs)
    return Saving(tokenizer=subject, baseline=baseline, tokens=saved, share=share, low=low, high=high)


def saving_interval(ours: I64, theirs: I64) -> tuple[float, float] | tuple[None, None]:
    """Bootstrap the 95% interval of the share saved, from each document's two token counts."""
    if len(ours) < FEWEST_FOR_INTERVAL:
        return None, None
    # Documents are in hash order, so these groups are random, and resampling them gives the same spread.
    groups = np.arange(len(ours)) % _RESAMPLED_GROUPS
    sums = [np.bincount(groups, tokens) for tokens in (ours, theirs)]
    # The legacy generator's stream is frozen, which keeps a report the same across NumPy's versions.
    drawn = np.random.RandomState(0).randint(len(sums[0]), size=(_RESAMPLES, len(sums[0])))
    ours_drawn, theirs_drawn = (each[drawn].sum(axis=1) for each in sums)
    low, high = np.quantile((theirs_drawn - ours_drawn) / np.maximum(theirs_drawn, 1), [0.025, 0.975])
    return float(low), float(high)
