"""Define `wholeword compare`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import wholeword
from wholeword.reading.options import ReadOptions
from wholeword_cli.arguments.flags import TermOptions, given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, DryRun, Name, Offline, OptionalUrl, Quiet, Wait
from wholeword_cli.display.report import costliest
from wholeword_cli.display.result import Result, show_result
from wholeword_cli.execution.local import local_run, output_folder, reject_ids, run_dry
from wholeword_reports.files import (
    REPORT_FILES,
    check_comparison_folder,
    render_report_files,
    write_comparison,
)


@with_flags(ReadOptions, TermOptions)
def compare(
    tokenizers: Annotated[
        list[str],
        Argument(metavar="TOKENIZER...", help="Give files, folders or Hugging Face repository names."),
    ],
    corpus: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Measure on this file or folder. Repeat the flag to give several."),
    ] = None,
    terms: Annotated[
        str | None,
        Option(
            "--terms",
            "--glossary",
            metavar="FILE",
            help="Report on this glossary's terms. Without --corpus, they are measured alone.",
        ),
    ] = None,
    baselines: Annotated[
        list[str] | None,
        Option(
            "--baseline",
            "--baselines",
            metavar="TOKENIZER",
            help="Measure savings against this tokenizer. The default is the second one.",
        ),
    ] = None,
    evaluate_on: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Also report on this corpus. Repeat the flag to give several."),
    ] = None,
    parallel: Annotated[
        str | None, Option(metavar="FILE", help="Compare the languages' costs on these translated sentences.")
    ] = None,
    focus_reference: Annotated[
        str | None,
        Option(
            metavar="TOKENIZER",
            help="Let this tokenizer decide what is jargon, or `none`. The default depends on the language.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="DIR", help="Write the report to this folder.")
    ] = None,
    url: OptionalUrl = None,
    name: Name = None,
    wait: Wait = True,
    offline: Offline = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """\b
      wholeword compare my-tokenizer openai-community/gpt2 --corpus notes.jsonl
      wholeword compare my-tokenizer openai-community/gpt2 --terms drugs.txt

    Use text that the tokenizers were not trained on. With --url, you can give an id in place of any FILE or
    TOKENIZER.
    """
    fields = given_fields(flags | {"baselines": baselines, "evaluate_on": evaluate_on, "parallel": parallel})
    if not corpus and not terms:
        raise BadParameter("give text to measure on, or --terms, or both.", param_hint="--corpus")
    if dry_run:
        run_dry(corpus or [], fields | {"glossary": terms}, as_json, quiet)
        return
    fields |= given_fields({"focus_reference": focus_reference})
    corpus = corpus or None
    if not wait and (out or not url):
        raise BadParameter("it needs --url, and writes no --out.", param_hint="--no-wait")
    if out:
        check_comparison_folder(out)
    with output_folder(out, corpus or ()) if out else nullcontext():
        if url:
            from wholeword_cli.execution.remote import run_job

            run_job(
                url,
                lambda client, on_upload: client.compare(
                    tokenizers, corpus, terms, name=name, on_upload=on_upload, **fields
                ),
                out=out,
                wait=wait,
                as_json=as_json,
                quiet=quiet,
            )
            return
        reject_ids([tokenizers, corpus, terms, fields])
        with local_run(offline, quiet) as shared:
            evaluation = wholeword.compare(tokenizers, corpus, terms, **shared, **fields)
        show_result(_result(evaluation, out, name), as_json)


def _result(evaluation: "wholeword.Evaluation", out: Path | None, name: str | None) -> Result:
    report, warnings = evaluation.report, list(evaluation.report.warnings)
    if out:
        warnings += write_comparison(
            out, render_report_files(evaluation, name or f"Comparison on {report.corpus.name}")
        )
    return Result(None, warnings, report, costliest(evaluation.terms), out, REPORT_FILES if out else ())
