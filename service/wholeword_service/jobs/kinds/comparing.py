"""A `compare` job measures stored or published tokenizers on a corpus or on terms, and stores the result."""

from typing import Any

from sqlalchemy.orm import Session

from wholeword.errors import SpecError
from wholeword.evaluation.report import Evaluation
from wholeword.reading.glossaries import read_glossary
from wholeword.reading.memory import glossary_in_memory
from wholeword.spec import NO_REFERENCE
from wholeword_service.access.quotas import require_storage
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import ComparisonRow, GlossaryRow, JobRow, Json
from wholeword_service.glossaries.staging import StagedGlossary
from wholeword_service.jobs.opening import WorkspaceOpener
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.submitting import Submission, submit_job
from wholeword_service.resources.names import unused_name
from wholeword_service.resources.renaming import input_names
from wholeword_service.schemas import ComparisonRequest, ComparisonSpec, Job
from wholeword_service.tables.kinds import pack_evaluation
from wholeword_service.tokenizers.settings import pack_settings

_PASTED = "Pasted terms"


def submit(scope: Scope, request: ComparisonRequest, idempotency: Idempotency | None = None) -> Job:
    if not (request.corpus or request.glossary or request.terms):
        raise SpecError("There is nothing to measure on.", "Give a `corpus`, a `glossary` or some `terms`.")
    if request.glossary and request.terms:
        raise SpecError("There are both `terms` and a `glossary`.", "Give one of them.")
    pasted = request.terms and read_glossary(glossary_in_memory(_PASTED, request.terms), scope.backend.limits)

    def add_job(submission: Submission) -> str:
        session, spec = submission.session, ComparisonSpec(**request.model_dump(exclude={"name", "terms"}))
        if pasted:
            name = unused_name(session, scope, _PASTED, GlossaryRow)
            spec.glossary = StagedGlossary.of(name, pasted).record(session, scope)
        corpora = submission.need_corpora([spec.corpus, spec.parallel, *spec.evaluate_on])
        submission.need_glossary(spec.glossary)
        reference = None if spec.focus_reference == NO_REFERENCE else spec.focus_reference
        submission.need_tokenizers([*spec.tokenizers, *spec.baselines, reference])
        text = corpora[0] if spec.corpus else resources.find(session, scope, GlossaryRow, spec.glossary or "")
        name = request.name or unused_name(
            session, scope, f"Comparison on {text.name}", ComparisonRow, JobRow
        )
        return submission.add_job("compare", name, spec)

    return submit_job(scope, add_job, idempotency)


def run(running: RunningJob, request: Json) -> None:
    from wholeword.comparison import run_comparison

    opener = WorkspaceOpener(running.scope)
    evaluation = run_comparison(opener, **dict(ComparisonSpec(**request)), progress=running.progress)
    store_comparison(running, opener, evaluation, spec=request)


def store_comparison(
    running: RunningJob, opener: WorkspaceOpener, evaluation: Evaluation, **details: Any
) -> None:
    """Finish the job with a comparison. `details` are its `spec` and any further fields."""
    scope, artifacts, report = running.scope, pack_evaluation(evaluation), evaluation.report
    contenders = opener.contenders(report)
    artifacts |= pack_settings(scope, contenders)
    size = sum(map(len, artifacts.values()))
    details |= {"verdict": report.verdict, "contenders": contenders, "warnings": report.warnings}

    def record(session: Session, job: JobRow) -> str:
        require_storage(session, scope, size)
        details.update(input_names(session, scope, job.id))
        row = resources.add(
            session, scope, ComparisonRow, job.name, job_id=job.id, details=details, stored_bytes=size
        )
        resources.add_artifacts(session, row.id, artifacts)
        resources.add_inputs(session, row.id, resources.inputs_of(session, job.id))
        return row.id

    running.finish(record, report.warnings)
