"""This module is the engine's one way to run a function in a child process.

Native code that parses a stranger's file can hang, crash or take all memory, and then only the child ends.
The parent trusts nothing that the child sends: an answer is JSON and bytes, and is never unpickled.
This uses `subprocess`, since a Celery worker may not use `multiprocessing`. It imports little, so that a
child starts quickly.
"""

import gc
import json
import math
import os
import signal
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, Literal, NamedTuple, cast

from wholeword.errors import LimitError, ReadError, SpecError, TokenizerError, WholewordError

# A child gets only what Python needs to start, and so no database URL, key or token.
_INHERITED_VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONDONTWRITEBYTECODE"),
    *("OMP_NUM_THREADS", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"),
)
# Thread pools and Arrow's own allocator reserve far more memory than they use.
_FIXED_VARIABLES = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
_ERRORS = {error.code: error for error in (LimitError, ReadError, SpecError, TokenizerError)}
_FRAME_HEADER = struct.Struct("<QQ")
"""Each frame on a pipe starts with the sizes of its JSON and of its bytes."""
_DATA_IN_MEMORY_BYTES = 32 << 20
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

Cause = Literal["time", "memory", "import", "exception", "crash"]


class Answer(NamedTuple):
    value: Any = None
    """This is anything that JSON can hold."""
    data: bytes = b""


class ChildLimits(NamedTuple):
    """A limit of 0 is no limit. Windows enforces none of them, and only Linux enforces that on memory."""

    memory_bytes: int = 0
    cpu_seconds: float = 0
    answer_seconds: float = 0
    """The child may work this long on each answer."""


class ChildFailedError(Exception):
    """The child gave no answer. Its own message is dropped, since that could quote the user's text."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class Child:
    """A child process that serves calls, one after another, until it is closed or a call fails."""

    def __init__(self, limits: ChildLimits) -> None:
        search_path = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
        inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(limits)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=inherited | _FIXED_VARIABLES | {"PYTHONPATH": os.pathsep.join(search_path)},
        )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def call(
        self, function: Callable[..., Iterable[Answer]], *arguments: Any, data: Iterable[bytes] = ()
    ) -> Iterator[Answer]:
        """Run `function(file, *arguments)` in the child, where `file` holds `data`, and yield its answers.

        The function stands at the top level of its module, and its arguments travel as JSON.
        A `WholewordError` from it is raised here too. Any other failure raises `ChildFailedError`.
        """
        requests, answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        try:
            # If the child has died, its missing answer says so.
            with suppress(BrokenPipeError):
                for block in data:
                    _write_frame(requests, None, block)
                _write_frame(requests, [qualified_name(function), arguments])
            while (answer := self._read_answer(answers)) is not None:
                yield answer
        except BaseException:
            # The rest of this call's answers must not reach the next call.
            self.close()
            raise

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass

    def _read_answer(self, answers: IO[bytes]) -> Answer | None:
        match _read_frame(answers):
            case {"answer": value}, data:
                return Answer(value, data)
            case "end", _:
                return None
            case {"error": str(code), "message": str(message), "fix": str(fix)}, _:
                raise _ERRORS.get(code, WholewordError)(message, fix)
            case ("memory" | "import" | "exception") as cause, _:
                raise ChildFailedError(cause)
        # A child that is dying keeps its status, and one that sent nonsense may still be running.
        self.close()
        timed_out = sys.platform != "win32" and -self._process.returncode in (signal.SIGALRM, signal.SIGXCPU)
        raise ChildFailedError("time" if timed_out else "crash")


def qualified_name(function: Callable[..., Any]) -> str:
    """Return the name under which `pkgutil.resolve_name` finds a top-level function."""
    return f"{function.__module__}:{function.__name__}"


def _write_frame(pipe: IO[bytes], value: Any, data: bytes = b"") -> None:
    text = json.dumps(value).encode()
    pipe.writelines([_FRAME_HEADER.pack(len(text), len(data)), text, data])
    pipe.flush()


def _read_frame(pipe: IO[bytes]) -> tuple[Any, bytes] | None:
    """Return None at the end of the pipe, and for a frame that is cut short or malformed."""
    try:
        text_size, data_size = _FRAME_HEADER.unpack(pipe.read(_FRAME_HEADER.size))
        value, data = json.loads(pipe.read(text_size)), pipe.read(data_size)
    except (struct.error, ValueError, OverflowError, MemoryError, RecursionError):
        return None
    return (value, data) if len(data) == data_size else None


def _limit_this_process(limits: ChildLimits) -> None:
    if sys.platform == "win32":
        return
    import resource

    wanted = {resource.RLIMIT_CORE: (0, 0)}
    if limits.memory_bytes:
        wanted[resource.RLIMIT_DATA] = (limits.memory_bytes, limits.memory_bytes)
    if seconds := math.ceil(limits.cpu_seconds):
        # The soft limit comes first, since its signal tells a hang from a crash.
        wanted[resource.RLIMIT_CPU] = (seconds, seconds + 5)
    for kind, soft_and_hard in wanted.items():
        # The system may have a lower limit already.
        with suppress(ValueError, OSError):
            resource.setrlimit(kind, soft_and_hard)


def _answer_call(name: str, arguments: list[Any], file: IO[bytes]) -> Iterator[tuple[Any, bytes]]:
    """Yield the frames that answer one call. The last one says how the call ended."""
    try:
        for value, data in resolve_name(name)(file, *arguments):
            yield {"answer": value}, data
        yield "end", b""
    except WholewordError as error:
        yield {"error": error.code, "message": error.message, "fix": error.fix}, b""
    except MemoryError:
        yield "memory", b""
    except ImportError:
        yield "import", b""
    except Exception:
        yield "exception", b""


def _serve(limits: ChildLimits) -> None:
    _limit_this_process(limits)
    # A large tokenizer is parsed into a list for each merge, and frequent collections would walk them all.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # The alarm has no handler, so it ends the process even inside native code.
    alarm, seconds = getattr(signal, "alarm", lambda seconds: 0), math.ceil(limits.answer_seconds)
    # What a library prints must not mix with the answers.
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while True:
        with tempfile.SpooledTemporaryFile(_DATA_IN_MEMORY_BYTES) as file:
            while (frame := _read_frame(requests)) and frame[0] is None:
                file.write(frame[1])
            if frame is None:
                return
            (name, arguments), _ = frame
            file.seek(0)
            alarm(seconds)
            for value, data in _answer_call(name, arguments, file):
                # The time that the parent takes to read an answer does not count.
                alarm(0)
                _write_frame(answers, value, data)
                alarm(seconds)
            alarm(0)


if __name__ == "__main__":
    _serve(ChildLimits(*json.loads(sys.argv[1])))
