"""The tokenizers and languages of a report, as every table and chart orders and colours them."""

import re
from dataclasses import dataclass

from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.evaluation.report import LanguageReport, Report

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


def languages_of(report: Report) -> list[LanguageReport]:
    """None for a corpus in one language, even if that of a few documents was not recognised."""
    known = [each for each in report.languages if each.language != UNKNOWN_LANGUAGE]
    return report.languages if len(known) > 1 else []


def short_names(report: Report) -> list[str]:
    """A repository loses its owner, unless two tokenizers would then have one name."""
    names = [each.name for each in report.tokenizers]
    short = [found[1] if (found := _REPOSITORY.fullmatch(name)) else name for name in names]
    return [name if short.count(brief) > 1 else brief for name, brief in zip(names, short, strict=True)]
