"""The process that runs jobs, one at a time. It stays warm between them, and can die without harm to others.

It reads an order a line, and answers each with an outcome; an empty line says that it has warmed up. It
commits a success itself; a failure is recorded by its parent, which outlives it.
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
from wholeword_service.outages import explain
from wholeword_service.schemas import Failure
from wholeword_service.schemas.job_kinds import JOB_KINDS
from wholeword_service.settings import Settings, load_settings
from wholeword_workers.children import follow_parent
from wholeword_workers.leases import Attempt, SupersededError
from wholeword_workers.reporter import Reporter
from wholeword_workers.runners import OUT_OF_MEMORY, Order, Outcome

_SPENT_BYTES = 1536 << 20
"""A process that has been this large is replaced, since the allocator gives little back."""
_IDLE_SECONDS = 5
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def carry_out(backend: Backend, order: Order) -> Outcome:
    attempt = Attempt(Scope(backend, order.workspace_id, order.request_id), order.job_id, order.attempt)
    try:
        with backend.database.writing() as session:
            job = attempt.hold(session)
        with Reporter(attempt, job.kind) as reporter:
            load_work(job.kind)(reporter, job.request)
    except SupersededError:
        return Outcome()
    except MemoryError:
        return Outcome(failure=OUT_OF_MEMORY, is_spent=True)
    # A panic in a Rust library is no `Exception`.
    except BaseException as error:
        return _outcome_of(error)
    return Outcome()


def _outcome_of(error: BaseException) -> Outcome:
    known: WholewordError | None = explain(error)
    if known is not None:
        return Outcome(failure=failure_of(known), is_passing=isinstance(known, UnavailableError))
    log("job met a fault", logging.ERROR, error)
    message = f"The job met a fault in Wholeword itself ({type(error).__name__})."
    fix = "Report it with the job's id; the worker's log says where."
    return Outcome(failure=Failure(code="internal_error", message=message, fix=fix), is_spent=True)


def _peak_bytes() -> int:
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _take_over_output() -> tuple[TextIO, TextIO]:
    """The pipe for outcomes and the log. What libraries print goes nowhere: a panic may quote the text."""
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


def _next(orders: "queue.SimpleQueue[bytes]") -> bytes:
    """While none comes, give the last job's memory back to the system."""
    with suppress(queue.Empty):
        return orders.get(timeout=_IDLE_SECONDS)
    gc.collect()
    # Only glibc has it, and only glibc holds on to so much.
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
    return orders.get()


def main() -> None:
    # A terminal or a service manager signals the whole group; when a job stops is for the parent to say.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    follow_parent(orders.put)
    settings, (outcomes, logs) = load_settings(), _take_over_output()
    configure_logging(settings, logs)
    # So that the API keeps answering on a machine that it shares with training.
    os.nice(settings.job_niceness)
    backend = Backend(settings)
    if "--warm-up" in sys.argv:
        _warm_up(settings)
        print(file=outcomes)
    # A job makes millions of objects and few cycles; each collection would walk all the libraries' too.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    while True:
        order = Order.model_validate_json(_next(orders))
        with log_context(job_id=order.job_id, attempt=order.attempt, request_id=order.request_id):
            outcome = carry_out(backend, order)
        outcome.is_spent |= _peak_bytes() > _SPENT_BYTES
        print(outcome.model_dump_json(), file=outcomes)


if __name__ == "__main__":
    main()
