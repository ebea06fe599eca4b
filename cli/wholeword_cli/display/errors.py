"""Turn any exception into one message with its fix, and an exit status."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from wholeword.errors import SpecError, WholewordError
from wholeword_cli.display.terminal import show_stderr

FAILED, INTERRUPTED = 1, 130


@contextmanager
def report_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("WHOLEWORD_TRACEBACK"):
            raise
        message, fix = _explain(error)
        show_stderr(f"Error: {message}\n{fix}")
        sys.exit(FAILED)


def _explain(error: Exception) -> tuple[str, str]:
    """Return the message and the fix to print for an exception."""
    if isinstance(error, WholewordError):
        from wholeword_cli.arguments.flags import fields_to_flags

        fix = re.sub(r"GET /v1/([a-z]+)(?![/a-z])", r"`wholeword list \1`", fields_to_flags(error.fix))
        # Only a spec error's message is rewritten. A message about a file may name its columns, and a
        # column can have the name of a field, such as `language`.
        return fields_to_flags(error.message) if error.code == SpecError.code else error.message, fix
    if isinstance(error, MemoryError):
        return "This machine ran out of memory.", "Lower --max-distinct-words, or use less text."
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror}.", "Check the path, its permissions and the free space."
    # The exception's message is left out, since it may quote the corpus.
    return (
        f"Wholeword met a fault of its own ({type(error).__name__}).",
        "Run it again with WHOLEWORD_TRACEBACK=1 to see where, and report it.",
    )
