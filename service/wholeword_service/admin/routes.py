"""These routes serve health, readiness, metrics, the caller's workspace and an offline API reference."""

from importlib.resources import files
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel

from wholeword_service.access.quotas import describe_workspace
from wholeword_service.admin.readiness import Readiness
from wholeword_service.errors import NotFoundError
from wholeword_service.schemas import Workspace
from wholeword_service.web.dependencies import CallerScope
from wholeword_service.web.prefix import with_prefix

_DOCS_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>Wholeword API</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="{docs}/favicon-32x32.png"><link rel="stylesheet" href="{docs}/swagger-ui.css"></head>
<body><div id="docs"></div>
<script src="{docs}/swagger-ui-bundle.js"></script><script src="{docs}/start.js"></script></body></html>"""
# By default, Swagger sends the document's address to an online validator.
_DOCS_SCRIPT = (
    'SwaggerUIBundle({url: "openapi.json", dom_id: "#docs", deepLinking: true, validatorUrl: null});'
)
_DOCS_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
)
_DOCS_FILES = {
    "swagger-ui-bundle.js": "text/javascript",
    "swagger-ui.css": "text/css",
    "favicon-32x32.png": "image/png",
}

router = APIRouter(tags=["Operations"])


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str


@router.get("/healthz")
async def get_health(request: Request) -> Health:
    """Check that this process is alive. The database is not asked."""
    return Health(version=request.app.version)


@router.get("/readyz")
def get_readiness(request: Request) -> Readiness:
    """Check the database, the broker and the storage. If any is down, the answer is a 503 that names it."""
    readiness: Readiness = request.app.state.check_readiness()
    return readiness


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Get metrics for Prometheus. They are totals over all workspaces, with no name or id."""
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/v1/workspace")
def get_workspace(request: Request, scope: CallerScope) -> Workspace:
    """Get the usage and the limits of the caller's workspace."""
    return describe_workspace(scope, request.state.caller)


@router.get("/docs", include_in_schema=False)
async def get_docs(request: Request) -> Response:
    page = _DOCS_PAGE.format(docs=with_prefix(request, "/docs"))
    return HTMLResponse(page, headers={"Content-Security-Policy": _DOCS_POLICY})


@router.get("/docs/{name}", include_in_schema=False)
def get_docs_file(name: str) -> Response:
    if name == "start.js":
        return Response(_DOCS_SCRIPT, media_type="text/javascript")
    if name not in _DOCS_FILES:
        raise NotFoundError("There is no such file.", "The API reference is at /docs.")
    content = files("fastapi_swagger").joinpath("resources", name).read_bytes()
    return Response(content, media_type=_DOCS_FILES[name], headers={"Cache-Control": "max-age=3600"})
