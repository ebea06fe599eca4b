"""Do work that needs much memory in a child process, so that the API stays small and keeps answering."""

from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from typing import Any

from wholeword.errors import LimitError
from wholeword.processes import Answer, Child, ChildFailedError, ChildLimits


def run_aside(
    function: Callable[..., Iterator[Answer]], *arguments: Any, data: bytes = b"", is_large: bool = True
) -> Answer:
    """Return the one answer of a function for `Child.call`. Small work is not worth a process."""
    if not is_large:
        return next(function(BytesIO(data), *arguments))
    try:
        with closing(Child(ChildLimits())) as child:
            return next(child.call(function, *arguments, data=[data]))
    except ChildFailedError as failure:
        if failure.cause not in ("memory", "crash"):
            raise
        raise LimitError(
            "The process that did the work ended early, most likely for lack of memory.",
            "Send less at a time, or give the service more memory.",
        ) from None
