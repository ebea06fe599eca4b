"""The tokenizers of a report, in the order and the colours that every table and chart uses."""

import re
from dataclasses import dataclass

from wholeword.evaluation.report import Report

COLOURS = 6
_REPOSITORY = re.compile(r"[\w.-]+/([\w.-]+)")


@dataclass(frozen=True)
class Column:
    index: int
    """Into `Report.tokenizers`."""
    name: str
    vocab_size: int
    is_baseline: bool
    colour: str
    """A class of the stylesheet."""


def columns_of(report: Report) -> list[Column]:
    """The baseline comes first."""
    order = sorted(range(len(report.tokenizers)), key=lambda index: index != report.baseline)
    others = [index for index in order if index != report.baseline]
    names = short_names(report)
    return [
        Column(
            index,
            names[index],
            report.tokenizers[index].vocab_size,
            index == report.baseline,
            "series-base" if index == report.baseline else f"series-{others.index(index) % COLOURS}",
        )
        for index in order
    ]


def short_names(report: Report) -> list[str]:
    """A repository loses its owner, unless two tokenizers would then have one name."""
    names = [each.name for each in report.tokenizers]
    short = [found[1] if (found := _REPOSITORY.fullmatch(name)) else name for name in names]
    return [name if short.count(brief) > 1 else brief for name, brief in zip(names, short, strict=True)]
