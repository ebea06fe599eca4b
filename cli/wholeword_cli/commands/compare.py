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
        list[str],
        Option(metavar="FILE", help="Measure on this file or folder. Repeat the flag to give several."),
    ],
    terms: Annotated[
        str | None, Option("--terms", "--glossary", metavar="FILE", help="Report on this glossary's terms.")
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

    Use text that the tokenizers were not trained on. With --url, you can give an id in place of any FILE or
    TOKENIZER.
    """
    fields = given_fields(flags | {"baselines": baselines, "evaluate_on": evaluate_on, "parallel": parallel})
    if dry_run:
        run_dry(corpus, fields | {"glossary": terms}, as_json, quiet)
        return
    if not wait and (out or not url):
        raise BadParameter("it needs --url, and writes no --out.", param_hint="--no-wait")
    if out:
        check_comparison_folder(out)
    with output_folder(out, corpus) if out else nullcontext():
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
        show_result(_result(evaluation, out), as_json)


def _result(evaluation: "wholeword.Evaluation", out: Path | None) -> Result:
    report = evaluation.report
    if out:
        write_comparison(out, render_report_files(evaluation, f"Comparison on {report.corpus.name}"))
    return Result(
        None, report.warnings, report, costliest(evaluation.terms), out, REPORT_FILES if out else ()
    )
