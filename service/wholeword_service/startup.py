"""Open the database for a process, or say clearly why it cannot be used."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from sqlalchemy.exc import DBAPIError

from wholeword_service.backend import Backend
from wholeword_service.database.migrating import require_current_schema, upgrade
from wholeword_service.database.spare_space import using_spare_space
from wholeword_service.errors import SetupError
from wholeword_service.settings import Settings


@contextmanager
def _explaining_database_errors() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise SetupError(
            f"The database cannot be used: {cause}.", "Check WHOLEWORD_DATABASE_URL, or else the data folder."
        ) from None


def migrate(settings: Settings) -> str:
    """Bring the database up to date, and return its schema's revision."""
    with closing(Backend(settings)) as backend, _explaining_database_errors():
        return upgrade(backend.database)


@contextmanager
def open_backend(settings: Settings, migrating: bool = False) -> Iterator[Backend]:
    """Open the backend. SQLite is always migrated; PostgreSQL may be shared, so it needs `migrating`."""
    with closing(Backend(settings)) as backend:
        with _explaining_database_errors(), using_spare_space(backend):
            if migrating or settings.database_url is None:
                upgrade(backend.database)
            else:
                require_current_schema(backend.database)
        backend.broker.prepare()
        yield backend
