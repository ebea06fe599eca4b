"""The migrations agree with the models and keep the rows, on both databases."""

from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import CheckConstraint, delete, inspect, select, text

from support.servers import PostgreSQL
from support.service import Service
from wholeword_service.backend import Backend, Scope
from wholeword_service.database.migrating import alembic_config, upgrade
from wholeword_service.database.rows import EventRow, JobRow, Row
from wholeword_service.errors import SetupError
from wholeword_service.jobs import states
from wholeword_service.startup import migrate, open_backend


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgresql").new_database() if request.param == "postgresql" else None
    return Service(tmp_path, database_url=url).settings


def test_the_migrations_give_the_tables_that_the_models_describe(settings):
    assert migrate(settings) == migrate(settings)
    with closing(Backend(settings)) as backend, backend.database.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Row.metadata) == []
        # Alembic compares neither of these.
        for name, table in Row.metadata.tables.items():
            checks = {each.name for each in table.constraints if isinstance(each, CheckConstraint)}
            assert {each["name"] for each in inspect(connection).get_check_constraints(name)} == checks
            key = inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()


def test_altering_a_table_keeps_the_rows_that_refer_to_it(settings):
    with closing(Backend(settings)) as backend:
        with backend.database.migrating() as connection:
            command.upgrade(alembic_config(connection), "0001")
        with (scope := Scope(backend)).changing() as session:
            # The models need this later column while they write the rows.
            session.execute(text("ALTER TABLE jobs ADD COLUMN turn BIGINT DEFAULT 0"))
            parent = states.create(session, scope, "train", "whole", {}, [])
            part = states.create(session, scope, "count", "part", {}, [], parent_id=parent.id)
            session.flush()
            session.execute(text("ALTER TABLE jobs DROP COLUMN turn"))
        upgrade(backend.database)
        with backend.database.writing() as session:
            assert set(session.scalars(select(JobRow.id))) == {parent.id, part.id}
            assert set(session.scalars(select(EventRow.job_id))) == {parent.id, part.id}
            # Foreign keys are in force again.
            session.execute(delete(JobRow).filter_by(id=parent.id))
            assert session.scalars(select(EventRow.job_id)).all() == []


def test_a_database_from_a_newer_version_is_refused(settings):
    migrate(settings)
    with closing(Backend(settings)) as backend, backend.database.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="newer version"), open_backend(settings):
        pass


def test_a_shared_database_is_not_migrated_unasked(postgresql, tmp_path):
    settings = Service(tmp_path, database_url=postgresql.new_database()).settings
    with pytest.raises(SetupError, match="wholeword migrate"), open_backend(settings):
        pass
