"""Render the report's files, and write them into the user's folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from wholeword.errors import SpecError
from wholeword.evaluation.report import Evaluation
from wholeword.formats.exports.checks import ExportCheck
from wholeword.output import (
    ENTRIES_FILE,
    HTML_REPORT_FILE,
    REPORT_FILE,
    TERMS_FILE,
    entries_file,
    write_folder,
)
from wholeword.spec import Spec
from wholeword_reports.export import csv_chunks, term_cells, term_header

REPORT_FILES = (REPORT_FILE, HTML_REPORT_FILE, TERMS_FILE)


def render_report_files(
    evaluation: Evaluation, name: str, spec: Spec | None = None, checks: Sequence[ExportCheck] = ()
) -> dict[str, bytes]:
    """Return the files by name. They are made by the same functions as those that the service sends."""
    # This is imported here, so that a run without a report does not load Jinja.
    from wholeword_reports.html_report import render_report

    report, terms = evaluation.report, evaluation.terms
    header = term_header([tokenizer.name for tokenizer in report.tokenizers])
    return {
        REPORT_FILE: report.model_dump_json(indent=2).encode(),
        HTML_REPORT_FILE: render_report(report, terms, name=name, spec=spec, checks=checks).encode(),
        TERMS_FILE: b"".join(csv_chunks(header, (term_cells(term.model_dump()) for term in terms))),
        **({ENTRIES_FILE: entries_file(evaluation.entries)} if evaluation.entries else {}),
    }


def check_comparison_folder(out: Path) -> None:
    if (out / "tokenizer.json").exists():
        raise SpecError(f"{out} holds a tokenizer, whose own report would be lost.", "Choose another folder.")


def write_comparison(out: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write the reports, and return warnings about the files that were there."""
    check_comparison_folder(out)
    return write_folder(out, files)
