"""An `advise` job tries each way of changing some models' tokenizers, and stores only the figures."""

from functools import partial

from sqlalchemy.orm import Session

from wholeword.advice.commands import Source
from wholeword.advice.spec import AdviceSpec
from wholeword.spec import NO_REFERENCE
from wholeword_service.access.quotas import require_storage
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import AdviceRow, JobRow, Json
from wholeword_service.jobs.opening import WorkspaceOpener
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.submitting import Submission, submit_job
from wholeword_service.resources.names import table_of, unused_name
from wholeword_service.resources.renaming import input_names
from wholeword_service.schemas import AdviceRequest, Job


def submit(scope: Scope, request: AdviceRequest, idempotency: Idempotency | None = None) -> Job:
    def add_job(submission: Submission) -> str:
        corpus, *_ = submission.need_corpora([request.corpus, request.general])
        submission.need_glossary(request.glossary)
        submission.need_glossary(request.exclude)
        reference = None if request.focus_reference == NO_REFERENCE else request.focus_reference
        submission.need_tokenizers([*request.models, reference])
        name = request.name or unused_name(
            submission.session, scope, f"Advice on {corpus.name}", AdviceRow, JobRow
        )
        return submission.add_job("advise", name, request)

    return submit_job(scope, add_job, idempotency)


def run(running: RunningJob, request: Json) -> None:
    from wholeword.advice.advise import run_advice
    from wholeword_service.jobs.kinds.counting import count_once

    scope, spec, opener = running.scope, AdviceSpec(**request), WorkspaceOpener(running.scope)
    count = partial(count_once, running, opener)
    advice = run_advice(opener, spec, Source([spec.corpus]), count=count, progress=running.progress)
    size, details = len(advice.model_dump_json()), {"spec": request, **advice.model_dump(mode="json")}
    stored = {each.model: each.model_name for each in advice.options if table_of(each.model)}
    details["contenders"] = [{"tokenizer_id": model, "name": name} for model, name in stored.items()]

    def record(session: Session, job: JobRow) -> str:
        details.update(input_names(session, scope, job.id))
        require_storage(session, scope, size)
        row = resources.add(
            session, scope, AdviceRow, job.name, job_id=job.id, details=details, stored_bytes=size
        )
        resources.add_inputs(session, row.id, resources.inputs_of(session, job.id))
        return row.id

    running.finish(record, advice.warnings)
