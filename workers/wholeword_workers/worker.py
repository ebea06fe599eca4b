"""`wholeword worker` keeps a Celery worker running for each lane."""

import logging
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from wholeword_service.admin.readiness import live_workers
from wholeword_service.backend import Backend
from wholeword_service.errors import SetupError
from wholeword_service.logs import configure_logging, log
from wholeword_service.schemas.job_kinds import LANES
from wholeword_service.settings import Settings
from wholeword_service.startup import open_backend
from wholeword_workers.children import start_child

_EXIT_SECONDS = 10
"""After the drain, a lane has this long to requeue its jobs and exit."""


class Lanes:
    def __init__(self, settings: Settings, lanes: Sequence[str]) -> None:
        if unknown := set(lanes) - set(LANES):
            raise SetupError(f"There is no lane {min(unknown)!r}.", f"The lanes are {' and '.join(LANES)}.")
        self._settings = settings
        self._processes = {lane: self._start(lane) for lane in lanes}
        self._stopping = threading.Event()
        self._monitor = threading.Thread(target=self._restart_dead_lanes, daemon=True)
        self._monitor.start()

    def _start(self, lane: str) -> "subprocess.Popen[bytes]":
        return start_child("wholeword_workers.lane_main", self._settings, lane)

    def _restart_dead_lanes(self) -> None:
        while not self._stopping.wait(1):
            for lane, process in self._processes.items():
                # A clean exit means that the lane was told to stop, and this process soon will be too.
                if process.poll():
                    log(
                        "worker died; starting another", logging.WARNING, lane=lane, status=process.returncode
                    )
                    process.communicate()
                    self._processes[lane] = self._start(lane)

    def signal(self, number: int) -> None:
        self._stopping.set()
        for process in list(self._processes.values()):
            process.send_signal(number)

    def stop(self, number: int) -> None:
        self._stopping.set()
        self._monitor.join()
        self.signal(number)
        for process in self._processes.values():
            try:
                process.wait(self._settings.drain_seconds + _EXIT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
            process.communicate()


@contextmanager
def running_lanes(settings: Settings) -> Iterator[None]:
    """Run workers beside the API. On leaving, they requeue their jobs at once, for the next start."""
    lanes = Lanes(settings, LANES)
    try:
        yield
    finally:
        lanes.stop(signal.SIGINT)


def run_worker(settings: Settings, lanes: Sequence[str] = LANES) -> None:
    """Work until SIGTERM, and then drain. SIGINT or a second signal requeues running jobs at once."""
    configure_logging(settings)
    with open_backend(settings):
        running = Lanes(settings, lanes or LANES)
    signals: list[int] = []

    def note(number: int, _: object) -> None:
        signals.append(number)
        if len(signals) > 1:
            running.signal(signal.SIGINT)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, note)
    while not signals:
        time.sleep(0.1)
    running.stop(signals[0])


def is_healthy(settings: Settings) -> bool:
    """Tell whether a worker on this machine has reached the database within the last lease."""
    with suppress(SQLAlchemyError), closing(Backend(settings)) as backend:
        return any(live_workers(backend, socket.gethostname()).values())
    return False
