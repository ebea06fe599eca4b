"""Define `wholeword watch`, `cancel` and `retry`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from wholeword_cli.arguments.options import AsJson, Quiet, Url, Wait
from wholeword_cli.client import Client
from wholeword_cli.display.terminal import show, show_json
from wholeword_cli.execution.local import output_folder
from wholeword_cli.execution.remote import run_job

JobId = Annotated[str, Argument(metavar="JOB", help="Give the job's id, from `wholeword list jobs`.")]
Out = Annotated[Path | None, Option("-o", "--out", metavar="DIR", help="Download the result to this folder.")]


def watch(
    job: JobId, out: Out = None, url: Url = None, as_json: AsJson = False, quiet: Quiet = False
) -> None:
    """The command then prints the job's result or its error. Ctrl+C leaves the job running."""
    with output_folder(out) if out else nullcontext():
        run_job(url, lambda client, _: client.jobs.get(job), out=out, as_json=as_json, quiet=quiet)


def cancel(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """A cancelled job stores no result. Its corpus stays on the service."""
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
    """The job keeps its id, and the command follows it as `wholeword watch` does."""
    if out and not wait:
        raise BadParameter("it writes no --out.", param_hint="--no-wait")
    with output_folder(out) if out else nullcontext():
        run_job(
            url, lambda client, _: client.jobs.retry(job), out=out, wait=wait, as_json=as_json, quiet=quiet
        )
