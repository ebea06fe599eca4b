"""These are the service's errors, each with the HTTP status that it becomes."""

from typing import ClassVar

from wholeword.errors import WholewordError


class ServiceError(WholewordError):
    status: ClassVar[int] = 500
    retry_seconds: float = 5


class SetupError(ServiceError):
    """The service cannot start with these settings or this database."""

    code, status = "invalid_setup", 503


class BadRequestError(ServiceError):
    code, status = "invalid_request", 422


class UnauthorizedError(ServiceError):
    code, status = "unauthorized", 401


class ForbiddenError(ServiceError):
    code, status = "forbidden", 403


class NotFoundError(ServiceError):
    code, status = "not_found", 404


class StalledError(ServiceError):
    """The caller stopped sending the request's body."""

    code, status = "request_timeout", 408


class ConflictError(ServiceError):
    code, status = "conflict", 409


class QuotaError(ServiceError):
    """The workspace has used up its storage."""

    code, status = "storage_quota_exceeded", 413


class BusyError(ServiceError):
    """A limit has been reached, and the request will succeed after a wait."""

    code, status = "too_many_requests", 429


class QueueFullError(BusyError):
    code = "too_many_jobs"


class UnavailableError(ServiceError):
    """The database or the storage does not answer. Trying again may help."""

    code, status = "unavailable", 503


class DiskFullError(ServiceError):
    code, status = "disk_full", 507
