"""The tables. A change here needs a migration; a test compares the two."""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import BigInteger, CheckConstraint, Double, ForeignKey, Index, LargeBinary, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from wholeword_service.database.columns import JsonText, Moment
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
        datetime: Moment,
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
    """A browser that has shown a key."""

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
    """A resource that counts against its workspace's storage."""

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
    """Word counts of a corpus, or of a run of its shards, kept for the next job with the same plan."""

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
    """Also the service's own work, which callers never see: reading a corpus, and counting a part of one."""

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
    """As the caller gave it; defaults depend on corpora that may not have been read yet."""
    spec: Mapped[Json]
    request_id: Mapped[str | None]
    parent_id: Mapped[str | None] = mapped_column(_belongs_to("jobs"), index=True)

    lane: Mapped[str | None]
    """`None` while it waits for a corpus."""
    publish_at: Mapped[datetime | None]
    """When a message is next due, should it still be queued."""
    messages: Mapped[int] = mapped_column(default=0)
    attempt: Mapped[int] = mapped_column(default=0)
    """Only ever rises, so it fences out every earlier run."""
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


class ArtifactRow(Row):
    """A file, report or table of a glossary, tokenizer or comparison. It never changes."""

    __tablename__ = "artifacts"

    owner_id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class InputRow(Row):
    """What a job needs, or what a tokenizer or comparison was made from."""

    __tablename__ = "inputs"

    owner_id: Mapped[str] = mapped_column(primary_key=True)
    input_id: Mapped[str] = mapped_column(primary_key=True, index=True)


class ReservationRow(Row):
    """A prefix in storage that no other row accounts for. The sweeper empties it when it expires."""

    __tablename__ = "reservations"

    prefix: Mapped[str] = mapped_column(primary_key=True)
    expires_at: Mapped[datetime]
    discarded: Mapped[bool]


class ReceiptRow(Row):
    """What a request with an `Idempotency-Key` made."""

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
