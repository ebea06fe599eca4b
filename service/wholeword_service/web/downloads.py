"""Describe the responses that are files."""

import re
from typing import Any

MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv",
    "txt": "text/plain",
    "md": "text/plain",
    "zip": "application/zip",
}
OTHER_MEDIA_TYPE = "application/octet-stream"


def as_download(filename: str) -> dict[str, Any]:
    """Return the arguments that make a response a download. Only plain characters reach the header."""
    safe = re.sub(r"[^A-Za-z0-9._]+", "-", filename)[-100:].lstrip("-")
    safe = f"tokenizer{safe}" if safe.startswith(".") else safe
    return {
        "media_type": MEDIA_TYPES.get(filename.rpartition(".")[2], OTHER_MEDIA_TYPE),
        "headers": {"Content-Disposition": f'attachment; filename="{safe}"'},
    }


def documented(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """Return a route's `responses`, which list the media types that it may answer with."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}
