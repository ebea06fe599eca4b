"""Help a command to follow a job on a service and to fetch its result."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from wholeword.output import ENTRIES_FILE
from wholeword_cli.client import Client
from wholeword_cli.client.multipart import OnUpload
from wholeword_cli.display.advice import show_advice
from wholeword_cli.display.progress import Display, progress_display
from wholeword_cli.display.report import TERMS_SHOWN, show_warnings
from wholeword_cli.display.result import Result, show_result
from wholeword_cli.display.terminal import show, show_json, show_stderr
from wholeword_cli.ids import collection_of, is_tokenizer_or_comparison
from wholeword_reports.files import REPORT_FILES
from wholeword_service.schemas import Comparison, Job, Tokenizer


def upload_progress(display: Display) -> OnUpload:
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
    """Start or find a job with `start`, follow it, and show its result."""
    with Client(url) as client:
        with progress_display(quiet) as display:
            job = start(client, upload_progress(display))
            if wait:
                job = follow(client, job.id, display)
        if wait and job.result_id and collection_of(job.result_id) == "advice":
            show_advice(client.advice.get(job.result_id), as_json, client.url)
            show_warnings(_no_files(out))
        elif wait:
            show_result(_job_result(client, job, out, report), as_json)
        elif as_json:
            show_json(job)
        else:
            show(job.id)


def follow(client: Client, job_id: str, display: Display) -> Job:
    def on_progress(job: Job) -> None:
        if job.status == "queued" and job.stage is None:
            display("waiting for a worker", 0)
        elif job.stage and not job.is_finished:
            display(job.stage, job.stage_progress)

    try:
        return client.jobs.wait(job_id, on_progress=on_progress)
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt) or getattr(error, "code", None) == "unreachable":
            show_stderr(f"The job goes on: `wholeword watch {job_id}` follows it, and `cancel` stops it.")
        raise


def _no_files(out: Path | None) -> list[str]:
    return [f"The job's result has no files, so nothing was written to {out}."] if out else []


def _job_result(client: Client, job: Job, out: Path | None, report: bool) -> Result:
    if not (job.result_id and is_tokenizer_or_comparison(job.result_id)):
        return Result(job.spec, [*job.warnings, *_no_files(out)], job_id=job.id, result_id=job.result_id)
    try:
        result = fetch_result(client, job.result_id, out, report)
    except BaseException:
        show_stderr(f"The job succeeded, and `wholeword download {job.id} --out DIR` fetches what it made.")
        raise
    warnings = list(dict.fromkeys([*job.warnings, *result.warnings]))
    return replace(result, spec=job.spec, job_id=job.id, warnings=warnings)


def fetch_result(client: Client, id: str, out: Path | None, report: bool = True) -> Result:
    """Fetch a tokenizer or a comparison, and write its files to `out` if that is given."""
    is_comparison = collection_of(id) == "comparisons"
    collection = client.comparisons if is_comparison else client.tokenizers
    resource: Comparison | Tokenizer
    if is_comparison:
        resource, files = client.comparisons.download(id, out) if out else client.comparisons.get(id), []
    else:
        resource = client.tokenizers.download(id, out, report=report) if out else client.tokenizers.get(id)
        files, report = [file.name for file in resource.files], report and resource.origin == "trained"
        files += [ENTRIES_FILE] if report else []
    return Result(
        spec=resource.spec,
        warnings=resource.warnings,
        report=collection.report(id) if report else None,
        terms=list(collection.terms(id, sort="cost", unseen=False, limit=TERMS_SHOWN)) if report else [],
        out=out,
        files=[*files, *(REPORT_FILES if report else ())] if out else [],
        job_id=resource.job_id,
        result_id=id,
        tokenizer_id=None if is_comparison else id,
        comparison_id=id if is_comparison else None,
    )
