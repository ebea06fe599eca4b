"""Tell a failure of the database, the storage or the disk from a bug in the code."""

from sqlalchemy import exc

from wholeword.errors import WholewordError
from wholeword.staging import NO_SPACE
from wholeword_service.errors import DiskFullError, UnavailableError

_POSTGRESQL_DISK_FULL = "53100"
_POSTGRESQL_IDLE_TOO_LONG = "25P03"


def as_known_error(error: BaseException) -> WholewordError | None:
    """Return the error to show to a user, or `None` if the error is unexpected."""
    if isinstance(error, WholewordError):
        return error
    if is_disk_full(error):
        return DiskFullError("The service's disk is full.", "Free some space, then try again.")
    if is_database_down(error):
        return UnavailableError(
            "The database does not answer.", "Try again shortly; /readyz says what is down."
        )
    return None


def _database_code(error: BaseException) -> str | None:
    cause = getattr(error, "orig", None)
    return getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", None)


def is_disk_full(error: BaseException) -> bool:
    is_full_database = _database_code(error) in (_POSTGRESQL_DISK_FULL, "SQLITE_FULL")
    return is_full_database or (isinstance(error, OSError) and error.errno in NO_SPACE)


def is_database_down(error: BaseException) -> bool:
    is_cut_off = isinstance(error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError)
    return (is_cut_off and not is_disk_full(error)) or _database_code(error) == _POSTGRESQL_IDLE_TOO_LONG
