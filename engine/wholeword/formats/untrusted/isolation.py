"""This module runs work on a stranger's tokenizer in a child process, where it can hang or crash alone."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from wholeword.errors import TokenizerError, WholewordError
from wholeword.processes import Answer, Child, ChildFailedError, ChildLimits

MAX_MEMORY_BYTES = 4 << 30
_WALL_SECONDS_PER_CPU_SECOND = 10
"""On a busy machine an ordinary tokenizer waits long for its share of the processor."""
_FIX = "Use the files as their publisher saved them, or choose another tokenizer."


def run_isolated(
    function: Callable[..., Iterable[Answer]], *arguments: Any, data: Iterable[bytes], seconds: float
) -> Answer:
    """Return the function's one answer from a new child, which has limits on processor time and memory."""
    limits = ChildLimits(MAX_MEMORY_BYTES, seconds, seconds * _WALL_SECONDS_PER_CPU_SECOND)
    try:
        with closing(Child(limits)) as child:
            return next(child.call(function, *arguments, data=data))
    except ChildFailedError as failure:
        message = (
            f"The tokenizer did not answer in {seconds:g} seconds; a pattern in it may backtrack badly."
            if failure.cause == "time"
            else f"The tokenizer crashed its library, or needed over {MAX_MEMORY_BYTES >> 30} GB."
        )
        raise TokenizerError(message, _FIX) from None


@contextmanager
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
        # An error of the system, such as a full disk, says nothing about the tokenizer.
        if isinstance(error, OSError) and error.errno:
            raise
        detail = "".join(filter(str.isprintable, str(error)[:200])) or type(error).__name__
        raise TokenizerError(f"{what}: {detail.rstrip('.')}.", fix) from None
