"""Read the styles and scripts that a page holds or loads."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files

_STYLES = ("base", "frame", "controls", "messages", "verdict", "tables", "tokens", "charts", "print")


def stylesheet(package: str = "wholeword_reports", names: Iterable[str] = _STYLES) -> str:
    """Join files from a package's `styles` folder. Their order matters, since a later rule wins."""
    folder = files(package).joinpath("styles")
    return "\n".join(folder.joinpath(f"{name}.css").read_text(encoding="utf-8") for name in names)


def static_text(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text(encoding="utf-8")


def source_digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
