"""Give a report's tokenizers and languages the same order and colours in every table and chart."""

import re
from dataclasses import dataclass

from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.evaluation.report import LanguageReport, Report

COLOURS = 6
_REPOSITORY = re.compile(r"[\w.-]+/([\w.-]+)")


@dataclass(frozen=True)
class Column:
    index: int
    """This is an index into `Report.tokenizers`."""
    name: str
    vocab_size: int
    is_baseline: bool
    colour: str
    """This is a class in the stylesheet."""


def columns_of(report: Report) -> list[Column]:
    """Return one column for each tokenizer, with the baseline first."""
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
    """Return the languages to show. A corpus with only one recognised language has none."""
    known = [each for each in report.languages if each.language != UNKNOWN_LANGUAGE]
    return report.languages if len(known) > 1 else []


def short_names(report: Report) -> list[str]:
    """Drop the owner from each repository name, unless two tokenizers would then have the same name."""
    names = [each.name for each in report.tokenizers]
    short = [found[1] if (found := _REPOSITORY.fullmatch(name)) else name for name in names]
    return [name if short.count(brief) > 1 else brief for name, brief in zip(names, short, strict=True)]
