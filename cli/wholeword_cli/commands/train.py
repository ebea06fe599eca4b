"""Define `wholeword train`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import wholeword
from wholeword.output import write_folder
from wholeword.reading.options import ReadOptions
from wholeword.spec import Spec
from wholeword_cli.arguments.flags import TermOptions, given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, DryRun, Name, Offline, OptionalUrl, Quiet, Wait
from wholeword_cli.display.report import costliest
from wholeword_cli.display.result import Result, show_result
from wholeword_cli.execution.local import local_run, output_folder, reject_ids, run_dry
from wholeword_reports.files import render_report_files


@with_flags(Spec, ReadOptions, TermOptions)
def train(
    files: Annotated[
        list[str],
        Argument(
            metavar="FILE...", help="Train on these files and folders, or with --url on corpus ids too."
        ),
    ],
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="DIR", help="Write the tokenizer and its reports to this folder."),
    ] = None,
    url: OptionalUrl = None,
    name: Name = None,
    wait: Wait = True,
    report: Annotated[
        bool, Option(" /--no-report", help="Write only the tokenizer, which is quicker.")
    ] = True,
    offline: Offline = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """\b
      wholeword train notes.jsonl --preset medical --out my-tokenizer
      wholeword train contracts/ --terms terms.xlsx --algorithm wordpiece --out legal
      wholeword train notes.csv --extend openai-community/gpt2 --out gpt2-plus
      wholeword train notes.csv --like google-bert/bert-base-uncased --out my-bert
      wholeword train notes.csv --trim FacebookAI/xlm-roberta-base --vocab-size 24000 --out small

    A TOKENIZER is a file, a folder or a Hugging Face repository name. With --url, you can give an id in place
    of any FILE or TOKENIZER.
    """
    fields = given_fields(flags)
    if dry_run:
        run_dry(files, fields, as_json, quiet)
        return
    if not wait and (out or not url):
        raise BadParameter("it needs --url, and writes no --out.", param_hint="--no-wait")
    if wait and out is None:
        raise BadParameter("name a folder for the tokenizer.", param_hint="--out")
    with output_folder(out, files) if out else nullcontext():
        if url:
            from wholeword_cli.execution.remote import run_job

            run_job(
                url,
                lambda client, on_upload: client.train(files, name=name, on_upload=on_upload, **fields),
                out=out,
                wait=wait,
                report=report,
                as_json=as_json,
                quiet=quiet,
            )
        elif out:
            show_result(
                _train_locally(files, out, name or out.resolve().name, fields, report, offline, quiet),
                as_json,
            )


def _train_locally(
    files: list[str], out: Path, name: str, fields: dict[str, Any], report: bool, offline: bool, quiet: bool
) -> Result:
    reject_ids([files, fields])
    with local_run(offline, quiet) as shared:
        result = wholeword.train(files, name=name, report=report, **shared, **fields)
    written, terms = result.files, []
    if evaluation := result.evaluation:
        written = written | render_report_files(evaluation, name, result.spec, result.checks)
        terms = costliest(evaluation.terms)
    warnings = [*result.warnings, *write_folder(out, written)]
    return Result(result.spec, warnings, result.report, terms, out, list(written))
