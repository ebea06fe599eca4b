"""What a smaller vocabulary would cost, from the same run cut short."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from wholeword.evaluation.encoding import encode_ids
from wholeword.evaluation.measuring import Reading
from wholeword.evaluation.report import SizePoint, SizeTradeOff
from wholeword.evaluation.spans import slices
from wholeword.evaluation.text import Text
from wholeword.formats.loaded import LoadedTokenizer

EIGHTHS = (2, 4, 6)
TOLERATED_TOKENS, TOLERATED_JARGON = 0.01, 0.02
"""What a smaller size may lose and still be suggested."""

_PASSAGES, _PASSAGE_CHARACTERS = 400, 250


def smaller_sizes(size: int, fixed: int) -> list[int]:
    """`fixed` entries cannot be cut: the alphabet, or the tokenizer that was extended."""
    start = fixed if 2 * fixed > size else 0
    sizes = {start + (size - start) * eighths // 8 for eighths in EIGHTHS}
    return sorted(each for each in sizes if fixed < each < size)


def size_trade_off(
    reading: Reading,
    smaller: Callable[[int], LoadedTokenizer],
    sizes: list[int],
    hidden_size: int,
    pool: Executor,
) -> SizeTradeOff:
    passages = _passages(reading.text)
    jargon = reading.jargon
    # A word that the whole vocabulary cuts is cut by every part of it.
    kept = np.flatnonzero(jargon.whole_share > 0)
    words, weights = (
        [" " + jargon.terms.terms[at] for at in kept.tolist()],
        (jargon.whole_share * jargon.terms.counts)[kept],
    )
    occurrences = int(jargon.terms.counts.sum())

    def measure(size: int | None) -> tuple[int, int, float | None]:
        loaded = reading.candidate.loaded if size is None else smaller(size)
        tokens = sum(map(len, encode_ids(loaded, passages)))
        whole = weights.sum() if size is None else weights[_stay_whole(loaded, words, full_size)].sum()
        return loaded.tokenizer.get_vocab_size(), tokens, whole / occurrences if occurrences else None

    full_size = [len(ids) for ids in encode_ids(reading.candidate.loaded, words)]
    *results, full = pool.map(measure, [*sizes, None])
    by_size = {result[0]: result for result in [*results, full] if result[0] <= full[0]}
    points = [
        SizePoint(
            vocab_size=size,
            extra_tokens=(tokens - full[1]) / max(full[1], 1),
            jargon_whole=whole,
            parameters=size * hidden_size,
        )
        for size, tokens, whole in sorted(by_size.values())
    ]
    suggested = next(point for point in points if _loses_little(point, points[-1]))
    return SizeTradeOff(
        hidden_size=hidden_size,
        sample_bytes=sum(len(passage.encode()) for passage in passages),
        points=points,
        suggested_size=suggested.vocab_size,
        advice=_advice(suggested, points),
    )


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
    loss = f"need {other.extra_tokens:.1%} more tokens"
    if other.jargon_whole is not None and full.jargon_whole is not None:
        loss += f" and keep {other.jargon_whole:.0%} of jargon whole against {full.jargon_whole:.0%}"
    saving = f"save {full.parameters - other.parameters:,} embedding parameters"
    if suggested is full:
        return f"Keep {full.vocab_size:,} entries: {other.vocab_size:,} would {saving}, but {loss}."
    return f"{other.vocab_size:,} entries would do: they {saving}, and {loss}."
