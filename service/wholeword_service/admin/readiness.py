"""Check whether the service can do its work, and if it cannot, say what is down."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from shutil import disk_usage
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from wholeword.errors import WholewordError
from wholeword_service.backend import Backend
from wholeword_service.database.engine import now
from wholeword_service.database.migrating import require_current_schema
from wholeword_service.database.rows import WorkerRow
from wholeword_service.errors import DiskFullError, SetupError, UnavailableError
from wholeword_service.schemas.job_kinds import LANES
from wholeword_service.settings import Settings

_ANSWER_SECONDS = 3.0
_LEAST_FREE_BYTES = 1 << 20


class Readiness(BaseModel):
    status: Literal["ready"] = "ready"
    workers: dict[str, int] = Field(
        description="The live workers of each lane. With none, jobs are accepted and wait.",
        examples=[{"short": 1, "long": 1}],
    )


class NotReadyError(UnavailableError):
    code = "not_ready"


def live_workers(backend: Backend, host: str | None = None) -> dict[str, int]:
    with backend.database.reading() as session:
        alive = select(WorkerRow.lane, func.count()).where(WorkerRow.expires_at > now(session))
        alive = alive.filter_by(host=host) if host else alive
        counts = dict(session.execute(alive.group_by(WorkerRow.lane)).all())
    return {lane: counts.get(lane, 0) for lane in LANES}


def _require_space(settings: Settings) -> None:
    for folder in map(str, filter(None, (settings.data_dir, settings.storage_url))):
        # A bucket is no folder, and a folder that is missing fails the storage's check.
        if (path := Path(folder).expanduser()).is_dir() and disk_usage(path).free < _LEAST_FREE_BYTES:
            raise DiskFullError(
                "The service's disk is full.", "Delete what you no longer need, or add space."
            )


class ReadinessCheck:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._checks: dict[str, Callable[[], object]] = {
            "database": lambda: require_current_schema(backend.database),
            "broker": lambda: backend.broker.depth(LANES[0]),
            "storage": lambda: backend.storage.check(),
            "disk": lambda: _require_space(backend.settings),
        }
        self._threads = ThreadPoolExecutor(len(self._checks))
        self._running: dict[str, Future[object]] = {}

    def __call__(self) -> Readiness:
        """Run the checks concurrently, with a time limit. A check that still hangs is not started again."""
        for name, check in self._checks.items():
            if name not in self._running or self._running[name].done():
                self._running[name] = self._threads.submit(check)
        running = dict(self._running)
        wait(running.values(), _ANSWER_SECONDS)
        errors = {name: each.exception() if each.done() else TimeoutError() for name, each in running.items()}
        if down := {name: error for name, error in errors.items() if error is not None}:
            raise _not_ready(down)
        return Readiness(workers=live_workers(self._backend))


def _not_ready(down: dict[str, BaseException]) -> WholewordError:
    # A driver's own message would give away addresses to a caller without a key.
    if known := next(
        (error for error in down.values() if isinstance(error, SetupError | DiskFullError)), None
    ):
        return NotReadyError(f"Down: {', '.join(down)}. {known.message}", known.fix)
    return NotReadyError(f"Down: {', '.join(down)}.", "Start what is down, or correct its setting.")
