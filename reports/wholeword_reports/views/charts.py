"""Compute the geometry of charts.

Positions are percentages, so that a plot can stretch while its text keeps its size.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from wholeword.evaluation.report import CorpusReport, Report, Saving, SizePoint, TermFigures
from wholeword_reports.views.columns import Column, columns_of, languages_of, short_names
from wholeword_reports.views.formatting import (
    compact,
    count,
    decimal,
    language_name,
    percent,
    plural,
    signed,
)

MAX_LANGUAGES = 60
_BAR_GROUP_FILL = 0.76


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def position(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)


@dataclass(frozen=True)
class Mark:
    """A mark is one bar or one dot."""

    x: float
    y: float = 0
    width: float = 0
    colour: str = "series-0"


@dataclass(frozen=True)
class Item:
    """An item is hovered or focused as one unit. It is a group of bars, a point or a row."""

    label: str
    tip: str
    marks: list[Mark]
    span: tuple[float, float] | None = None
    """This is a whisker, the line between a row's dots, or the part of the plot that the pointer selects."""
    note: str = ""
    value: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x: Axis
    items: list[Item]
    y: Axis | None = None
    legend: Sequence[Column] = ()


def axis(title: str, values: Iterable[float], show: Callable[[float], str]) -> Axis:
    """Make an axis that includes zero and every value, and that ends on round numbers."""
    low, high = min(all_values := [0, *values]), max(all_values)
    rough = (high - low or 1) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
    first = math.floor(low / step)
    last = max(math.ceil(round(high / step, 9)), first + 1)
    ticks = [
        (round(100 * (index - first) / (last - first), 2), show(index * step))
        for index in range(first, last + 1)
    ]
    return Axis(title, first * step, last * step, ticks)


def _round_percent(share: float) -> str:
    return f"{round(share * 100, 6):g}%".replace("-", "−")


def pieces_chart(report: Report, term_set: str, noun: str) -> Chart | None:
    columns = columns_of(report)
    sets: list[TermFigures] = [getattr(report.corpus.measurements[each.index], term_set) for each in columns]
    if not sets[0] or not sets[0].terms:
        return None
    total, bins = sets[0].terms, len(sets[0].histogram)
    y = axis(f"Share of {noun}s", [max(each.histogram) / total for each in sets], _round_percent)
    group, items = 100 / bins, []
    width = group * _BAR_GROUP_FILL / len(columns)
    for index in range(bins):
        left, amounts = group * (index + (1 - _BAR_GROUP_FILL) / 2), [each.histogram[index] for each in sets]
        heading = plural(index + 1, "piece") + " or more" * (index == bins - 1)
        lines = [
            f"{each.name}: {count(n)} ({percent(n / total)})"
            for each, n in zip(columns, amounts, strict=True)
        ]
        marks = [
            Mark(round(left + width * slot, 2), y.position(n / total), round(width * 0.9, 2), column.colour)
            for slot, (column, n) in enumerate(zip(columns, amounts, strict=True))
        ]
        label = f"{index + 1}{'+' * (index == bins - 1)}"
        items.append(Item(label, "\n".join([heading, *lines]), marks, (group * index, group * (index + 1))))
    x = Axis(
        "Pieces (1 is whole)",
        0,
        100,
        [(group * (index + 0.5), each.label) for index, each in enumerate(items)],
    )
    return Chart(
        f"Pieces per {noun}",
        f"{plural(total, noun)}, each counted once. Further left is better.",
        x,
        items,
        y,
        columns,
    )


def size_charts(report: Report) -> list[Chart]:
    if report.sizes is None or len(report.sizes.points) < 2:
        return []
    points, suggested = report.sizes.points, report.sizes.suggested_size
    base = report.tokenizers[0].vocab_size - report.extension.entries_added if report.extension else 0
    x_title = "Entries added" if report.extension else "Vocabulary entries"
    x = axis(x_title, [each.vocab_size - base for each in points], compact)

    def chart(title: str, caption: str, y_title: str, values: list[float]) -> Chart:
        y = axis(y_title, values, _round_percent)
        items = [
            Item(
                count(point.vocab_size - base),
                _size_tip(point),
                [Mark(x.position(point.vocab_size - base), y.position(value))],
                note="suggested" * (point.vocab_size == suggested),
            )
            for point, value in zip(points, values, strict=True)
        ]
        return Chart(title, caption, x, items, y)

    extra = [each.extra_tokens for each in points]
    charts = [chart("Size against tokens", "Lower is better.", "Tokens beyond those at full size", extra)]
    whole = [each.jargon_whole for each in points if each.jargon_whole is not None]
    if len(whole) == len(points):
        charts.append(chart("Size against jargon", "Higher is better.", "Jargon kept whole", whole))
    return charts


