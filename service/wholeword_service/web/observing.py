"""This middleware gives a request its id, log line and metrics, and answers any uncaught error."""

import logging
import re
import secrets
import time

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wholeword_service.access.recording import Accesses
from wholeword_service.admin.metrics import Metrics
from wholeword_service.database.columns import is_id
from wholeword_service.logs import log, log_access, log_context
from wholeword_service.web.prefix import route_path
from wholeword_service.web.problems import problem_of, problem_response

_REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")
_METHODS = ("GET", "HEAD", "POST", "PATCH", "DELETE")
_PROBES = ("/healthz", "/readyz", "/metrics")
_REFUSALS = (401, 403, 404)
_DEFAULT_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
}


class Observe:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, started, status = Request(scope), time.perf_counter(), 0
        request.state.accesses = Accesses()
        given = request.headers.get("x-request-id", "")
        request.state.request_id = given if _REQUEST_ID.fullmatch(given) else f"req_{secrets.token_hex(8)}"

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in {**_DEFAULT_HEADERS, "X-Request-Id": request.state.request_id}.items():
                    headers.setdefault(name, value)
                _note_outcome(request, status, "content-disposition" in headers)
            await send(message)

        with log_context(request_id=request.state.request_id):
            try:
                await self._app(scope, receive, send_with_headers)
            except Exception as error:
                if status:
                    problem_of(request, error)
                else:
                    await problem_response(request, error)(scope, receive, send_with_headers)
            finally:
                self._record(request, status, time.perf_counter() - started)

    def _record(self, request: Request, status: int, seconds: float) -> None:
        # The route's pattern is logged, since a path or a query holds whatever the caller put there.
        route = getattr(request.scope.get("route"), "path", "unmatched")
        method = request.method if request.method in _METHODS else "OTHER"
        self._metrics.observe(method, route, status, seconds)
        caller = getattr(request.state, "caller", None)
        accesses = request.state.accesses.by_action()
        fields = {
            "method": method,
            "route": route,
            "status": status,
            "milliseconds": round(seconds * 1000, 1),
            **({"workspace_id": caller.workspace_id, "key_id": caller.key_id} if caller else {}),
            **({"resource_id": request.state.resource_id} if hasattr(request.state, "resource_id") else {}),
            **accesses,
        }
        if accesses and caller and caller.key_id:
            log_access("request", **fields)
        else:
            log("request", logging.DEBUG if route in _PROBES and status == 200 else logging.INFO, **fields)


def _note_outcome(request: Request, status: int, is_download: bool) -> None:
    """Record what the answer adds to the queries: that the path's resource was refused or downloaded."""
    if resource_id := next(filter(is_id, route_path(request).split("/")), None):
        if status in _REFUSALS:
            request.state.accesses.note("refused", resource_id)
        elif is_download and request.method != "HEAD":
            request.state.accesses.note("downloaded", resource_id)
