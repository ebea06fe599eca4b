"""What a smaller vocabulary would cost, from the same run cut short."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.metrics.figures import Reading
from wholeword.evaluation.report import SizePoint, SizeTradeOff
from wholeword.evaluation.terms.segmentations import mean, ratio
from wholeword.evaluation.text.encoding import encode_ids
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.spans import slices
from wholeword.formats.loaded import LoadedTokenizer

TOLERATED_TOKENS, TOLERATED_JARGON = 0.01, 0.02
"""What a smaller size may lose and still be suggested."""

_STEPS_BY_UNDOING, _STEPS_BY_ENCODING = 8, 4
_PASSAGES, _PASSAGE_CHARACTERS = 400, 250


class _Result(NamedTuple):
    size: int
    tokens: int
    jargon_whole: float | None


def size_trade_off(reading: Reading, training: TrainingFacts) -> SizeTradeOff | None:
    if training.smaller is None:
        return None
    size, fixed, hidden_size = reading.candidate.size, training.fixed_entries, training.spec.hidden_size
    parts = None if training.base else _merged_parts(reading.candidate, fixed)
    if parts is not None:
        sample_bytes = int(reading.text.byte_lengths.sum())
        results = _by_undoing_merges(reading, parts, _smaller_sizes(size, fixed, _STEPS_BY_UNDOING))
    else:
        passages = _passages(reading.text)
        sample_bytes = sum(len(passage.encode()) for passage in passages)
        sizes = _smaller_sizes(size, fixed, _STEPS_BY_ENCODING)
        results = _by_encoding(reading, passages, training.smaller, sizes)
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
        advice += " Cutting this run short drops terms or phrases that a run of that size would keep."
    return SizeTradeOff(
        hidden_size=hidden_size,
        sample_bytes=sample_bytes,
        points=points,
        suggested_size=suggested.vocab_size,
        advice=advice,
    )


def _smaller_sizes(size: int, fixed: int, steps: int) -> list[int]:
    """`fixed` entries cannot be cut: the alphabet, or the tokenizer that was extended."""
    start = fixed if 2 * fixed > size else 0
    sizes = {start + (size - start) * step // steps for step in range(1, steps)}
    return sorted(each for each in sizes if fixed < each < size)


def _merged_parts(candidate: Candidate, fixed: int) -> list[tuple[str, str]] | None:
    """The merges, if they alone make the learned entries, one each and in the order of their ids."""
    layout = candidate.layout
    if layout.kind != "BPE" or layout.ignore_merges:
        return None
    return layout.merges if layout.listing.merged_ids == list(range(fixed, candidate.size)) else None


def _by_undoing_merges(reading: Reading, merges: list[tuple[str, str]], sizes: list[int]) -> list[_Result]:
    """Without the last merge, each token that it made is its two parts, and no other token changes."""
    ids, uses = reading.candidate.layout.vocab, reading.uses.tolist()
    jargon = reading.jargon.seen
    whole_ids = np.full(len(jargon.whole), len(uses))
    whole_ids[jargon.whole] = reading.tokens.ids[jargon.first_token[jargon.whole]]
    size, tokens, undone = len(uses), sum(uses), reversed(merges)
    results = []
    for wanted in [size, *reversed(sizes)]:
        while size > wanted:
            size -= 1
            tokens += uses[size]
            for part in next(undone):
                uses[ids[part]] += uses[size]
        results.append(_Result(size, tokens, mean(whole_ids < size)))
    return results[::-1]


def _by_encoding(
    reading: Reading, passages: list[str], smaller: Callable[[int], LoadedTokenizer], sizes: list[int]
) -> list[_Result]:
    jargon, full = reading.jargon, reading.candidate.loaded
    # A word that the whole vocabulary cuts is cut by every part of it.
    kept = np.flatnonzero(jargon.whole_share > 0)
    words = reading.candidate.after_spaces(jargon.terms.terms[at] for at in kept.tolist())
    weights = (jargon.whole_share * jargon.terms.counts)[kept]
    full_size = [len(ids) for ids in encode_ids(full, words)]

    def measure(loaded: LoadedTokenizer) -> _Result:
        whole = weights if loaded is full else weights[_stay_whole(loaded, words, full_size)]
        tokens = sum(map(len, encode_ids(loaded, passages)))
        return _Result(
            loaded.tokenizer.get_vocab_size(), tokens, ratio(whole.sum(), int(jargon.terms.counts.sum()))
        )

    return [*map(measure, map(smaller, sizes)), measure(full)]


def _stay_whole(loaded: LoadedTokenizer, words: list[str], full_size: list[int]) -> list[int]:
    lengths = map(len, encode_ids(loaded, words))
    return [at for at, (now, before) in enumerate(zip(lengths, full_size, strict=True)) if now <= before]


def _passages(text: Text) -> list[str]:
    """Spread evenly over the text, each from one space to another where it has spaces."""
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
        return f"Keep {full.vocab_size:,} entries: this run cannot be cut smaller."
    other = points[-2] if suggested is full else suggested
    losses = [f"need {other.extra_tokens:.1%} more tokens"] if other.extra_tokens >= 0.0005 else []
    kept, before = (f"{point.jargon_whole or 0:.0%}" for point in (other, full))
    if kept != before:
        losses.append(f"keep {kept} of jargon whole against {before}")
    loss = " and ".join(losses) or "need no more tokens"
    saving = f"save {full.parameters - other.parameters:,} embedding parameters"
    if suggested is full:
        return f"Keep {full.vocab_size:,} entries: {other.vocab_size:,} would {saving}, but {loss}."
    return f"{other.vocab_size:,} entries would do: they {saving}, and {loss}."
