"""Add the dashboard's pages and static files to the application."""

from importlib.resources import files

from fastapi import FastAPI, Request, Response
from xxhash import xxh3_64_hexdigest

from wholeword_reports.assets import stylesheet
from wholeword_service.dashboard.pages import (
    advice,
    checks,
    forms,
    playground,
    reports,
    resources,
    results,
    sign_in,
    tables,
)
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.wording import explain
from wholeword_service.errors import NotFoundError
from wholeword_service.schemas import Problem

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_PACKAGE = "wholeword_service.dashboard"
_STATIC = {
    file.name: file.read_bytes()
    for package in ("wholeword_reports", _PACKAGE)
    for file in files(package).joinpath("static").iterdir()
}
_STATIC["style.css"] = (stylesheet() + stylesheet(_PACKAGE, ("forms", "resources", "playground"))).encode()

router = page_router()


@router.get("/static/{name}")
def static_file(request: Request, name: str) -> Response:
    if name not in _STATIC:
        raise NotFoundError("There is no such file.", "Reload the page.")
    content = _STATIC[name]
    headers = {"ETag": f'"{xxh3_64_hexdigest(content)}"', "Cache-Control": "no-cache"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


def error_page(request: Request, problem: Problem) -> Response:
    """Answer with a page, or with only a notice if one of the pages' scripts made the request."""
    if "wholeword-dashboard" in request.headers:
        return page(request, "fragments/error", problem.status, explained=explain(problem))
    return page(request, "pages/error", problem.status, problem=problem)


def install(app: FastAPI) -> None:
    for module in (resources, forms, results, advice, checks, tables, playground, reports, sign_in):
        app.include_router(module.router)
    app.include_router(router)
    app.state.error_page = error_page
