"""Create, read and delete corpora.

An upload is checked and stored here, and a worker reads it into shards.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from wholeword.reading.options import ReadOptions
from wholeword.reading.read import check_source
from wholeword.reading.source import Source
from wholeword_service.access.quotas import require_queue_within_limit, require_storage
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.columns import new_id
from wholeword_service.database.idempotency import Idempotency, create_once
from wholeword_service.database.rows import CorpusRow, JobRow
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_new
from wholeword_service.resources.deleting import delete_resource
from wholeword_service.schemas import Corpus, CorpusOptions, Deletion, ListQuery, Page
from wholeword_service.storage.reservations import Reservation, reserve


@dataclass(frozen=True)
class StagedCorpus:
    """These files are in storage, and are deleted again unless `record` commits."""

    id: str
    name: str
    options: CorpusOptions
    sizes: list[tuple[str, int]]
    reservation: Reservation

    def record(self, session: Session, scope: Scope) -> str:
        size = sum(size for _, size in self.sizes)
        require_storage(session, scope, size)
        corpus = resources.add(
            session,
            scope,
            CorpusRow,
            self.name,
            id=self.id,
            status="reading",
            domain=self.options.domain,
            files=[{"name": name, "bytes": size} for name, size in self.sizes],
            options=_read_options(self.options).model_dump(mode="json"),
            job_id=new_id(JobRow.prefix),
            upload_prefix=self.reservation.keep(session),
            stored_bytes=size,
        )
        states.create(session, scope, "read", corpus.id, {"corpus": corpus.id}, [corpus.id], id=corpus.job_id)
        return corpus.id


def _read_options(options: CorpusOptions) -> ReadOptions:
    return ReadOptions(**{name: getattr(options, name) for name in ReadOptions.model_fields})


@contextmanager
def stage_corpus(scope: Scope, sources: Sequence[Source], options: CorpusOptions) -> Iterator[StagedCorpus]:
    """Check the sources and put them in storage. Their files may be moved away."""
    for source in sources:
        check_source(source, _read_options(options), scope.backend.limits, among_others=len(sources) > 1)
    sizes = [(source.name, source.path.stat().st_size) for source in sources]
    name = options.name or sources[0].name + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")
    corpus_id = new_id(CorpusRow.prefix)
    with reserve(scope.backend, corpus_id, "upload") as reservation:
        for index, source in enumerate(sources):
            scope.backend.storage.move_in(reservation.key(index), source.path)
        yield StagedCorpus(corpus_id, name, options, sizes, reservation)


def create_corpus(
    scope: Scope, sources: Sequence[Source], options: CorpusOptions, idempotency: Idempotency | None = None
) -> Corpus:
    with stage_corpus(scope, sources, options) as staged, scope.changing() as session:

        def record_within_quota() -> str:
            staged.record(session, scope)
            require_queue_within_limit(session, scope)
            return staged.id

        corpus_id = create_once(session, scope, idempotency, record_within_quota)
    publish_new(scope.backend)
    return get_corpus(scope, corpus_id)


def _describe(session: Session, row: CorpusRow) -> Corpus:
    progress = float(row.status == "ready")
    if row.status == "reading":
        progress = session.scalar(select(JobRow.stage_progress).filter_by(id=row.job_id)) or 0.0
    warnings = row.summary["warnings"] if row.summary else []
    return Corpus.model_validate({**vars(row), "progress": progress, "warnings": warnings})


def get_corpus(scope: Scope, corpus_id: str) -> Corpus:
    with scope.reading() as session:
        return _describe(session, resources.find(session, scope, CorpusRow, corpus_id))


def list_corpora(scope: Scope, query: ListQuery | None = None) -> Page[Corpus]:
    with scope.reading() as session:
        rows, has_more = resources.find_page(session, scope, CorpusRow, query)
        return Page(data=[_describe(session, row) for row in rows], has_more=has_more)


def rename_corpus(scope: Scope, corpus_id: str, name: str) -> Corpus:
    resources.rename(scope, CorpusRow, corpus_id, name)
    return get_corpus(scope, corpus_id)


def delete_corpus(scope: Scope, corpus_id: str) -> Deletion:
    return delete_resource(scope, CorpusRow, corpus_id)
