"""These are the tables. A change here needs a migration, and a test compares the two."""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import BigInteger, CheckConstraint, Double, ForeignKey, Index, LargeBinary, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from wholeword_service.database.columns import JsonText, UtcDateTime
from wholeword_service.schemas.common import ResourceKind

Json = dict[str, Any]


class Row(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        int: BigInteger,
        float: Double,
        bytes: LargeBinary,
        datetime: UtcDateTime,
        Json: JsonText,
        list[Json]: JsonText,
        list[str]: JsonText,
    }


def _belongs_to(table: str) -> ForeignKey:
    return ForeignKey(f"{table}.id", ondelete="CASCADE")


class WorkspaceRow(Row):
    __tablename__ = "workspaces"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]


class KeyRow(Row):
    __tablename__ = "api_keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    workspace_id: Mapped[str] = mapped_column(ForeignKey("workspaces.id"))
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    hint: Mapped[str]
    read_only: Mapped[bool]
    created_at: Mapped[datetime]
    revoked_at: Mapped[datetime | None]


class SignInRow(Row):
    """A browser has signed in with a key."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[str] = mapped_column(_belongs_to("api_keys"))
    expires_at: Mapped[datetime]


class ResourceRow(Row):
    __abstract__ = True
    resource: ClassVar[ResourceKind]
    prefix: ClassVar[str]

    id: Mapped[str] = mapped_column(primary_key=True, sort_order=-1)
    workspace_id: Mapped[str] = mapped_column(ForeignKey("workspaces.id"), index=True, sort_order=-1)
    name: Mapped[str] = mapped_column(sort_order=-1)
    created_at: Mapped[datetime] = mapped_column(sort_order=-1)


class StoredRow(ResourceRow):
    """This resource counts against its workspace's storage."""

    __abstract__ = True

    stored_bytes: Mapped[int] = mapped_column(default=0)


class CorpusRow(StoredRow):
    __tablename__ = "corpora"
    __table_args__ = (CheckConstraint("status IN ('reading', 'ready', 'failed')", name="status"),)
    resource, prefix = "corpus", "cor"

    status: Mapped[str]
    domain: Mapped[str | None]
    files: Mapped[list[Json]]
    options: Mapped[Json]
    summary: Mapped[Json | None]
    error: Mapped[Json | None]
    job_id: Mapped[str]
    upload_prefix: Mapped[str | None]
    shard_prefix: Mapped[str | None]


class CountsRow(Row):
    """The word counts of a corpus, or of some of its shards, are kept for later jobs with the same plan."""

    __tablename__ = "word_counts"

    corpus_id: Mapped[str] = mapped_column(_belongs_to("corpora"), primary_key=True)
    plan_key: Mapped[str] = mapped_column(primary_key=True)
    first_shard: Mapped[int] = mapped_column(primary_key=True)
    end_shard: Mapped[int] = mapped_column(primary_key=True)
    prefix: Mapped[str]
    stored_bytes: Mapped[int]


class GlossaryRow(StoredRow):
    __tablename__ = "glossaries"
    resource, prefix = "glossary", "glo"

    term_count: Mapped[int]
    categories: Mapped[Json]
    warnings: Mapped[list[str]]


class JobRow(ResourceRow):
    """A job is either a caller's or internal, such as reading a corpus. Callers never see internal jobs."""

    __tablename__ = "jobs"
    __table_args__ = (
        CheckConstraint("status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')", name="status"),
        CheckConstraint("(status = 'running') = (lease_expires_at IS NOT NULL)", name="lease"),
        CheckConstraint("(status IN ('queued', 'running')) = (finished_at IS NULL)", name="finish"),
        Index(None, "status", "lane"),
    )
    resource, prefix = "job", "job"

    kind: Mapped[str]
    """This is a key of `JOB_KINDS`. No constraint lists them, so a new kind needs no migration."""
    status: Mapped[str]
    request: Mapped[Json]
    """This is the spec as the caller gave it. Its defaults depend on corpora that may not be read yet."""
    spec: Mapped[Json]
    request_id: Mapped[str | None]
    parent_id: Mapped[str | None] = mapped_column(_belongs_to("jobs"), index=True)

    lane: Mapped[str | None]
    """The lane is `None` while the job waits for a corpus."""
    turn: Mapped[int] = mapped_column(server_default="0")
    """Of a lane's queued jobs, the one with the lowest turn starts next."""
    publish_at: Mapped[datetime | None]
    """Another message is due at this time, if the job is still queued."""
    messages: Mapped[int] = mapped_column(default=0)
    attempt: Mapped[int] = mapped_column(default=0)
    """This number only ever rises, so it fences out every earlier attempt."""
    lost_attempts: Mapped[int] = mapped_column(default=0)
    lease_expires_at: Mapped[datetime | None]

    stage: Mapped[str | None]
    progress: Mapped[float] = mapped_column(default=0.0)
    stage_progress: Mapped[float] = mapped_column(default=0.0)
    event_count: Mapped[int] = mapped_column(default=0)
    result_id: Mapped[str | None]
    warnings: Mapped[list[str]] = mapped_column(default=list)
    error: Mapped[Json | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class EventRow(Row):
    __tablename__ = "job_events"

    job_id: Mapped[str] = mapped_column(_belongs_to("jobs"), primary_key=True)
    id: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime]
    type: Mapped[str]
    stage: Mapped[str | None]
    message: Mapped[str] = mapped_column(JsonText)


class TokenizerRow(StoredRow):
    __tablename__ = "tokenizers"
    __table_args__ = (Index(None, "workspace_id", "repository"),)
    resource, prefix = "tokenizer", "tok"

    repository: Mapped[str | None]
    job_id: Mapped[str | None]
    details: Mapped[Json]


class ComparisonRow(StoredRow):
    __tablename__ = "comparisons"
    resource, prefix = "comparison", "cmp"

    job_id: Mapped[str]
    details: Mapped[Json]


class AdviceRow(StoredRow):
    __tablename__ = "advice"
    resource, prefix = "advice", "adv"

    job_id: Mapped[str]
    details: Mapped[Json]


class ArtifactRow(Row):
    """An artifact is a file, report or table of a glossary, tokenizer or comparison. It never changes."""

    __tablename__ = "artifacts"

    owner_id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class InputRow(Row):
    """A job needs this input, or a tokenizer or comparison was made from it."""

    __tablename__ = "inputs"

    owner_id: Mapped[str] = mapped_column(primary_key=True)
    input_id: Mapped[str] = mapped_column(primary_key=True, index=True)


class ReservationRow(Row):
    """No other row accounts for this prefix in storage. The sweeper deletes its files when it expires."""

    __tablename__ = "reservations"

    prefix: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]
    discarded: Mapped[bool]


class IdempotencyRow(Row):
    """This records what a request with an `Idempotency-Key` made."""

    __tablename__ = "receipts"

    workspace_id: Mapped[str] = mapped_column(ForeignKey("workspaces.id"), primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    resource_id: Mapped[str]
    expires_at: Mapped[datetime] = mapped_column(index=True)


class WorkerRow(Row):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    lane: Mapped[str]
    expires_at: Mapped[datetime]