def _size_tip(point: SizePoint) -> str:
    jargon = [] if point.jargon_whole is None else [f"Jargon kept whole: {percent(point.jargon_whole)}"]
    lines = [f"Extra tokens: {percent(point.extra_tokens)}", *jargon]
    return "\n".join(
        [f"{count(point.vocab_size)} entries", *lines, f"Embedding parameters: {count(point.parameters)}"]
    )


def language_charts(report: Report) -> list[Chart]:
    charts = [_corpus_languages(report), _parallel_languages(report)]
    return [chart for chart in charts if len(chart.items) > 1]


def _corpus_languages(report: Report) -> Chart:
    costs, shown = {}, languages_of(report)[:MAX_LANGUAGES]
    for language in shown:
        lengths = [each.characters_per_token for each in language.measurements]
        is_on_training_text = language.measured_on == "training_text" != report.corpus.measured_on
        name = language_name(language.language) + "*" * is_on_training_text
        costs[name] = [100 / length if length else 0 for length in lengths]
    caption = "On this corpus. A character says more in some scripts, so compare within a row."
    if len(shown) < len(report.languages):
        caption += f" The {len(shown)} largest of {len(report.languages)} languages."
    if any(name.endswith("*") for name in costs):
        caption += " * Too small to hold text out, so measured on training text."
    return _cost_chart(report, "Cost per language", caption, "Tokens per 100 characters", costs)


def _parallel_languages(report: Report) -> Chart:
    costs: dict[str, list[float]] = {}
    for parity in report.parity:
        for each in parity.languages:
            costs.setdefault(language_name(each.language), []).append(each.tokens_per_sentence)
    sentences = plural(report.parity[0].sentences if report.parity else 0, "sentence")
    caption = f"On the parallel corpus: {sentences} that mean the same in every language."
    return _cost_chart(report, "Cost of the same sentences", caption, "Tokens per sentence", costs)


def _cost_chart(report: Report, title: str, caption: str, unit: str, costs: dict[str, list[float]]) -> Chart:
    columns, items = columns_of(report), []
    x = axis(f"{unit} (fewer is better)", [cost for each in costs.values() for cost in each], compact)
    for name, values in sorted(costs.items(), key=lambda item: -item[1][0]):
        marks = [Mark(x.position(values[each.index]), colour=each.colour) for each in columns]
        lines = [f"{each.name}: {decimal(values[each.index], 1)}" for each in columns]
        span = min(each.x for each in marks), max(each.x for each in marks)
        tip = "\n".join([f"{name}, {unit.lower()}", *lines])
        items.append(Item(name, tip, marks, span, value=decimal(values[0], 1)))
    return Chart(title, caption, x, items, legend=columns)


def savings_chart(report: Report) -> Chart | None:
    rows = [(corpus, each) for corpus in (report.corpus, *report.other_corpora) for each in corpus.savings]
    if not rows:
        return None
    ends = [end for _, each in rows for end in (each.share, each.low, each.high) if end is not None]
    x = axis("Tokens saved", ends, _round_percent)
    has_whiskers = any(each.low is not None for _, each in rows)
    caption = "Further right is better." + " A whisker is the 95% interval over documents." * has_whiskers
    return Chart("Savings per corpus", caption, x, [_saving_item(report, *row, x) for row in rows])


def _saving_item(report: Report, corpus: CorpusReport, saving: Saving, x: Axis) -> Item:
    names = short_names(report)
    has_one_subject = len({each.tokenizer for each in corpus.savings}) == 1
    pair = f"{names[saving.tokenizer]} against {names[saving.baseline]}"
    amount = f"{percent(abs(saving.share))} {'fewer' if saving.tokens >= 0 else 'more'}"
    lines, whisker = [corpus.name, pair, f"{amount} tokens ({count(abs(saving.tokens))})"], None
    if saving.low is not None and saving.high is not None:
        whisker = x.position(saving.low), x.position(saving.high)
        low, high = (signed(percent(abs(end)), end) for end in (saving.low, saving.high))
        lines.append(f"95% interval of the saving: {low} to {high}")
    left, right = sorted((x.position(0), x.position(saving.share)))
    bar = Mark(
        left, width=round(right - left, 2), colour="series-0" if saving.tokens >= 0 else "series-worse"
    )
    note = f"against {names[saving.baseline]}" if has_one_subject else pair
    return Item(corpus.name, "\n".join(lines), [bar], whisker, note, amount)
