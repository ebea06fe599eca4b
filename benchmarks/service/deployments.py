"""Starts a service for a benchmark, with default settings, on the same local servers that the tests use."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[2] / "tests"))

from support.resilience.deployment import SET_UPS
from support.servers import PostgreSQL, Redis, SeaweedFS, wait_for
from support.service import Service, notes
from wholeword_service.settings import Settings

__all__ = ["SET_UPS", "Service", "notes", "running"]

# The tests change these settings, so a benchmark must restore their defaults.
_DEFAULTS = {name: Settings.model_fields[name].default for name in ("offline", "warm_up", "job_niceness")}


@contextmanager
def running(set_up: str, workers: bool = True) -> Iterator[Service]:
    """Run `wholeword serve`, or an API and a worker with their servers. The API is `processes[0]`."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        if set_up == "embedded":
            service = stack.enter_context(Service(folder, **_DEFAULTS))
        else:
            redis, s3 = stack.enter_context(Redis()), stack.enter_context(SeaweedFS())
            database = stack.enter_context(PostgreSQL(durable=True)).new_database()
            settings = {"database_url": database, "broker_url": redis.url, **s3.new_bucket()}
            service = stack.enter_context(Service(folder, **_DEFAULTS, **settings))
        if not workers:
            service.api_only()
        elif set_up == "embedded":
            service.serve()
        else:
            service.api_only().start("worker", data_dir=folder / "worker")
        wait_for(lambda: not workers or "kernels are ready" in service.logs(), 600, "the kernels")
        yield service
