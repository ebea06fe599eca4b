"""Logs are structured, and carry ids and numbers.

They never carry a user's text. An exception's message may quote such text, so it is left out too.
"""

import json
import logging
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from types import MappingProxyType
from typing import Any, TextIO

from cachetools import TTLCache

from wholeword_service.settings import Settings

_context: ContextVar[Mapping[str, Any]] = ContextVar("log_context", default=MappingProxyType({}))
_logger = logging.getLogger("wholeword")
_access_logger = logging.getLogger("wholeword.access")
_REPEAT_SECONDS = 60


@contextmanager
def log_context(**fields: Any) -> Iterator[None]:
    """Add fields, such as a request's or a job's id, to every line logged inside."""
    token = _context.set({**_context.get(), **fields})
    try:
        yield
    finally:
        _context.reset(token)


def log(event: str, level: int = logging.INFO, error: BaseException | None = None, **fields: Any) -> None:
    _logger.log(level, event, exc_info=error, extra={"fields": fields})


def log_access(event: str, **fields: Any) -> None:
    """Log what the holder of a key did. No log level leaves this out, since a review needs all of it."""
    _access_logger.info(event, extra={"fields": fields})


def warn(event: str, error: BaseException, **fields: Any) -> None:
    """Log a failure that the service will recover from.

    The exception's type is enough, without a traceback.
    """
    log(event, logging.WARNING, exception=type(error).__name__, **fields)


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, event = record.levelname.lower(), record.getMessage()
        fields = {**_context.get(), **getattr(record, "fields", {})}
        if record.exc_info and record.exc_info[1]:
            fields |= _describe(record.exc_info[1])
        if self._as_json:
            return json.dumps({"time": time, "level": level, "logger": record.name, "event": event, **fields})
        return " ".join([time, level, event, *(f"{name}={value}" for name, value in fields.items())])


def _describe(error: BaseException) -> dict[str, Any]:
    frames = traceback.extract_tb(error.__traceback__)
    locations = [f"{'/'.join(Path(each.filename).parts[-3:])}:{each.lineno} {each.name}" for each in frames]
    return {"exception": type(error).__name__, "traceback": locations}


class RepeatFilter(logging.Filter):
    """Let a library repeat a message once a minute.

    When the process has no more files to open, asyncio reports that thousands of times a second.
    """

    def __init__(self) -> None:
        super().__init__()
        self._recent: TTLCache[tuple[str, str], bool] = TTLCache(100, _REPEAT_SECONDS)
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] == _logger.name:
            return True
        key = record.name, record.getMessage()
        with self._lock:
            if is_new := key not in self._recent:
                self._recent[key] = True
        return is_new


def configure_logging(settings: Settings, stream: TextIO | None = None) -> None:
    handler = logging.StreamHandler(stream or sys.stderr)
    handler.setFormatter(Formatter(as_json=settings.log_format == "json"))
    handler.addFilter(RepeatFilter())
    # At lower levels, libraries log their input, which may be a user's text.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    _logger.setLevel(settings.log_level.upper())
    _access_logger.setLevel(logging.INFO)
    # Even their warnings quote bytes of a malformed upload, or of a file that is being read.
    for name in ("python_multipart", "pypdf", "pdfminer", "charset_normalizer"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
