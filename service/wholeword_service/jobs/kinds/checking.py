"""A `check` job holds new text against a tokenizer's recorded figures. It stores a comparison."""

from wholeword.errors import SpecError
from wholeword.spec import NO_REFERENCE
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import ComparisonRow, JobRow, Json, TokenizerRow
from wholeword_service.jobs.kinds.comparing import store_comparison
from wholeword_service.jobs.opening import WorkspaceOpener
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.submitting import Submission, submit_job
from wholeword_service.resources.names import unused_name
from wholeword_service.schemas import Job, TermQuery
from wholeword_service.schemas.comparisons import CheckRequest, CheckSpec
from wholeword_service.tables.queries import get_report, select_terms
from wholeword_service.tokenizers.queries import get_tokenizer


def submit(scope: Scope, request: CheckRequest, idempotency: Idempotency | None = None) -> Job:
    def add_job(submission: Submission) -> str:
        tokenizer = resources.find(submission.session, scope, TokenizerRow, request.tokenizer)
        if tokenizer.job_id is None:
            raise SpecError(
                f"No figures were recorded for {tokenizer.name}, since it was imported.",
                "Compare it on the old text and on the new, or run `wholeword check` on the folder "
                "that its training wrote.",
            )
        submission.need_tokenizers([tokenizer.id])
        [corpus] = submission.need_corpora([request.corpus])
        default = f"Check of {tokenizer.name} on {corpus.name}"
        name = request.name or unused_name(submission.session, scope, default, ComparisonRow, JobRow)
        return submission.add_job("check", name, request)

    return submit_job(scope, add_job, idempotency)


def run(running: RunningJob, request: Json) -> None:
    from wholeword.checking.run import Recorded, run_check

    scope, spec, opener = running.scope, CheckSpec(**request), WorkspaceOpener(running.scope)
    stored = get_tokenizer(scope, spec.tokenizer)
    reference = stored.spec.focus_reference if stored.spec else None
    if reference in (None, NO_REFERENCE):
        reference = next((each.tokenizer_id for each in stored.contenders[1:]), None)
    rows = select_terms(scope, stored.id, TermQuery()).rows()
    terms = [row["term"] for row in rows if row["cost"] or row["occurrences"]]
    recorded = Recorded(
        stored.id, opener.tokenizer(stored.id), get_report(scope, stored.id), terms, reference
    )
    check, evaluation = run_check(opener, recorded, spec.corpus, spec, running.progress)
    compared = {"tokenizers": [stored.id], "corpus": spec.corpus}
    store_comparison(running, opener, evaluation, spec=compared, check=check.model_dump(mode="json"))
