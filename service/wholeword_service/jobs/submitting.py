"""Submit a job of any kind. A job that is known to fail is refused here, before anything is stored."""

from collections.abc import Callable, Iterable

from pydantic import BaseModel
from sqlalchemy.orm import Session

from wholeword.errors import SpecError
from wholeword.formats.imports.hub import is_repository_name
from wholeword_service.access.quotas import require_queue_within_limit
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency, create_once
from wholeword_service.database.rows import CorpusRow, GlossaryRow, TokenizerRow
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_new
from wholeword_service.jobs.queries import get_job, unreadable
from wholeword_service.schemas import Job


class Submission:
    """This is the transaction that adds one job. It checks and records each resource that the job needs."""

    def __init__(self, session: Session, scope: Scope) -> None:
        self.session, self.scope = session, scope
        self._inputs: list[str] = []

    def need_corpora(self, ids: Iterable[str | None]) -> list[CorpusRow]:
        corpora = [resources.find(self.session, self.scope, CorpusRow, each) for each in ids if each]
        for corpus in corpora:
            if corpus.status == "failed":
                raise unreadable(corpus)
            self._inputs.append(corpus.id)
        return corpora

    def need_glossary(self, glossary_id: str | None) -> None:
        if glossary_id:
            self._inputs.append(resources.find(self.session, self.scope, GlossaryRow, glossary_id).id)

    def need_tokenizers(self, references: Iterable[str | None]) -> None:
        """Check ids and repository names. A repository is fetched later, by the worker."""
        for reference in filter(None, references):
            if reference.startswith(f"{TokenizerRow.prefix}_"):
                self._inputs.append(resources.find(self.session, self.scope, TokenizerRow, reference).id)
            elif not is_repository_name(reference):
                raise SpecError(
                    f"{reference[:100]!r} is neither a tokenizer's id nor a Hugging Face repository name.",
                    "The service opens no path or URL: "
                    "upload the file to POST /v1/tokenizers, and give its id.",
                )

    def add_job(self, kind: str, name: str, request: BaseModel, resolved: BaseModel | None = None) -> str:
        """Queue the job and return its id. The work gets `request`. Callers see `resolved`, if any."""
        given = request.model_dump(mode="json", exclude={"name"})
        shown = resolved.model_dump(mode="json") if resolved else given
        return states.create(self.session, self.scope, kind, name, given, self._inputs, spec=shown).id


def submit_job(scope: Scope, add: Callable[[Submission], str], idempotency: Idempotency | None) -> Job:
    """Call `add`, which checks a request and returns the id from `add_job`; then tell the workers."""
    with scope.changing() as session:

        def add_within_quota() -> str:
            job_id = add(Submission(session, scope))
            require_queue_within_limit(session, scope)
            return job_id

        job_id = create_once(session, scope, idempotency, add_within_quota)
    publish_new(scope.backend)
    return get_job(scope, job_id)
