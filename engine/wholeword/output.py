"""This module writes a tokenizer's files into a user's folder."""

import json
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel

from wholeword.errors import SpecError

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
    *("vocab.json", "merges.txt", "vocab.txt", "tokenizer.model"),
)


def check_folder(folder: Path) -> None:
    """Make the folder before any work is done, so that a bad path costs nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_folder(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write the files, and return a warning for each file of another tokenizer that is still there.

    The files of an earlier run are removed, since a stale `merges.txt` would mislead.
    """
    check_folder(folder)
    ours = _written_earlier(folder)
    try:
        for name in ours - files.keys():
            (folder / name).unlink(missing_ok=True)
        for name, content in files.items():
            is_users_readme = name == CARD_FILE and name not in ours and (folder / name).exists()
            (folder / (SPARE_CARD_FILE if is_users_readme else name)).write_bytes(content)
    except OSError as error:
        raise _unwritable(folder, error) from None
    return [
        f"{folder / name} is not of this run, and a library may load it with the new tokenizer. Delete it."
        for name in _TOKENIZER_FILES
        if name not in files and (folder / name).exists()
    ]


def entries_file(entries: Iterable[BaseModel]) -> bytes:
    """Return the vocabulary table as JSON Lines. `wholeword audit` reads it from a tokenizer's folder."""
    return "".join(f"{entry.model_dump_json(exclude_defaults=True)}\n" for entry in entries).encode()


def was_trained_on(tokenizer: Path, sha256_of_definition: str, corpus_digest: str) -> bool:
    """Say whether the manifest in the tokenizer's folder, if there is one, lists this corpus."""
    folder = tokenizer if tokenizer.is_dir() else tokenizer.parent
    try:
        manifest = json.loads((folder / MANIFEST_FILE).read_bytes())
        is_its_own = manifest["files"]["tokenizer.json"]["sha256"] == sha256_of_definition
        return is_its_own and any(corpus["digest"] == corpus_digest for corpus in manifest["corpora"])
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _written_earlier(folder: Path) -> set[str]:
    """Name the files that are still as the folder's manifest lists them, and the reports on them."""
    try:
        listed = json.loads((folder / MANIFEST_FILE).read_bytes())["files"]
        present = [path for path in folder.iterdir() if path.name in listed]
        unchanged = {
            it.name for it in present if sha256(it.read_bytes()).hexdigest() == listed[it.name]["sha256"]
        }
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    return {*unchanged, REPORT_FILE, HTML_REPORT_FILE, TERMS_FILE, ENTRIES_FILE}


def _unwritable(folder: Path, error: OSError) -> SpecError:
    return SpecError(f"Cannot write to {folder}: {error.strerror}.", "Choose another folder for the output.")
