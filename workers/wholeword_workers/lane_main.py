"""Run the Celery worker of one lane. Short and long jobs have a lane each, so neither waits for the other."""

import os
import signal
import socket
import sys
import threading
from types import FrameType
from typing import Any

from celery.worker import state

from wholeword_service.backend import Backend
from wholeword_service.broker import RUN_JOB, queue_name
from wholeword_service.logs import configure_logging, log, log_context
from wholeword_service.settings import load_settings
from wholeword_workers.children import exit_with_parent
from wholeword_workers.supervisor import Supervisor
from wholeword_workers.sweeper import Sweeper

_WAKE_SECONDS = 0.05


def _celery_worker(backend: Backend, lane: str, supervisor: Supervisor) -> Any:
    app, settings = backend.broker.app, backend.settings
    app.set_default()
    app.set_current()

    def run_job(job_id: str) -> None:
        # A message stands for one waiting job, but the rows say whose turn it is.
        supervisor.run_next()

    app.task(run_job, name=RUN_JOB)
    # Threads are enough, since each only watches the process that runs its job.
    worker = app.WorkController(
        hostname=f"{lane}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue_name(lane)],
        pool_cls="threads",
        concurrency=settings.short_job_slots if lane == "short" else settings.long_job_slots,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    if settings.broker_url:
        # A thread that frees its slot does not wake the event loop, which would sleep for up to a second.
        worker.timer.call_repeatedly(_WAKE_SECONDS, lambda: None)
    return worker


def main(lane: str) -> None:
    exit_with_parent()
    settings = load_settings()
    configure_logging(settings)
    backend = Backend(settings)
    supervisor, sweeper = Supervisor(backend, lane), Sweeper(backend, lane)

    def drain(number: int, _: FrameType | None) -> None:
        # Someone who presses Ctrl-C is waiting; the job is taken up again at the next start.
        supervisor.drain(settings.drain_seconds if number == signal.SIGTERM else 0)
        state.should_stop = 0
        # Another thread logs this, because the signal may have interrupted a write to the log.
        threading.Thread(target=log, args=("worker draining",), kwargs={"lane": lane}).start()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, drain)
    with log_context(lane=lane):
        sweeper.start()
        try:
            worker = _celery_worker(backend, lane, supervisor)
            log("worker started", pid=os.getpid())
            worker.start()
        finally:
            supervisor.close()
            sweeper.stop()
            log("worker stopped")


if __name__ == "__main__":
    main(sys.argv[1])
