"""Build the table of figures, in which each row shows every tokenizer's difference from the baseline."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from wholeword.evaluation.report import Change, Measurement, Report, TermFigures
from wholeword_reports.views.columns import columns_of, languages_of
from wholeword_reports.views.formatting import count, decimal, language_name, percent, signed

Better = Literal["higher", "lower"] | None
Unit = Literal["count", "amount", "ratio", "share"]
"""A count differs by a percentage, a share by points, and the others by plain subtraction."""

TERM_SETS = {"glossary": "Glossary terms", "jargon": "Jargon", "mined": "Mined terms"}
_FORMATTERS: dict[Unit, Callable[[float | None], str]] = {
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
    better: Better
    cells: list[Cell]


def cell(value: float | None, base: float | None, unit: Unit, better: Better) -> Cell:
    """Format a value with its difference from `base`, and say whether that is better or worse."""
    shown = _FORMATTERS[unit](value)
    if value is None or base is None or shown == _FORMATTERS[unit](base):
        return Cell(shown)
    difference = value - base
    if unit == "share":
        delta = f"{percent(abs(difference)).removesuffix('%')} pts"
    elif unit == "count" and base:
        delta = percent(abs(difference) / base)
    else:
        delta = _FORMATTERS[unit](abs(difference))
        delta = "<0.01" if delta == "0.00" else delta
    is_better = (difference > 0) == (better == "higher")
    return Cell(shown, signed(delta, difference), ("better" if is_better else "worse") if better else None)


def figure(report: Report, label: str, values: list[float | None], unit: Unit, better: Better) -> Figure:
    """Build one row. `values` are in the report's order, and the cells are in the columns' order."""
    base = None if report.baseline is None else values[report.baseline]
    return Figure(
        label, better, [cell(values[each.index], base, unit, better) for each in columns_of(report)]
    )


def figure_groups(report: Report) -> dict[str, list[Figure]]:
    groups: dict[str, list[Figure]] = {}
    for group, label, unit, better, getter in _definitions(report):
        values = list(map(getter, report.corpus.measurements))
        is_repeat = report.corpus.measured_on == "terms" and label == "Occurrences kept whole"
        if any(value is not None for value in values) and not is_repeat:
            groups.setdefault(group, []).append(figure(report, label, values, unit, better))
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
        rows: list[tuple[str, list[float | None], Unit, Better]] = [
            ("Tokens", [each.tokens for each in measured], "count", "lower"),
            ("Glossary terms kept whole", [each.glossary_whole for each in measured], "share", "higher"),
            ("Jargon kept whole", [each.jargon_whole for each in measured], "share", "higher"),
            ("Mined terms kept whole", [each.mined_whole for each in measured], "share", "higher"),
            ("Unknown tokens", [each.unknown_rate for each in measured], "share", "lower"),
            ("Partial characters", [each.byte_fallback_rate for each in measured], "share", "lower"),
        ]
        groups[name] = [figure(report, *row) for row in rows if any(row[1])]
    return groups


Getter = Callable[[Measurement], float | None]


def _term_figure(term_set: str, name: str) -> Getter:
    def getter(measurement: Measurement) -> float | None:
        terms: TermFigures | None = getattr(measurement, term_set)
        return getattr(terms, name) if terms else None

    return getter


def _context_fit(position: int) -> Getter:
    return lambda each: each.context_fit[position].share


def _definitions(report: Report) -> Iterator[tuple[str, str, Unit, Better, Getter]]:
    """Yield each figure's group, label, unit, better direction and getter."""
    yield "Length", "Tokens", "count", "lower", lambda each: each.tokens
    yield "Length", "Tokens per word", "ratio", "lower", lambda each: each.tokens_per_word
    yield "Length", "Bytes per token", "ratio", "higher", lambda each: each.bytes_per_token
    yield "Length", "Words split", "share", "lower", lambda each: each.words_split
    for position, fit in enumerate(report.corpus.measurements[0].context_fit):
        if any(each.context_fit[position].share < 1 for each in report.corpus.measurements):
            yield (
                "Length",
                f"Documents within {fit.length:,} tokens",
                "share",
                "higher",
                _context_fit(position),
            )
    for term_set, title in TERM_SETS.items():
        yield title, "Occurrences kept whole", "share", "higher", _term_figure(term_set, "whole")
        yield title, "Distinct terms kept whole", "share", "higher", _term_figure(term_set, "whole_by_term")
        yield title, "Pieces per occurrence", "ratio", "lower", _term_figure(term_set, "pieces")
    yield "What is lost", "Unknown tokens", "share", "lower", lambda each: each.unknown_rate
    yield (
        "What is lost",
        "Tokens that are partial characters",
        "share",
        "lower",
        lambda each: each.byte_fallback_rate,
    )
    yield (
        "What is lost",
        "Characters that the normaliser changes",
        "share",
        "lower",
        lambda each: each.normalized_share,
    )
    yield (
        "What is lost",
        "Documents that do not round-trip",
        "amount",
        "lower",
        lambda each: each.round_trip_failures,
    )
    yield "Vocabulary", "Entries", "count", None, lambda each: report.tokenizers[each.tokenizer].vocab_size
    yield "Vocabulary", "Entries used in this text", "share", None, lambda each: each.vocabulary_used
    yield "Vocabulary", "Rényi efficiency", "ratio", None, lambda each: each.renyi_efficiency
