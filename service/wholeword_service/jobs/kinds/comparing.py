"""A `compare` job measures stored or published tokenizers on a corpus, and stores the comparison."""

from sqlalchemy.orm import Session

from wholeword_service.access.quotas import require_storage
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import ComparisonRow, JobRow, Json
from wholeword_service.jobs.opening import WorkspaceOpener
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.submitting import Submission, submit_job
from wholeword_service.schemas import ComparisonRequest, ComparisonSpec, Job
from wholeword_service.tables.kinds import pack_evaluation


def submit(scope: Scope, request: ComparisonRequest, idempotency: Idempotency | None = None) -> Job:
    def add_job(submission: Submission) -> str:
        corpus, *_ = submission.need_corpora([request.corpus, request.parallel, *request.evaluate_on])
        submission.need_glossary(request.glossary)
        submission.need_tokenizers([*request.tokenizers, *request.baselines])
        return submission.add_job("compare", request.name or f"Comparison on {corpus.name}", request)

    return submit_job(scope, add_job, idempotency)


def run(running: RunningJob, request: Json) -> None:
    from wholeword.comparison import run_comparison

    scope, opener = running.scope, WorkspaceOpener(running.scope)
    evaluation = run_comparison(opener, **dict(ComparisonSpec(**request)), progress=running.progress)
    artifacts, report = pack_evaluation(evaluation), evaluation.report
    size = sum(map(len, artifacts.values()))
    details = {
        "spec": request,
        "verdict": report.verdict,
        "contenders": opener.contenders(report),
        "warnings": report.warnings,
    }

    def record(session: Session, job: JobRow) -> str:
        require_storage(session, scope, size)
        row = resources.add(
            session, scope, ComparisonRow, job.name, job_id=job.id, details=details, stored_bytes=size
        )
        resources.add_artifacts(session, row.id, artifacts)
        resources.add_inputs(session, row.id, resources.inputs_of(session, job.id))
        return row.id

    running.finish(record, report.warnings)
