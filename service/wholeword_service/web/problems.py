"""Every error becomes RFC 9457 problem details, here and nowhere else."""

import json
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from wholeword.errors import LimitError, WholewordError
from wholeword_service.errors import BadRequestError, ServiceError
from wholeword_service.logs import log, warn
from wholeword_service.outages import as_known_error
from wholeword_service.schemas.common import Fault, Problem
from wholeword_service.web.prefix import route_path

MEDIA_TYPE = "application/problem+json"
ErrorPage = Callable[[Request, Problem], Response]
"""If `app.state.error_page` is set to such a function, a browser outside `/v1` gets its page instead."""

_MAX_FAULTS = 20
_INTERNAL_ERROR = (
    "The service met a fault of its own.",
    "Report it with the request's id; the log says where.",
)
_HTTP_FIXES = {
    404: "The routes are listed at /docs.",
    405: "The Allow header lists the methods that it takes.",
    412: "Download it again from the start.",
    416: "Ask for a range within them.",
}


class InvalidFieldsError(BadRequestError):
    def __init__(self, errors: Sequence[Mapping[str, Any]]) -> None:
        # What was sent is not repeated: it may be confidential, or very large.
        self.faults = [
            Fault.model_construct(field=".".join(map(str, error["loc"]))[:200], message=error["msg"][:300])
            for error in errors[:_MAX_FAULTS]
        ]
        listed = "; ".join(
            f"`{each.field}`: {each.message}" if each.field else each.message for each in self.faults
        )
        super().__init__(f"The request is not valid. {listed}.", "Correct it; /docs lists the fields.")


def _without_location_prefix(error: RequestValidationError) -> list[dict[str, Any]]:
    """Drop the `body` or `query` that FastAPI puts before a field, so every route names fields alike."""
    return [
        {**fault, "loc": () if fault["type"] == "json_invalid" else fault["loc"][1:] or fault["loc"]}
        for fault in error.errors()
    ]


def _not_json() -> BadRequestError:
    return BadRequestError(
        "The body was not sent as JSON.", "Set `Content-Type: application/json`, as curl --json does."
    )


def _problem(request: Request, status: int, code: str, message: str, fix: str, **more: Any) -> Problem:
    return Problem.model_construct(
        type=f"urn:wholeword:problem:{code}",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=f"{message} {fix}",
        code=code,
        message=message,
        fix=fix,
        request_id=getattr(request.state, "request_id", None),
        **more,
    )


def problem_of(request: Request, error: BaseException) -> Problem:
    # FastAPI wraps whatever goes wrong while it reads a body, our limit on its size included.
    if isinstance(error, HTTPException) and isinstance(error.__cause__, WholewordError):
        error = error.__cause__
    if isinstance(error, RequestValidationError):
        # FastAPI leaves a body of another type as bytes.
        error = (
            _not_json()
            if isinstance(error.body, bytes)
            else InvalidFieldsError(_without_location_prefix(error))
        )
    if isinstance(error, ClientDisconnect):
        return _problem(request, 400, "incomplete_request", "The body was cut short.", "Send it again.")
    if isinstance(error, HTTPException):
        # Python 3.13 renamed this status.
        code = HTTPStatus(error.status_code).name.lower().removeprefix("requested_")
        fix = _HTTP_FIXES.get(error.status_code, "Correct the request; /docs describes it.")
        return _problem(request, error.status_code, code, f"{error.detail}.", fix)
    known = as_known_error(error)
    if known is None:
        log("request failed", logging.ERROR, error)
        return _problem(request, 500, "internal_error", *_INTERNAL_ERROR)
    status = (
        known.status if isinstance(known, ServiceError) else 413 if isinstance(known, LimitError) else 422
    )
    if status >= 500:
        warn(known.code, error.__cause__ or error)
    return _problem(
        request, status, known.code, known.message, known.fix, errors=getattr(known, "faults", [])
    )


def wants_page(request: Request) -> bool:
    return not route_path(request).startswith("/v1/") and "text/html" in request.headers.get("accept", "")


def problem_response(request: Request, error: BaseException) -> Response:
    problem = problem_of(request, error)
    error_page: ErrorPage | None = getattr(request.app.state, "error_page", None)
    # The dashboard's scripts send this header, to get an error in a person's words.
    if error_page and (wants_page(request) or "wholeword-dashboard" in request.headers):
        response = error_page(request, problem)
    else:
        # The JSON is ASCII, since a field's name may hold half of a surrogate pair.
        response = Response(json.dumps(problem.model_dump()), problem.status, media_type=MEDIA_TYPE)
    response.headers.update(getattr(error, "headers", None) or {})
    if problem.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if problem.status == 408:
        response.headers["Connection"] = "close"
    if problem.status in (429, 503):
        response.headers["Retry-After"] = str(
            math.ceil(getattr(error, "retry_seconds", ServiceError.retry_seconds))
        )
    return response
