"""Measure stored or published tokenizers on a corpus."""

from collections.abc import Iterator

from sqlalchemy.orm import Session

from wholeword_service.access.quotas import require_storage
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import ComparisonRow, JobRow, Json
from wholeword_service.jobs.opening import Opener, measurement_artifacts
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.submitting import Submission, submit_job
from wholeword_service.schemas import ComparisonRequest, ComparisonSpec, Job


def submit(scope: Scope, request: ComparisonRequest, idempotency: Idempotency | None = None) -> Job:
    def add_job(submission: Submission) -> str:
        corpus, *_ = submission.need_corpora([request.corpus, request.parallel, *request.evaluate_on])
        submission.need_glossary(request.glossary)
        submission.need_tokenizers([*request.tokenizers, *request.baselines])
        return submission.add_job("compare", request.name or f"Comparison on {corpus.name}", request)

    return submit_job(scope, add_job, idempotency)


def _flattered(opener: Opener, spec: ComparisonSpec) -> Iterator[str]:
    for corpus in opener.corpora([spec.corpus, *spec.evaluate_on]):
        for name in opener.trained_on(corpus):
            yield f"{name} was trained on {corpus.name}, which flatters it. Compare on other text too."


def run(running: RunningJob, request: Json) -> None:
    from wholeword.evaluation.evaluate import evaluate

    scope, spec = running.scope, ComparisonSpec.model_validate(request)
    opener = Opener(scope)
    subjects, baselines = (
        list(map(opener.tokenizer, spec.tokenizers)),
        list(map(opener.tokenizer, spec.baselines)),
    )
    evaluation = evaluate(
        subjects,
        baselines,
        opener.corpus(spec.corpus),
        glossary=opener.glossary(spec.glossary),
        evaluate_on=opener.corpora(spec.evaluate_on),
        parallel=opener.corpus(spec.parallel) if spec.parallel else None,
        merges=opener.unlisted_merges(),
        progress=running.progress,
    )
    evaluation.report.warnings[:0] = dict.fromkeys([*_flattered(opener, spec), *opener.warnings])
    artifacts, report = measurement_artifacts(evaluation), evaluation.report
    size = sum(map(len, artifacts.values()))
    contenders = opener.contenders(evaluation)
    details = {
        "spec": request,
        "verdict": report.verdict,
        "contenders": contenders,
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
