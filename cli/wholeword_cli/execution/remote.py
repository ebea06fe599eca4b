"""What commands need to follow a job on a service and fetch what it made."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from wholeword_cli.client import Client
from wholeword_cli.client.multipart import OnUpload
from wholeword_cli.display.progress import Display, showing_progress
from wholeword_cli.display.report import TERMS_SHOWN
from wholeword_cli.display.result import Outcome, show_outcome
from wholeword_cli.display.terminal import show, show_json, tell
from wholeword_cli.ids import kind_of
from wholeword_reports.files import REPORT_FILES
from wholeword_service.schemas import Comparison, Job, Tokenizer


def showing_uploads(display: Display) -> OnUpload:
    return lambda name, done: display(f"uploading {name}", done)


def run_job(
    url: str | None,
    start: Callable[[Client, OnUpload], Job],
    *,
    out: Path | None,
    wait: bool = True,
    report: bool = True,
    as_json: bool,
    quiet: bool,
) -> None:
    """Start or find a job, follow it, and show what it made."""
    with Client(url) as client:
        with showing_progress(quiet) as display:
            job = start(client, showing_uploads(display))
            if wait:
                job = _follow(client, job.id, display)
        if wait:
            show_outcome(_outcome_of(client, job, out, report), as_json)
        elif as_json:
            show_json(job)
        else:
            show(job.id)


def _follow(client: Client, job_id: str, display: Display) -> Job:
    def on_progress(job: Job) -> None:
        if job.status == "queued" and job.stage is None:
            display("waiting for a worker", 0)
        elif job.stage and not job.is_finished:
            display(job.stage, job.stage_progress)

    try:
        return client.jobs.wait(job_id, on_progress=on_progress)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) or getattr(error, "code", None) == "unreachable":
            tell(f"The job goes on: `wholeword watch {job_id}` follows it, and `cancel` stops it.")
        raise


def _outcome_of(client: Client, job: Job, out: Path | None, report: bool) -> Outcome:
    try:
        made = fetch_outcome(client, job.tokenizer_id or job.comparison_id or "", out, report)
    except BaseException:
        tell(f"The job succeeded, and `wholeword download {job.id} --out DIR` fetches what it made.")
        raise
    warnings = list(dict.fromkeys([*job.warnings, *made.warnings]))
    return replace(made, spec=job.spec, job_id=job.id, warnings=warnings)


def fetch_outcome(client: Client, id: str, out: Path | None, report: bool = True) -> Outcome:
    """Of a tokenizer or a comparison, which is also written to `out` if that is given."""
    is_comparison = kind_of(id) == "comparisons"
    collection = client.comparisons if is_comparison else client.tokenizers
    resource: Comparison | Tokenizer
    if is_comparison:
        resource, files = client.comparisons.download(id, out) if out else client.comparisons.get(id), []
    else:
        resource = client.tokenizers.download(id, out, report=report) if out else client.tokenizers.get(id)
        files, report = [file.name for file in resource.files], report and resource.origin == "trained"
    return Outcome(
        spec=resource.spec,
        warnings=resource.warnings,
        report=collection.report(id) if report else None,
        terms=list(collection.terms(id, sort="cost", unseen=False, limit=TERMS_SHOWN)) if report else [],
        out=out,
        files=[*files, *(REPORT_FILES if report else ())] if out else [],
        job_id=resource.job_id,
        tokenizer_id=None if is_comparison else id,
        comparison_id=id if is_comparison else None,
    )
