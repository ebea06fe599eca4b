"""Define `wholeword check`."""

import sys
import textwrap
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import wholeword
from wholeword.checking.result import Check, Thresholds
from wholeword.errors import SpecError
from wholeword.reading.options import ReadOptions
from wholeword.staging import write_new_file
from wholeword_cli.arguments.flags import given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, Offline, OptionalUrl, Quiet
from wholeword_cli.display.progress import progress_display
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import sanitize, show, show_json, show_table
from wholeword_cli.execution.local import local_run, reject_ids
from wholeword_cli.ids import collection_of
from wholeword_reports.views.check import HEADINGS, check_rows

PAST_THRESHOLD = 3
_TERMS_SHOWN = 20


@with_flags(Thresholds, ReadOptions)
def check(
    tokenizer: Annotated[
        str,
        Argument(metavar="TOKENIZER", help="Give the folder that training wrote, or the id on a service."),
    ],
    corpus: Annotated[
        list[str],
        Option(metavar="FILE", help="Check this new text. Repeat the flag to give several files or folders."),
    ],
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="FILE", help="Write the new terms to this new file, as a glossary."),
    ] = None,
    url: OptionalUrl = None,
    offline: Offline = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """\b
      wholeword check my-tokenizer --corpus this-month.jsonl

    The exit status is 0 within the thresholds, 3 past one of them, and 1 if the check could not be made.
    """
    if out and out.exists():
        raise SpecError(f"{out} exists, and may hold your edits.", "Delete it, or choose another --out.")
    fields = given_fields(flags)
    if url and collection_of(tokenizer):
        result = _check_remotely(url, tokenizer, corpus, fields, quiet)
    elif url and any(map(collection_of, corpus)):
        raise BadParameter("a corpus on a service needs the id of a tokenizer there.", param_hint="TOKENIZER")
    else:
        reject_ids([tokenizer, corpus])
        with local_run(offline, quiet) as shared:
            result = wholeword.check(tokenizer, corpus, **shared, **fields)
        if url:
            result.warnings.append("The tokenizer is a folder, so the check ran here and not on the service.")
    if out:
        write_new_file(out, "".join(f"{sanitize(each.term)}\n" for each in result.new_terms).encode())
    if as_json:
        show_json(result)
    else:
        _show(result, tokenizer, out)
    show_warnings(result.warnings)
    if not result.passed:
        sys.exit(PAST_THRESHOLD)


def _check_remotely(
    url: str, tokenizer: str, corpus: list[str], fields: dict[str, Any], quiet: bool
) -> Check:
    from wholeword_cli.client import Client
    from wholeword_cli.execution.remote import follow, upload_progress

    with Client(url) as client, progress_display(quiet) as display:
        job = client.check(tokenizer, corpus, on_upload=upload_progress(display), **fields)
        result = client.comparisons.get(follow(client, job.id, display).result_id or "").check
    assert result is not None
    return result


def _show(result: Check, tokenizer: str, out: Path | None) -> None:
    if terms := result.new_terms[:_TERMS_SHOWN]:
        some = f" ({len(terms)} of {len(result.new_terms)})" if result.new_terms[len(terms) :] else ""
        show(f"\nNew terms that fragment{some}:")
        rows = [[f"  {each.occurrences:,}", each.term, "|".join(each.pieces).strip()] for each in terms]
        show_table(["  Count", "Term", "Pieces"], rows, right_aligned=[0])
    else:
        show("\nNo new term fragments.")
    show(f"\nOn {result.documents:,} documents of {result.corpus}:")
    rows = [[f"  {label}", *cells] for label, *cells in check_rows(result)]
    show_table(["", *HEADINGS[1:]], rows, right_aligned=range(1, 5))
    for paragraph in filter(None, [result.verdict, " ".join(result.notes)]):
        show(f"\n{textwrap.fill(paragraph, 100, break_on_hyphens=False)}")
    if out:
        show(f"\nWrote {len(result.new_terms):,} terms to {out}.")
    if not result.passed:
        show(f"\nTo add entries and keep every id: wholeword train FILE --extend {tokenizer} --out DIR")
