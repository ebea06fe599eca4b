"""This module reads a tokenizer's name on the Hugging Face hub. An address is parsed, and never opened."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from wholeword.formats.imports.file_kinds import COMPANION_FILES, is_definition_name

NAME_FORMS = "On the hub, a name is like owner/model, owner/model@revision or owner/model@main/subfolder."

_PART = r"\w[\w.-]{0,95}"
_REPOSITORY = rf"(?P<repository>(?:{_PART}/)??{_PART})"
# A revision's own slashes are written %2F, as in the hub's addresses, except in that of a pull request.
_PLACE = rf"(?P<revision>refs/pr/\d+|{_PART}(?:%2[Ff]{_PART})*)(?P<path>(?:/{_PART})*)/?"
_NAME = re.compile(rf"(?:hf://)?{_REPOSITORY}(?:@{_PLACE})?", re.ASCII)
_ADDRESS = re.compile(
    rf"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/{_REPOSITORY}"
    rf"(?:/(?:tree|blob|resolve|raw|commit)/{_PLACE}|/)?(?:[?#][!-~]*)?",
    re.ASCII,
)
_FILE_ENDINGS = (".json", ".txt", ".model", ".tiktoken", ".zip", ".git", ".", "-")


class HubName(NamedTuple):
    repository: str
    revision: str = "main"
    folder: str = ""
    file: str = ""
    """A name may point at one of a repository's several definitions."""

    def __str__(self) -> str:
        place = "/".join(filter(None, [self.revision.replace("/", "%2F"), self.folder, self.file]))
        return self.repository if place == "main" else f"{self.repository}@{place}"

    def path_of(self, file: str) -> str:
        return PurePosixPath(self.folder, file).as_posix()


def parse_name(text: str) -> HubName | None:
    """Return None for anything else. A subfolder needs a revision, so that `a/b/c` remains a local path."""
    found = _ADDRESS.fullmatch(text) or _NAME.fullmatch(text)
    if not found or ".." in text:
        return None
    if "--" in found["repository"] or found["repository"].endswith(_FILE_ENDINGS):
        return None
    path = (found["path"] or "").lstrip("/")
    folder, _, last = path.rpartition("/")
    is_file = is_definition_name(last) or last in COMPANION_FILES
    file = last if is_definition_name(last) else ""
    return HubName(
        found["repository"], unquote(found["revision"] or "main"), folder if is_file else path, file
    )
