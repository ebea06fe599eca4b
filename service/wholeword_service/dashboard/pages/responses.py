"""Turn a template into an HTTP response."""

import re
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from wholeword_service.dashboard.rendering import render

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


_LINK = re.compile(r' (?:href|src|action)="(?=/)')
"""Templates write paths from the service's root. Users' text cannot match, since its quotes are escaped."""


def page_router() -> APIRouter:
    """Create a router that the OpenAPI document leaves out, since pages are not part of the API."""
    return APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def redirect(request: Request, path: str) -> RedirectResponse:
    return RedirectResponse(request.scope.get("root_path", "") + path, 303)


def page(request: Request, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    caller, root = getattr(request.state, "caller", None), request.scope.get("root_path", "")
    html = render(
        template,
        caller=caller,
        can_write=caller is not None and not caller.read_only,
        has_keys=caller is not None and caller.key_id is not None,
        origin=str(request.base_url).rstrip("/"),
        path=request.url.path.removeprefix(root),
        **context,
    )
    html = _LINK.sub(lambda link: link[0] + root, html)
    # An error's message may quote half of a surrogate pair.
    return HTMLResponse(html.encode(errors="replace"), status_code, {"Content-Security-Policy": POLICY})
