"""A runner is the process that runs jobs, one at a time. It stays warm between them, and can die alone.

It reads one assignment a line, and answers each with an outcome. An empty line says that it has warmed up. It
commits a success itself. A failure is recorded by its parent, which outlives it.
"""

import ctypes
import faulthandler
import gc
import logging
import os
import queue
import signal
import sys
from contextlib import suppress
from typing import TextIO

from filelock import FileLock

from wholeword.errors import WholewordError
from wholeword_service.backend import Backend, Scope
from wholeword_service.errors import UnavailableError
from wholeword_service.jobs.running import load_work
from wholeword_service.jobs.states import failure_of
from wholeword_service.logs import configure_logging, log, log_context, warn
from wholeword_service.outages import as_known_error
from wholeword_service.schemas import Failure
from wholeword_service.schemas.job_kinds import JOB_KINDS
from wholeword_service.settings import Settings, load_settings
from wholeword_workers.children import exit_with_parent
from wholeword_workers.leases import Attempt, SupersededError
from wholeword_workers.reporter import Reporter
from wholeword_workers.runners import OUT_OF_MEMORY, Assignment, Outcome

_RESTART_ABOVE_BYTES = 1536 << 20
"""A process that has been this large is replaced, since the allocator returns little to the system."""
_IDLE_SECONDS = 5
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run_attempt(backend: Backend, assignment: Assignment) -> Outcome:
    scope = Scope(backend, assignment.workspace_id, assignment.request_id)
    attempt = Attempt(scope, assignment.job_id, assignment.attempt)
    try:
        with backend.database.writing() as session:
            job = attempt.hold(session)
        with Reporter(attempt, job.kind) as reporter:
            load_work(job.kind)(reporter, job.request)
    except SupersededError:
        return Outcome()
    except MemoryError:
        return Outcome(failure=OUT_OF_MEMORY, needs_restart=True)
    # A panic in a Rust library is not an `Exception`.
    except BaseException as error:
        return _outcome_of(error)
    return Outcome()


def _outcome_of(error: BaseException) -> Outcome:
    known: WholewordError | None = as_known_error(error)
    if known is not None:
        return Outcome(failure=failure_of(known), is_transient=isinstance(known, UnavailableError))
    log("job met a fault", logging.ERROR, error)
    message = f"The job met a fault in Wholeword itself ({type(error).__name__})."
    fix = "Report it with the job's id; the worker's log says where."
    return Outcome(failure=Failure(code="internal_error", message=message, fix=fix), needs_restart=True)


def _peak_bytes() -> int:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _redirect_output() -> tuple[TextIO, TextIO]:
    """Return private streams for outcomes and logs, and discard all other output: a panic may quote text."""
    outcomes, logs = os.fdopen(os.dup(1), "w", buffering=1), os.fdopen(os.dup(2), "w", buffering=1)
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    faulthandler.enable(logs)
    return outcomes, logs


def _warm_up(settings: Settings) -> None:
    import wholeword

    try:
        for kind in JOB_KINDS:
            load_work(kind)
        # The first start compiles the kernels. Other workers wait, and then load what this one compiled.
        with FileLock(settings.data_dir / "compiling.lock"):
            wholeword.warm_up()
        log("kernels are ready")
    except Exception as error:
        warn("could not warm up", error)


def _next_assignment(assignments: "queue.SimpleQueue[bytes]") -> bytes:
    """Wait for the next assignment. If none comes soon, return the last job's memory to the system."""
    with suppress(queue.Empty):
        return assignments.get(timeout=_IDLE_SECONDS)
    gc.collect()
    # Only glibc has this call, and only glibc holds on to so much memory.
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    return assignments.get()


def main() -> None:
    # A terminal or a service manager signals the whole group, but the parent decides when a job stops.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    assignments: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    exit_with_parent(assignments.put)
    settings, (outcomes, logs) = load_settings(), _redirect_output()
    configure_logging(settings, logs)
    # A lower priority keeps the API responsive on a machine that it shares with training.
    os.nice(settings.job_niceness)
    backend = Backend(settings)
    if "--warm-up" in sys.argv:
        _warm_up(settings)
        print(file=outcomes)
    # A job makes millions of objects and few cycles. Each collection would also walk the libraries' objects.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    while True:
        assignment = Assignment.model_validate_json(_next_assignment(assignments))
        with log_context(
            job_id=assignment.job_id, attempt=assignment.attempt, request_id=assignment.request_id
        ):
            outcome = run_attempt(backend, assignment)
        outcome.needs_restart |= _peak_bytes() > _RESTART_ABOVE_BYTES
        print(outcome.model_dump_json(), file=outcomes)


if __name__ == "__main__":
    main()
