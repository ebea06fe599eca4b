"""Build the table of a check, which the command and the dashboard both show."""

from typing import NamedTuple

from wholeword.checking.result import Check, CheckedFigure, FigureName
from wholeword_reports.views.formatting import decimal, percent, signed

_LABELS: dict[FigureName, str] = {
    "tokens": "Tokens per 100 characters",
    "jargon_whole": "Jargon kept whole",
    "unknown_rate": "Unknown tokens",
    "words_split": "Words split",
}
HEADINGS = ("Figure", "At training", "Now", "Change", "Allowed", "Result")


class CheckRow(NamedTuple):
    label: str
    recorded: str
    now: str
    change: str
    allowed: str
    result: str


def check_rows(check: Check) -> list[CheckRow]:
    return list(map(_row, check.figures))


def _row(figure: CheckedFigure) -> CheckRow:
    places, direction = 2 if figure.name == "unknown_rate" else 1, -1 if figure.name == "jargon_whole" else 1

    def value(amount: float) -> str:
        return decimal(amount, 1) if figure.name == "tokens" else percent(amount, places)

    def change(worse_by: float) -> str:
        amount = f"{decimal(100 * abs(worse_by), places)}{'%' if figure.name == 'tokens' else ' pts'}"
        return signed(amount, direction * round(100 * worse_by, places))

    judged = (
        ("", "")
        if figure.threshold is None
        else (change(figure.threshold), "passed" if figure.passed else "failed")
    )
    return CheckRow(
        _LABELS[figure.name], value(figure.recorded), value(figure.now), change(figure.worse_by), *judged
    )
