"""This module writes a tokenizer's files into a user's folder."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import count
from math import inf
from os.path import lexists
from pathlib import Path

from pydantic import BaseModel

from wholeword.errors import SpecError
from wholeword.staging import staged_folder

REPORT_FILE = "report.json"
HTML_REPORT_FILE = "report.html"
TERMS_FILE = "report-terms.csv"
ENTRIES_FILE = "report-entries.jsonl"
MANIFEST_FILE = "manifest.json"
CARD_FILE = "README.md"
SPARE_CARD_FILE = "README.wholeword.md"
"""The card takes this name where someone else's README.md is in its way."""
_TOKENIZER_FILES = (
    *("added_tokens.json", "special_tokens_map.json"),
    *("vocab.json", "merges.txt", "vocab.txt", "tokenizer.model", "chat_template.jinja"),
)
_REPORT_STARTS = {
    REPORT_FILE: rb'\{\s*"schema_version": ?\d+,\s*"verdict":',
    HTML_REPORT_FILE: rb"\s*<!doctype html>.* Wholeword \w+</title>",
    TERMS_FILE: rb'\xef\xbb\xbf"term","category",',
    ENTRIES_FILE: rb'\{"id":\d+,"token":',
}
_SECONDS_TO_WRITE = 5


def check_folder(folder: Path) -> None:
    """Make the folder before any work is done, so that a bad path costs nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_folder(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write all the files or none, and return warnings about the files that were there.

    The files of an earlier run are removed, since a stale `merges.txt` would mislead. Any other file that is
    in the way is renamed.
    """
    check_folder(folder)
    try:
        ours = _written_earlier(folder)
        ours |= {name for name, content in files.items() if _checksum(folder / name) == _digest(content)}
        if CARD_FILE not in ours and lexists(folder / CARD_FILE):
            files = {SPARE_CARD_FILE if name == CARD_FILE else name: it for name, it in files.items()}
        aside = _names_aside(folder, sorted(it for it in files.keys() - ours if lexists(folder / it)))
        with staged_folder(folder, dict.fromkeys(ours) | aside) as staged:
            for name, content in files.items():
                (staged / name).write_bytes(content)
    except OSError as error:
        raise _unwritable(folder, error) from None
    set_aside = (
        f"Files in {folder} were in the way, and are not as Wholeword wrote them. They were set aside as "
        f"{', '.join(aside.values())}."
    )
    return [set_aside] * bool(aside) + [
        f"{folder / name} is not of this run, and a library may load it with the new tokenizer. Delete it."
        for name in _TOKENIZER_FILES
        if name not in files and (folder / name).exists()
    ]


def entries_file(entries: Iterable[BaseModel]) -> bytes:
    """Return the vocabulary table as JSON Lines. `wholeword audit` reads it from a tokenizer's folder."""
    return "".join(f"{entry.model_dump_json(exclude_defaults=True)}\n" for entry in entries).encode()


def _names_aside(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """Give the files one number, which shows that they belong together.

    They stay in their folder, so a relative link still leads to its file.
    """
    choices = ({name: f"{name}.{number}.bak" for name in names} for number in count(1))
    return next(each for each in choices if not any(lexists(folder / name) for name in each.values()))


def _written_earlier(folder: Path) -> set[str]:
    return _listed_files(folder) | _unchanged_reports(folder)


def _listed_files(folder: Path) -> set[str]:
    """Name our manifest, and the files that are still as it lists them."""
    try:
        manifest = json.loads((folder / MANIFEST_FILE).read_bytes())
        listed = {name: each["sha256"] for name, each in manifest["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return set()
    if not {"wholeword_version", "published"} & manifest.keys():
        return set()
    listed[SPARE_CARD_FILE] = listed.get(CARD_FILE, "")
    present = [path for path in folder.iterdir() if path.name in listed]
    return {MANIFEST_FILE, *(path.name for path in present if _checksum(path) == listed[path.name])}


def _unchanged_reports(folder: Path) -> set[str]:
    """No manifest lists the reports. Ours start in a known way, and were written together with the JSON."""
    written = {}
    for name, start in _REPORT_STARTS.items():
        with suppress(OSError), (folder / name).open("rb") as file:
            if re.match(start, file.read(4096), re.DOTALL):
                written[name] = (folder / name).stat().st_mtime
    latest = written.get(REPORT_FILE, -inf) + _SECONDS_TO_WRITE
    return {name for name, time in written.items() if time <= latest}


def _checksum(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _unwritable(folder: Path, error: OSError) -> SpecError:
    return SpecError(f"Cannot write to {folder}: {error.strerror}.", "Choose another folder for the output.")
