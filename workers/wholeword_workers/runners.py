"""A worker starts, uses and stops its runner processes through these handles."""

import queue
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pydantic import BaseModel

from wholeword_service.schemas import Failure
from wholeword_service.settings import Settings
from wholeword_service.storage.scratch import scratch_folder
from wholeword_workers.children import start_child

_LESS_MEMORY = "Lower `max_memory_bytes` or `max_distinct_words`, or give the worker more memory; then retry."
OUT_OF_MEMORY = Failure(code="out_of_memory", message="The job ran out of memory.", fix=_LESS_MEMORY)


class Assignment(BaseModel):
    job_id: str
    attempt: int
    workspace_id: str
    request_id: str | None


class Outcome(BaseModel):
    failure: Failure | None = None
    """This is `None` if nothing is left to record: the job succeeded, or is no longer this attempt's."""
    is_transient: bool = False
    """The failure was an outage, so another attempt may succeed."""
    needs_restart: bool = False
    """The runner must not be given another job."""


def _failure_of_exit(status: int) -> Failure:
    if status == -signal.SIGKILL:
        message = "The job's process was killed (SIGKILL), which the system does when memory runs out."
        return Failure(code="process_killed", message=message, fix=_LESS_MEMORY)
    cause = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
    fix = "Retry it. If that happens again, report it with the job's id and the worker's log."
    return Failure(code="process_crashed", message=f"The job's process crashed ({cause}).", fix=fix)


class Runner:
    def __init__(self, settings: Settings, warm_up: bool) -> None:
        self._cleanup = ExitStack()
        # The runner's temporary files hold corpus text, and must be deleted however it ends.
        scratch = self._cleanup.enter_context(scratch_folder(settings))
        arguments = ["--warm-up"] if warm_up else []
        self._process = start_child(
            "wholeword_workers.runner_main",
            settings,
            *arguments,
            stdout=subprocess.PIPE,
            env={"TMPDIR": str(scratch)},
        )
        self.is_warming = warm_up
        self._outcomes: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                self.is_warming = False
                if line.strip():
                    self._outcomes.put(Outcome.model_validate_json(line))
        self._outcomes.put(Outcome(failure=_failure_of_exit(self._process.wait()), needs_restart=True))

    def send(self, assignment: Assignment) -> None:
        assert self._process.stdin is not None
        # If the runner has died, its outcome says so.
        with suppress(BrokenPipeError):
            self._process.stdin.write(assignment.model_dump_json().encode() + b"\n")
            self._process.stdin.flush()

    def outcome(self, seconds: float) -> Outcome | None:
        try:
            return self._outcomes.get(timeout=seconds)
        except queue.Empty:
            return None

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            assert self._process.stdin is not None
            self._process.stdin.close()
        self._cleanup.close()


class RunnerPool:
    """The pool starts runners as slots need them. If it `stays_warm`, it starts one in advance."""

    def __init__(self, settings: Settings, stays_warm: bool) -> None:
        self._settings, self._stays_warm = settings, stays_warm
        self._idle: list[Runner] = []
        self._lock = threading.Condition()
        self.keep_one_warm()

    def keep_one_warm(self) -> None:
        with self._lock:
            if self._stays_warm and not self._idle:
                self._idle.append(Runner(self._settings, warm_up=True))

    @contextmanager
    def borrow(self, wait_seconds: float) -> Iterator[Runner]:
        """Lend a runner. If none becomes idle within `wait_seconds`, start another.

        A runner that is still alive on leaving is kept, and the one that was used last is lent first.
        """
        with self._lock:
            self._lock.wait_for(lambda: self._idle, wait_seconds)
        runner = self._take_idle() or Runner(self._settings, warm_up=False)
        try:
            yield runner
        except BaseException:
            runner.kill()
            raise
        if runner.is_alive:
            with self._lock:
                self._idle.append(runner)
                self._lock.notify()

    def _take_idle(self) -> Runner | None:
        with self._lock:
            while self._idle:
                if (runner := self._idle.pop()).is_alive:
                    return runner
                runner.kill()
        return None

    def close(self) -> None:
        while runner := self._take_idle():
            runner.kill()
