"""Whatever goes wrong ends as one message with its fix, and an exit status."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from wholeword.errors import SpecError, WholewordError
from wholeword_cli.display.terminal import tell

FAILED, INTERRUPTED = 1, 130


@contextmanager
def reporting_failures() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("WHOLEWORD_TRACEBACK"):
            raise
        message, fix = _explain(error)
        tell(f"Error: {message}\n{fix}")
        sys.exit(FAILED)


def _explain(error: Exception) -> tuple[str, str]:
    if isinstance(error, WholewordError):
        from wholeword_cli.arguments.flags import in_flags

        fix = re.sub(r"GET /v1/([a-z]+)(?![/a-z])", r"`wholeword list \1`", in_flags(error.fix))
        # A message about a file may name its columns, which can be called `language` or `document` too.
        return in_flags(error.message) if error.code == SpecError.code else error.message, fix
    if isinstance(error, MemoryError):
        return "This machine ran out of memory.", "Lower --max-distinct-words, or use less text."
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}.", "Check the path, its permissions and the free space."
    # Its own words are left out, since they may quote the corpus.
    return (
        f"Wholeword met a fault of its own ({type(error).__name__}).",
        "Run it again with WHOLEWORD_TRACEBACK=1 to see where, and report it.",
    )
