"""Let a user sign in with an API key, and sign out again."""

import re
from typing import Annotated

from fastapi import Form, Query, Request, Response

from wholeword_service.access import guard, keys
from wholeword_service.dashboard.pages.responses import page, page_router, redirect
from wholeword_service.errors import UnauthorizedError

Next = Annotated[str, Query(alias="next")]

router = page_router()


def _return_to(request: Request, path: str) -> Response:
    """Go to the page that was asked for. A browser would take `//host` or `/\\host` for another site."""
    return redirect(request, path if re.fullmatch(r"/(?![/\\])[!-~]*", path) else "/")


@router.get(guard.SIGN_IN_PATH)
def sign_in_page(request: Request, wanted: Next = "/") -> Response:
    if not keys.has_keys(request.app.state.backend):
        return _return_to(request, wanted)
    return page(request, "pages/forms/sign_in", error=None)


@router.post(guard.SIGN_IN_PATH)
def sign_in(request: Request, key: Annotated[str, Form()] = "", wanted: Next = "/") -> Response:
    response = _return_to(request, wanted)
    try:
        guard.sign_in(request, response, key)
    except UnauthorizedError as error:
        return page(request, "pages/forms/sign_in", error.status, error=error)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = redirect(request, guard.SIGN_IN_PATH)
    guard.sign_out(request, response)
    return response
