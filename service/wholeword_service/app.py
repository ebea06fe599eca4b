"""Build the web application from its routes, pages and middleware."""

from functools import cache
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from wholeword_service import dashboard
from wholeword_service.access.guard import Guard
from wholeword_service.admin import routes as admin
from wholeword_service.admin.metrics import Metrics
from wholeword_service.admin.readiness import ReadinessCheck
from wholeword_service.advice import routes as advice
from wholeword_service.backend import Backend
from wholeword_service.comparisons import routes as comparisons
from wholeword_service.corpora import dry_runs
from wholeword_service.corpora import routes as corpora
from wholeword_service.database.rows import ComparisonRow, TokenizerRow
from wholeword_service.glossaries import routes as glossaries
from wholeword_service.jobs import routes as jobs
from wholeword_service.jobs.following.watcher import Watcher
from wholeword_service.tables import routes as tables
from wholeword_service.tokenizers import routes as tokenizers
from wholeword_service.web.body_limit import LimitBody
from wholeword_service.web.connections import UploadLimiter
from wholeword_service.web.large_requests import TakeTurns
from wholeword_service.web.observing import Observe
from wholeword_service.web.openapi import build_openapi
from wholeword_service.web.prefix import SetPrefix
from wholeword_service.web.problems import problem_response
from wholeword_service.web.ranges import AnswerHead, ServeRanges

_DESCRIPTION = """Train tokenizers that keep a domain's jargon whole, and see how much better they are.

Start with `curl -F file=@notes.jsonl localhost:8000/v1/jobs`, follow the job, then fetch its tokenizer's
`report` and `download`. Once the service has keys, send one as `Authorization: Bearer KEY`."""


def create_app(backend: Backend) -> FastAPI:
    app = FastAPI(
        title="Wholeword",
        version=version("wholeword"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, problem_response)
    app.state.backend = backend
    app.state.watcher = Watcher(backend)
    app.state.uploads = UploadLimiter()
    app.state.metrics = Metrics(backend)
    app.state.check_readiness = ReadinessCheck(backend)
    for router in (
        *(resource.router for resource in (jobs, corpora, dry_runs, glossaries, tokenizers)),
        tables.measurement_routes(TokenizerRow),
        tables.router,
        comparisons.router,
        comparisons.checks_router,
        tables.measurement_routes(ComparisonRow),
        advice.router,
        admin.router,
    ):
        app.include_router(router)
    dashboard.install(app)
    app.openapi = cache(lambda: build_openapi(app))  # type: ignore[method-assign]
    # The middleware that is added last runs first.
    app.add_middleware(ServeRanges, folder=backend.settings.data_dir)
    app.add_middleware(TakeTurns)
    app.add_middleware(LimitBody, settings=backend.settings)
    app.add_middleware(Guard, backend=backend)
    app.add_middleware(AnswerHead)
    app.add_middleware(Observe, metrics=app.state.metrics)
    app.add_middleware(SetPrefix, prefix=backend.settings.root_path)
    return app
