"""The top of a report: whether the first tokenizer is better for this text, and where it is not."""

from collections.abc import Iterator
from dataclasses import dataclass

from wholeword.evaluation.report import Change, Report, Saving, TermFigures
from wholeword.evaluation.verdict import NOTABLE_LOSS
from wholeword_service.dashboard.views.columns import short_names
from wholeword_service.dashboard.views.figures import Cell, Good, Unit, cell
from wholeword_service.dashboard.views.formatting import count, language_name, percent, signed

EXAMPLES = 5
_NOTABLE_WHOLE = 0.01
_NOTABLE_LANGUAGE_COST = 0.01


@dataclass(frozen=True)
class Tile:
    label: str
    cell: Cell
    against: str


@dataclass(frozen=True)
class Outcome:
    headline: str
    change: Change
    tiles: list[Tile]
    costlier: list[tuple[str, str]]
    """Other corpora and languages that take more tokens than under the baseline, and how many more."""


def outcome_of(report: Report) -> Outcome:
    headline, change = _judge(report)
    costs = sorted(_costlier(report), key=lambda cost: -cost[1])
    return Outcome(
        headline, change, list(_tiles(report))[:4], [(name, percent(more)) for name, more in costs]
    )


def _judge(report: Report) -> tuple[str, Change]:
    if report.baseline is None:
        return "No baseline to compare with", "same"
    baseline = short_names(report)[report.baseline]
    ours, theirs = (report.corpus.measurements[index] for index in (0, report.baseline))
    signs = {
        _clear_sign(report.corpus.savings[0]),
        _whole_sign(ours.glossary, theirs.glossary) or _whole_sign(ours.jargon, theirs.jargon),
        -(ours.unknown_rate >= theirs.unknown_rate + NOTABLE_LOSS),
        -(ours.normalized_share >= theirs.normalized_share + NOTABLE_LOSS),
    } - {0}
    if len(signs) != 1:
        return f"{'A trade-off against' if signs else 'No clear difference from'} {baseline}", "same"
    if signs == {-1}:
        return f"Cuts this text worse than {baseline}", "worse"
    if report.corpus.measured_on == "training_text":
        return f"Ahead of {baseline}, but only its own training text was measured", "same"
    return f"Cuts this text better than {baseline}", "better"


def _clear_sign(saving: Saving) -> int:
    if saving.low is not None and saving.high is not None and saving.low < 0 < saving.high:
        return 0
    return (saving.tokens > 0) - (saving.tokens < 0)


def _whole_sign(ours: TermFigures | None, theirs: TermFigures | None) -> int:
    gain = (ours.whole or 0) - (theirs.whole or 0) if ours and theirs else 0
    return (gain >= _NOTABLE_WHOLE) - (gain <= -_NOTABLE_WHOLE)


def _tiles(report: Report) -> Iterator[Tile]:
    measurements = report.corpus.measurements

    def tile(label: str, values: list[float | None], unit: Unit, good: Good) -> Iterator[Tile]:
        base = None if report.baseline is None else values[report.baseline]
        if values[0] is not None:
            theirs = cell(base, None, unit, good).value
            against = "" if report.baseline is None else f"{short_names(report)[report.baseline]}: {theirs}"
            yield Tile(label, cell(values[0], base, unit, good), against)

    def whole(sets: list[TermFigures | None]) -> list[float | None]:
        return [terms.whole if terms else None for terms in sets]

    figures = [
        *_saving_tile(report),
        *tile("Glossary terms kept whole", whole([it.glossary for it in measurements]), "share", "higher"),
        *tile("Jargon kept whole", whole([it.jargon for it in measurements]), "share", "higher"),
        *tile(
            "Dearest language over cheapest",
            [it.worst_over_best for it in report.parity] or [None] * len(measurements),
            "ratio",
            "lower",
        ),
        *tile("Tokens per word", [it.tokens_per_word for it in measurements], "ratio", "lower"),
        *tile("Bytes per token", [it.bytes_per_token for it in measurements], "ratio", "higher"),
    ]
    yield from figures[:3]
    yield from tile("Vocabulary entries", [it.vocab_size for it in report.tokenizers], "count", None)


def _saving_tile(report: Report) -> Iterator[Tile]:
    if report.baseline is None:
        return
    saving = report.corpus.savings[0]
    ours, theirs = (report.corpus.measurements[index].tokens for index in (0, report.baseline))
    change: Change | None = {1: "better", -1: "worse"}.get(_clear_sign(saving))  # type: ignore[assignment]
    delta = {"better": "fewer", "worse": "more", None: "within chance" if saving.tokens else ""}[change]
    value = signed(percent(abs(saving.share)), -saving.share)
    yield Tile(
        "Tokens for the same text", Cell(value, delta, change), f"{count(ours)} against {count(theirs)}"
    )


def _costlier(report: Report) -> Iterator[tuple[str, float]]:
    if report.baseline is None:
        return
    for corpus in report.other_corpora:
        if _clear_sign(corpus.savings[0]) < 0:
            yield corpus.name, -corpus.savings[0].share
    for language in report.languages if len(report.languages) > 1 else ():
        ours, theirs = (language.measurements[index].tokens for index in (0, report.baseline))
        if theirs and ours / theirs - 1 >= _NOTABLE_LANGUAGE_COST:
            yield language_name(language.language), ours / theirs - 1
