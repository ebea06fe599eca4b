"""Draft a migration from changes to the tables: `python -m wholeword_service.database.drafting WHY`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from alembic import command
from sqlalchemy import TypeDecorator

from wholeword_service.database.engine import Database
from wholeword_service.database.migrating import alembic_config, revisions
from wholeword_service.database.rows import Row
from wholeword_service.settings import Settings


def _plain_type(kind: str, item: Any, _: Any) -> str | Literal[False]:
    """Write a custom column type as the type beneath it. A migration must not import the service."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def draft(message: str) -> None:
    with TemporaryDirectory() as folder:
        database = Database(Settings(data_dir=Path(folder), database_url=None))
        with database.migrating() as connection:
            config = alembic_config(connection)
            command.upgrade(config, "head")
            config.attributes.update(metadata=Row.metadata, render_item=_plain_type)
            command.revision(config, message, autogenerate=True, rev_id=f"{len(revisions()) + 1:04}")


if __name__ == "__main__":
    draft(sys.argv[1])
