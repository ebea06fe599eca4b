"""Bring a database to the schema that this version needs, or check that it is there."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, text

from wholeword_service.database.engine import Database
from wholeword_service.errors import SetupError

_ADVISORY_LOCK = 0x57484F4C45


def alembic_config(connection: Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "wholeword_migrations:.")
    return config


@cache
def revisions() -> list[str]:
    """Return the schema's revisions, the newest first."""
    return [script.revision for script in ScriptDirectory.from_config(alembic_config()).walk_revisions()]


def _current_revision(connection: Connection) -> str | None:
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision is not None and revision not in revisions():
        raise SetupError(
            f"The database was written by a newer version of Wholeword (schema {revision}).",
            "Upgrade Wholeword, or restore a backup.",
        )
    return revision


def upgrade(database: Database) -> str:
    """Migrate the database and return its revision. Processes that do so at the same time take turns."""
    with database.migrating() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _ADVISORY_LOCK})
        if _current_revision(connection) != revisions()[0]:
            command.upgrade(alembic_config(connection), "head")
    return revisions()[0]


def require_current_schema(database: Database) -> None:
    with database.reading() as session:
        revision = _current_revision(session.connection())
    if revision != revisions()[0]:
        raise SetupError("The database's schema is missing or out of date.", "Run `wholeword migrate`.")
