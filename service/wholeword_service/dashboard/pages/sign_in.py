"""Let a user sign in with an API key, and sign out again."""

from typing import Annotated

from fastapi import Form, Request, Response
from fastapi.responses import RedirectResponse

from wholeword_service.access import guard, keys
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.errors import UnauthorizedError

router = page_router()


@router.get(guard.SIGN_IN_PATH)
def sign_in_page(request: Request) -> Response:
    if not keys.has_keys(request.app.state.backend):
        return RedirectResponse("/", 303)
    return page(request, "pages/sign_in", error=None)


@router.post(guard.SIGN_IN_PATH)
def sign_in(request: Request, key: Annotated[str, Form()] = "") -> Response:
    response = RedirectResponse("/", 303)
    try:
        guard.sign_in(request, response, key)
    except UnauthorizedError as error:
        return page(request, "pages/sign_in", error.status, error=error)
    return response


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    response = RedirectResponse(guard.SIGN_IN_PATH, 303)
    guard.sign_out(request, response)
    return response
