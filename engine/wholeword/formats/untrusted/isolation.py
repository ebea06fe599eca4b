"""Runs work on a stranger's tokenizer in a child process, where it can hang or crash alone."""

import contextlib
import math
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from wholeword.errors import TokenizerError, WholewordError

Result = TypeVar("Result")

MAX_MEMORY_BYTES = 4 << 30
_WALL_SECONDS_PER_SECOND = 10
"""On a busy machine an ordinary tokenizer waits long for its share of the processor."""
_FIX = "Use the files as their publisher saved them, or choose another tokenizer."


def run_isolated(function: Callable[..., Result], *arguments: Any, seconds: float) -> Result:
    """Call a module's top-level function in a new interpreter, under limits on processor time and memory."""
    # A subprocess rather than `multiprocessing`, which Celery's prefork children may not use.
    search_path = filter(None, [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH")])
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(seconds)],
            input=pickle.dumps((function, arguments)),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"TOKENIZERS_PARALLELISM": "false", "PYTHONPATH": os.pathsep.join(search_path)},
            timeout=seconds * _WALL_SECONDS_PER_SECOND,
        )
    except subprocess.TimeoutExpired:
        raise _too_slow(seconds) from None
    if sys.platform != "win32" and child.returncode == -signal.SIGXCPU:
        raise _too_slow(seconds)
    if child.returncode != 0:
        raise TokenizerError(
            f"The tokenizer crashed the library that runs it, or needed over {MAX_MEMORY_BYTES >> 30} GB.",
            _FIX,
        )
    outcome: Result | WholewordError = pickle.loads(child.stdout)
    if isinstance(outcome, WholewordError):
        raise outcome
    return outcome


def _too_slow(seconds: float) -> TokenizerError:
    return TokenizerError(
        f"The tokenizer did not answer in {seconds:g} seconds; a pattern in it may backtrack badly.", _FIX
    )


@contextlib.contextmanager
def library_faults(what: str, fix: str = _FIX) -> Iterator[None]:
    """Turn whatever a native library raises into a `TokenizerError` that starts with `what`."""
    try:
        yield
    except WholewordError:
        raise
    except BaseException as error:
        # A Rust panic arrives as a BaseException, of a class that cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        detail = "".join(filter(str.isprintable, str(error)[:200])) or type(error).__name__
        raise TokenizerError(f"{what}: {detail.rstrip('.')}.", fix) from None


def _limit_this_process(seconds: float) -> None:
    if sys.platform == "win32":
        return
    import resource

    limits = {
        resource.RLIMIT_DATA: (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES),
        # The soft limit comes first, since its signal tells a hang from a crash.
        resource.RLIMIT_CPU: (math.ceil(seconds), math.ceil(seconds) + 5),
        resource.RLIMIT_CORE: (0, 0),
    }
    for kind, soft_and_hard in limits.items():
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, soft_and_hard)


def _serve() -> None:
    _limit_this_process(float(sys.argv[1]))
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        outcome = function(*arguments)
    except WholewordError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)
    sys.stdout.flush()
    # Freeing a large vocabulary entry by entry would only keep the parent waiting.
    os._exit(0)


if __name__ == "__main__":
    _serve()
