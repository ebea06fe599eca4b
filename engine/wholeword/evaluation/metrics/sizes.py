"""This module measures what a smaller vocabulary would cost, by truncating the trained one."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.metrics.figures import TokenizedText
from wholeword.evaluation.report import SizePoint, SizeTradeOff
from wholeword.evaluation.terms.segmentations import mean, ratio
from wholeword.evaluation.text.encoding import encode_ids
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.spans import slices
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.native.kernels import I64

TOLERATED_TOKENS, TOLERATED_JARGON = 0.01, 0.02
"""A smaller size is suggested only if it adds no more tokens, and loses no more whole jargon, than this."""

_STEPS_BY_UNDOING, _STEPS_BY_ENCODING = 8, 4
_PASSAGES, _PASSAGE_CHARACTERS = 400, 250


class _Result(NamedTuple):
    size: int
    tokens: int
    jargon_whole: float | None


def size_trade_off(tokenized: TokenizedText, training: TrainingFacts) -> SizeTradeOff | None:
    if training.smaller is None:
        return None
    size, fixed, hidden_size = tokenized.tokenizer.size, training.smallest_size, training.spec.hidden_size
    parts = None if training.base else _merged_parts(tokenized.tokenizer, fixed)
    if parts is not None:
        sample_bytes = int(tokenized.text.byte_lengths.sum())
        results = _by_undoing_merges(tokenized, parts, _smaller_sizes(size, fixed, _STEPS_BY_UNDOING))
    else:
        passages = _passages(tokenized.text)
        sample_bytes = sum(len(passage.encode()) for passage in passages)
        sizes = _smaller_sizes(size, fixed, _STEPS_BY_ENCODING)
        results = _by_encoding(tokenized, passages, map(training.smaller, sizes))
    full = results[-1]
    points = [
        SizePoint(
            vocab_size=result.size,
            extra_tokens=(result.tokens - full.tokens) / max(full.tokens, 1),
            jargon_whole=result.jargon_whole,
            parameters=result.size * hidden_size,
        )
        for result in sorted({each.size: each for each in results if each.size <= size}.values())
    ]
    suggested = next(point for point in points if _loses_little(point, points[-1]))
    advice = _advice(suggested, points)
    if len(points) > 1 and (training.spec.phrases or training.vocabulary.terms):
        advice += " Truncating this vocabulary drops terms or phrases that a run of that size would keep."
    return SizeTradeOff(
        hidden_size=hidden_size,
        sample_bytes=sample_bytes,
        points=points,
        suggested_size=suggested.vocab_size,
        advice=advice,
    )


def _smaller_sizes(size: int, fixed: int, steps: int) -> list[int]:
    """Choose the sizes to try. The `fixed` entries, which are the alphabet or the base, must stay."""
    start = fixed if 2 * fixed > size else 0
    sizes = {start + (size - start) * step // steps for step in range(1, steps)}
    return sorted(each for each in sizes if fixed < each < size)


def _merged_parts(tokenizer: MeasuredTokenizer, fixed: int) -> list[tuple[str, str]] | None:
    """Return the merges if each makes one learned entry, in the order of the ids, and they make them all."""
    layout = tokenizer.layout
    if layout.kind != "BPE" or layout.ignore_merges:
        return None
    return layout.merges if layout.merged_ids == list(range(fixed, tokenizer.size)) else None


def _by_undoing_merges(
    tokenized: TokenizedText, merges: list[tuple[str, str]], sizes: list[int]
) -> list[_Result]:
    """Undo merges from the last one. Each token of a merge becomes its two parts, and no other changes."""
    ids, counts = tokenized.tokenizer.layout.vocab, tokenized.counts.tolist()
    jargon = tokenized.jargon.seen
    whole_ids = np.full(len(jargon.whole), len(counts))
    whole_ids[jargon.whole] = tokenized.tokens.ids[jargon.first_token[jargon.whole]]
    size, tokens, undone = len(counts), sum(counts), reversed(merges)
    results = []
    for wanted in [size, *reversed(sizes)]:
        while size > wanted:
            size -= 1
            tokens += counts[size]
            for part in next(undone):
                counts[ids[part]] += counts[size]
        results.append(_Result(size, tokens, mean(whole_ids < size)))
    return results[::-1]


def _by_encoding(
    tokenized: TokenizedText, passages: list[str], smaller: Iterable[LoadedTokenizer]
) -> list[_Result]:
    jargon, full = tokenized.jargon, tokenized.tokenizer
    # A word that the full vocabulary splits is split by every smaller one too.
    kept = np.flatnonzero(jargon.whole_share > 0)
    words = [jargon.terms.terms[at] for at in kept.tolist()]
    weights, total = (jargon.whole_share * jargon.terms.counts)[kept], int(jargon.terms.counts.sum())

    def measure(tokenizer: MeasuredTokenizer) -> tuple[int, int, I64]:
        tokens = sum(map(len, encode_ids(tokenizer.loaded, passages)))
        return tokenizer.size, tokens, np.fromiter(map(len, tokenizer.encode_words(words)), np.int64)

    measured = list(map(measure, chain(map(MeasuredTokenizer, smaller), [full])))
    *_, full_lengths = measured[-1]
    return [
        _Result(size, tokens, ratio(weights[lengths <= full_lengths].sum(), total))
        for size, tokens, lengths in measured
    ]


def _passages(text: Text) -> list[str]:
    """Take passages evenly from all over the text. Each starts and ends at a space, if it has enough."""
    if len(text.points) <= _PASSAGES * _PASSAGE_CHARACTERS:
        return list(text.documents)
    starts = np.linspace(0, len(text.points) - _PASSAGE_CHARACTERS, _PASSAGES).astype(np.int64)
    windows = slices(text.joined, starts, starts + _PASSAGE_CHARACTERS)
    return [each[each.find(" ") : each.rfind(" ")] if each.count(" ") > 15 else each for each in windows]


def _loses_little(point: SizePoint, full: SizePoint) -> bool:
    jargon_lost = (full.jargon_whole or 0) - (point.jargon_whole or 0)
    return point.extra_tokens <= TOLERATED_TOKENS and jargon_lost <= TOLERATED_JARGON


def _advice(suggested: SizePoint, points: list[SizePoint]) -> str:
    full = points[-1]
    if len(points) == 1:
        return f"Keep {full.vocab_size:,} entries: this vocabulary cannot be made smaller."
    other = points[-2] if suggested is full else suggested
    losses = [f"need {other.extra_tokens:.1%} more tokens"] if other.extra_tokens >= 0.0005 else []
    kept, before = (f"{point.jargon_whole or 0:.0%}" for point in (other, full))
    if kept != before:
        losses.append(f"keep {kept} of jargon whole instead of {before}")
    loss = " and ".join(losses) or "need no more tokens"
    saving = f"save {full.parameters - other.parameters:,} embedding parameters"
    if suggested is full:
        return f"Keep {full.vocab_size:,} entries: {other.vocab_size:,} would {saving}, but {loss}."
    return f"{other.vocab_size:,} entries would be enough: they {saving}, and {loss}."
