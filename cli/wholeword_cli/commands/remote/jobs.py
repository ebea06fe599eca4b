"""`wholeword watch`, `cancel` and `retry`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from wholeword_cli.arguments.options import AsJson, Quiet, Url, Wait
from wholeword_cli.client import Client
from wholeword_cli.display.terminal import show, show_json
from wholeword_cli.execution.local import output_folder
from wholeword_cli.execution.remote import run_job

JobId = Annotated[str, Argument(metavar="JOB", help="Its id, as `wholeword list jobs` gives it.")]
Out = Annotated[Path | None, Option("-o", "--out", metavar="DIR", help="Then download what it made.")]


def watch(
    job: JobId, out: Out = None, url: Url = None, as_json: AsJson = False, quiet: Quiet = False
) -> None:
    """Then it prints the result, or fails as the job did. Ctrl+C leaves the job running."""
    with output_folder(out) if out else nullcontext():
        run_job(url, lambda client, _: client.jobs.get(job), out=out, as_json=as_json, quiet=quiet)


def cancel(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """It stores nothing afterwards. Its corpus stays."""
    with Client(url) as client:
        cancelled = client.jobs.cancel(job)
    if as_json:
        show_json(cancelled)
    else:
        show(f"{cancelled.id} is {cancelled.status}.")


def retry(
    job: JobId,
    out: Out = None,
    url: Url = None,
    wait: Wait = True,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """It keeps its id, and is followed as by `wholeword watch`."""
    if out and not wait:
        raise BadParameter("it writes no --out.", param_hint="--no-wait")
    with output_folder(out) if out else nullcontext():
        run_job(
            url, lambda client, _: client.jobs.retry(job), out=out, wait=wait, as_json=as_json, quiet=quiet
        )
