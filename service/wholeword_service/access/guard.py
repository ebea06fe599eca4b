"""Identify the caller, and check that they may make the request.

This is middleware, because FastAPI reads a whole body before it runs dependencies.
"""

import ipaddress
from urllib.parse import quote, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from wholeword_service.access import keys
from wholeword_service.access.keys import Caller
from wholeword_service.access.quotas import RateLimiter
from wholeword_service.backend import DEFAULT_WORKSPACE, DEFAULT_WORKSPACE_ID, Backend
from wholeword_service.errors import ForbiddenError, UnauthorizedError
from wholeword_service.web.prefix import route_path, with_prefix
from wholeword_service.web.problems import wants_page

COOKIE = "wholeword_session"
SIGN_IN_PATH = "/sign-in"
PUBLIC_PATHS = ("/healthz", "/readyz", "/docs", "/openapi.json", SIGN_IN_PATH, "/sign-out")
PUBLIC_FOLDERS = ("/docs/", "/static/")
READ_ONLY_POSTS = ("/search", "/encode", "/decode", "/explain", "/find")
"""A POST whose path has one of these endings changes nothing, so a read-only key may send it.

These routes take POST only to keep text out of the URL.
"""

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_public(path: str) -> bool:
    return path in PUBLIC_PATHS or path.startswith(PUBLIC_FOLDERS)


class Guard:
    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._backend = app, backend
        self._rate = RateLimiter(backend.settings.workspace_requests_per_minute)
        # Keys are revoked but never deleted, so once true this stays true.
        self._needs_key = not is_loopback(backend.settings.host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if is_public(route_path(request)):
            _refuse_cross_site_write(request)
            await self._app(scope, receive, send)
            return
        try:
            caller = await run_in_threadpool(self._identify, request)
        except UnauthorizedError:
            if request.method != "GET" or not wants_page(request):
                raise
            await RedirectResponse(_sign_in_url(request), 303)(scope, receive, send)
            return
        request.state.caller = caller
        if caller.read_only and not _only_reads(request):
            raise ForbiddenError("This key is read-only.", "Use a read-write key.")
        self._rate.admit(caller.workspace_id)
        await self._app(scope, receive, send)

    def _identify(self, request: Request) -> Caller:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return keys.caller_with_key(self._backend, secret.strip())
        # A browser sends the remaining credentials by itself, even from another site's page.
        _refuse_cross_site_write(request)
        self._needs_key = self._needs_key or keys.has_keys(self._backend)
        if not self._needs_key:
            _require_local(request)
            return Caller(DEFAULT_WORKSPACE_ID, DEFAULT_WORKSPACE)
        token = request.cookies.get(COOKIE)
        if caller := token and keys.caller_with_sign_in(self._backend, token):
            return caller
        raise UnauthorizedError(
            "This service needs an API key.",
            "Send `Authorization: Bearer KEY`. `wholeword keys create` makes a key.",
        )


def _sign_in_url(request: Request) -> str:
    """Return the address of the sign-in page, which then leads back to the page that was asked for."""
    query = request.scope["query_string"].decode(errors="replace")
    asked = route_path(request) + (f"?{query}" if query else "")
    return with_prefix(request, SIGN_IN_PATH if asked == "/" else f"{SIGN_IN_PATH}?next={quote(asked)}")


def _only_reads(request: Request) -> bool:
    is_read_only_post = request.method == "POST" and request.scope["path"].endswith(READ_ONLY_POSTS)
    return request.method in _SAFE_METHODS or is_read_only_post


def _require_local(request: Request) -> None:
    """Refuse a request that is not from this machine and addressed to it.

    Another site's name can be made to resolve to loopback, but its pages still send that name as Host.
    """
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        host = ""
    if not is_loopback(host) or (request.client and not is_loopback(request.client.host)):
        raise ForbiddenError(
            "Without an API key the service answers only on this machine, as localhost or 127.0.0.1.",
            "Use that address, or make a key with `wholeword keys create`.",
        )


def _refuse_cross_site_write(request: Request) -> None:
    if request.method in _SAFE_METHODS:
        return
    if site := request.headers.get("sec-fetch-site"):
        is_own = site in ("same-origin", "none")
    else:
        # Browsers send the header above only to loopback or over HTTPS. Other programs send neither.
        origin = request.headers.get("origin")
        is_own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not is_own:
        raise ForbiddenError(
            "A page of another site may not change anything here.", "Use the service's own pages, or a key."
        )


def sign_in(request: Request, response: Response, secret: str) -> None:
    """Set the cookie on `response`, or raise `UnauthorizedError`."""
    response.set_cookie(
        COOKIE,
        keys.start_sign_in(request.app.state.backend, secret.strip()),
        max_age=int(keys.SIGN_IN_LIFETIME.total_seconds()),
        path=request.scope["root_path"] or "/",
        httponly=True,
        samesite="lax",
        secure=request.headers.get("x-forwarded-proto", request.url.scheme) == "https",
    )


def sign_out(request: Request, response: Response) -> None:
    if token := request.cookies.get(COOKIE):
        keys.end_sign_in(request.app.state.backend, token)
    response.delete_cookie(COOKIE, path=request.scope["root_path"] or "/")
