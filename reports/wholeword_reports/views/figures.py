"""The table of figures: one row a figure, with each tokenizer's difference from the baseline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from wholeword.evaluation.report import Change, Measurement, Report, TermFigures
from wholeword_reports.views.columns import columns_of, languages_of
from wholeword_reports.views.formatting import count, decimal, language_name, percent, signed

Good = Literal["higher", "lower"] | None
Unit = Literal["count", "amount", "ratio", "share"]
"""A count differs by a percentage, a share by points, and the others by plain subtraction."""

TERM_SETS = {"glossary": "Glossary terms", "jargon": "Jargon", "mined": "Mined terms"}
_SHOW: dict[Unit, Callable[[float | None], str]] = {
    "count": count,
    "amount": count,
    "ratio": decimal,
    "share": percent,
}


@dataclass(frozen=True)
class Cell:
    value: str
    delta: str = ""
    change: Change | None = None


@dataclass(frozen=True)
class Figure:
    label: str
    good: Good
    cells: list[Cell]


def cell(value: float | None, base: float | None, unit: Unit, good: Good) -> Cell:
    shown = _SHOW[unit](value)
    if value is None or base is None or shown == _SHOW[unit](base):
        return Cell(shown)
    difference = value - base
    if unit == "share":
        delta = f"{percent(abs(difference)).removesuffix('%')} pts"
    elif unit == "count" and base:
        delta = percent(abs(difference) / base)
    else:
        delta = _SHOW[unit](abs(difference))
        delta = "<0.01" if delta == "0.00" else delta
    is_better = (difference > 0) == (good == "higher")
    return Cell(shown, signed(delta, difference), ("better" if is_better else "worse") if good else None)


def figure(report: Report, label: str, values: list[float | None], unit: Unit, good: Good) -> Figure:
    """`values` follow the report's order, and the cells that of the columns."""
    base = None if report.baseline is None else values[report.baseline]
    return Figure(label, good, [cell(values[each.index], base, unit, good) for each in columns_of(report)])


def figure_groups(report: Report) -> dict[str, list[Figure]]:
    groups: dict[str, list[Figure]] = {}
    for group, label, unit, good, read in _definitions(report):
        values = list(map(read, report.corpus.measurements))
        if any(value is not None for value in values):
            groups.setdefault(group, []).append(figure(report, label, values, unit, good))
    return groups


def category_figures(report: Report) -> list[Figure]:
    return [
        figure(
            report,
            f"{each.category or 'No category'} ({each.figures[0].terms:,})",
            [figures.whole_by_term for figures in each.figures],
            "share",
            "higher",
        )
        for each in report.categories
    ]


def language_groups(report: Report) -> dict[str, list[Figure]]:
    groups: dict[str, list[Figure]] = {}
    for language in languages_of(report):
        measured = language.measurements
        name = language_name(language.language)
        name += "" if language.weight is None else f", weighted × {decimal(language.weight)}"
        name += " (on training text)" * (language.measured_on == "training_text")
        rows: list[tuple[str, list[float | None], Unit, Good]] = [
            ("Tokens", [it.tokens for it in measured], "count", "lower"),
            ("Glossary terms kept whole", [it.glossary_whole for it in measured], "share", "higher"),
            ("Jargon kept whole", [it.jargon_whole for it in measured], "share", "higher"),
            ("Mined terms kept whole", [it.mined_whole for it in measured], "share", "higher"),
            ("Unknown tokens", [it.unknown_rate for it in measured], "share", "lower"),
            ("Partial characters", [it.byte_fallback_rate for it in measured], "share", "lower"),
        ]
        groups[name] = [figure(report, *row) for row in rows if any(row[1])]
    return groups


Reader = Callable[[Measurement], float | None]


def _of_terms(term_set: str, name: str) -> Reader:
    def read(measurement: Measurement) -> float | None:
        terms: TermFigures | None = getattr(measurement, term_set)
        return getattr(terms, name) if terms else None

    return read


def _fits(position: int) -> Reader:
    return lambda it: it.context_fit[position].share


def _definitions(report: Report) -> Iterator[tuple[str, str, Unit, Good, Reader]]:
    yield "Length", "Tokens", "count", "lower", lambda it: it.tokens
    yield "Length", "Tokens per word", "ratio", "lower", lambda it: it.tokens_per_word
    yield "Length", "Bytes per token", "ratio", "higher", lambda it: it.bytes_per_token
    yield "Length", "Words split", "share", "lower", lambda it: it.words_split
    for position, fit in enumerate(report.corpus.measurements[0].context_fit):
        if any(each.context_fit[position].share < 1 for each in report.corpus.measurements):
            yield "Length", f"Documents within {fit.length:,} tokens", "share", "higher", _fits(position)
    for term_set, title in TERM_SETS.items():
        yield title, "Occurrences kept whole", "share", "higher", _of_terms(term_set, "whole")
        yield title, "Distinct terms kept whole", "share", "higher", _of_terms(term_set, "whole_by_term")
        yield title, "Pieces per occurrence", "ratio", "lower", _of_terms(term_set, "pieces")
    yield "What is lost", "Unknown tokens", "share", "lower", lambda it: it.unknown_rate
    yield (
        "What is lost",
        "Tokens that are partial characters",
        "share",
        "lower",
        lambda it: it.byte_fallback_rate,
    )
    yield (
        "What is lost",
        "Characters that the normaliser changes",
        "share",
        "lower",
        lambda it: it.normalized_share,
    )
    yield (
        "What is lost",
        "Documents that do not round-trip",
        "amount",
        "lower",
        lambda it: it.round_trip_failures,
    )
    yield "Vocabulary", "Entries", "count", None, lambda it: report.tokenizers[it.tokenizer].vocab_size
    yield "Vocabulary", "Entries used in this text", "share", None, lambda it: it.vocabulary_used
    yield "Vocabulary", "Rényi efficiency", "ratio", None, lambda it: it.renyi_efficiency
