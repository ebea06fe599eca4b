"""This module checks a tokenizer in this process, against the report in its folder."""

import csv
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wholeword.checking.result import Check, Thresholds
from wholeword.checking.run import Recorded, run_check
from wholeword.errors import SpecError, TokenizerError
from wholeword.evaluation.verdict import reference_of
from wholeword.formats.imports.hub import is_repository_name
from wholeword.inputs.local import LocalOpener
from wholeword.inputs.memory import Data, InMemory
from wholeword.inputs.paths import File, path_name
from wholeword.limits import Limits
from wholeword.output import REPORT_FILE, TERMS_FILE
from wholeword.progress import Progress, silent
from wholeword.reading.options import parse_read_options
from wholeword.result import TrainingResult
from wholeword.sharing.folders import TrainedFiles


def check(
    tokenizer: File | TrainingResult,
    corpus: Data,
    *,
    offline: bool = False,
    limits: Limits | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Check:
    """Hold new text against the figures that training recorded, and list the new terms that fragment.

    `options` are `ReadOptions`, and the thresholds `max_token_increase`, `max_jargon_drop` and
    `max_unknown_increase`. A figure past its threshold raises nothing: the result's `passed` is false.
    """
    thresholds = _parse_thresholds(
        {name: options.pop(name) for name in Thresholds.model_fields.keys() & options}
    )
    reading, recorded = parse_read_options(options), _open_recorded(tokenizer, offline)
    with InMemory() as memory, ExitStack() as cleanup:
        names = memory.corpus(corpus)
        opener = LocalOpener(
            cleanup, memory, names, reading, None, None, limits or Limits(), offline, progress
        )
        return run_check(opener, recorded, names[0], thresholds, progress)[0]


def _parse_thresholds(given: dict[str, Any]) -> Thresholds:
    try:
        return Thresholds(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        message = f"`{problem['loc'][0]}` is not valid: {problem['msg']}."
        raise SpecError(message, "Give a share, such as 0.05 for 5%.") from None


def _open_recorded(tokenizer: File | TrainingResult, offline: bool) -> Recorded:
    if isinstance(tokenizer, TrainingResult):
        name, trained = tokenizer.tokenizer.name, TrainedFiles.of(tokenizer)
        rows = tokenizer.evaluation.terms if tokenizer.evaluation else []
        terms: list[str] | None = [row.term for row in rows if row.cost or not row.unseen]
    else:
        name = path_name(tokenizer)
        trained, path = TrainedFiles.open(name, offline), Path(name)
        terms = _read_terms((path if path.is_dir() else path.parent) / TERMS_FILE) if trained.report else None
    if trained.report is None:
        raise TokenizerError(
            f"No figures were recorded for {trained.tokenizer.name}: no {REPORT_FILE} of this very tokenizer "
            "is beside it.",
            f"Copy the {REPORT_FILE} of its training into its folder, or train it again with a report: the "
            "same corpus and settings give the same ids. For a tokenizer from elsewhere, run "
            "`wholeword compare` on the old text and on the new.",
        )
    # The report knows a local reference only by the last part of its path.
    reference = reference_of(trained.report) or ""
    is_published = "/" in reference and is_repository_name(reference)
    return Recorded(name, trained.tokenizer, trained.report, terms, reference if is_published else None)


def _read_terms(path: Path) -> list[str] | None:
    """Return the terms that the training text holds. A table that cannot be read counts as missing."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return [
                row["term"] for row in csv.DictReader(file) if int(row["cost"]) or int(row["occurrences"])
            ]
    except (OSError, ValueError, KeyError, TypeError, csv.Error):
        return None
