"""This module opens zips and tells the kinds of tokenizer files apart by their content."""

import codecs
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Literal

from wholeword.errors import LimitError, TokenizerError

Kind = Literal[
    "tokenizer.json", "tekken.json", "sentencepiece", "tiktoken", "vocab.json", "merges.txt", "vocab.txt"
]

MAX_TOKENIZER_BYTES = 256 << 20
"""This limits all of a tokenizer's files, unpacked. Published ones with 260,000 entries are under 40 MB."""
CONFIG_FILES = (
    "added_tokens.json",
    "chat_template.jinja",
    "special_tokens_map.json",
    "tokenizer_config.json",
)
MODEL_CONFIG = "config.json"
COMPANION_FILES = (*CONFIG_FILES, MODEL_CONFIG, "manifest.json", "tiktoken.json")
TEMPLATE_FOLDER = "additional_chat_templates"
"""An upload has no folders, so there any further .jinja file counts as one of these templates."""

_DEFINITION_NAME = re.compile(
    r".*(tokenizer\.json|vocab\.json|vocab\.txt|merges\.txt|\.model|\.tiktoken)|encoder\.json|vocab\.bpe",
    re.I,
)
_MISTRAL_NAME = re.compile(r"tekken.*\.json|.*\.model\.v\d\w*", re.I)
_RANK_LINES = re.compile(rb"\s*([A-Za-z0-9+/]+=* \d+[ \t]*[\r\n]\s*){2}")
_FIRST_ID = re.compile(rb'\{\s*"(?:[^"\\]|\\.)*"\s*:\s*\d')


def is_definition_name(name: str) -> bool:
    return not name.startswith(".") and bool(
        _DEFINITION_NAME.fullmatch(name) or _MISTRAL_NAME.fullmatch(name)
    )


def best_definitions(names: Iterable[str]) -> list[str]:
    """Pick a folder's definitions. Mistral's files repeat the others, so they count only where alone."""
    found = list(filter(is_definition_name, names))
    if "tokenizer.json" in found:
        return ["tokenizer.json"]
    return [name for name in found if name == "tekken.json" or _DEFINITION_NAME.fullmatch(name)] or found


def tokenizer_file_names(names: Collection[str]) -> list[str]:
    """Pick the tokenizer's files out of a folder. A model's weights and code are never opened."""
    definitions = best_definitions(names)
    return definitions and definitions + [name for name in names if name in COMPANION_FILES]


def check_size(size: int) -> None:
    if size > MAX_TOKENIZER_BYTES:
        raise LimitError(
            f"The tokenizer's files hold {size >> 20:,} MB, and the limit is {MAX_TOKENIZER_BYTES >> 20} MB.",
            "Give only the tokenizer's files, without the model's weights.",
        )


def classify_files(files: Mapping[str, bytes]) -> tuple[dict[Kind, bytes], dict[str, bytes]]:
    """Return the definitions by kind and the companion files by name. Text is converted to plain UTF-8."""
    flat: dict[str, bytes] = {}
    for path, content in files.items():
        flat |= _unzip(content) if content.startswith(b"PK\x03\x04") else {_path(path).name: content}
    companions = {it: _as_utf8(flat[it]) for it in flat if it in COMPANION_FILES or it.endswith(".jinja")}
    definitions: dict[Kind, bytes] = {}
    names = [name for name in flat if name not in companions]
    # In a whole folder the names decide, but a single file or a pair may be called anything.
    if len(names) > 2 or "tokenizer.json" in names:
        names = tokenizer_file_names(names)
    for name in names:
        content = _as_utf8(flat[name])
        if (kind := _detect_kind(name, content)) in definitions:
            raise TokenizerError(f"Several files look like a {kind}.", "Import one tokenizer at a time.")
        definitions[kind] = content
    return definitions, companions


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _unzip(content: bytes) -> dict[str, bytes]:
    """Read the tokenizer nearest the top of the zip, and so ignore a trainer's checkpoints below it."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    folders: dict[tuple[str, ...], dict[str, zipfile.ZipInfo]] = {}
    for member in archive.infolist():
        path = _path(member.filename)
        if not member.is_dir():
            folders.setdefault(path.parent.parts, {})[path.name] = member
    found = sorted((folder for folder, members in folders.items() if tokenizer_file_names(members)), key=len)
    if not found:
        raise TokenizerError("The zip holds no tokenizer.", "Zip the folder that has tokenizer.json in it.")
    if len(found) > 1 and len(found[0]) == len(found[1]):
        listed = " and ".join(repr("/".join(folder)[:80]) for folder in found[:2])
        raise TokenizerError(f"The zip holds several tokenizers, in {listed}.", "Zip one of them.")
    members = {name: folders[found[0]][name] for name in tokenizer_file_names(folders[found[0]])}
    templates = folders.get((*found[0], TEMPLATE_FOLDER), {})
    members |= {name: it for name, it in templates.items() if name.endswith(".jinja") and name[0] != "."}
    check_size(sum(member.file_size for member in members.values()))
    return {name: archive.read(member) for name, member in members.items()}


def _as_utf8(content: bytes) -> bytes:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def _detect_kind(name: str, content: bytes) -> Kind:
    start = content[:4096]
    if not start:
        raise TokenizerError(f"{name[:80]!r} is empty.", "Copy or download it again.")
    # The model is a protocol buffer whose first field is a piece, whose own first field is its text.
    if start[:1] == start[2:3] == b"\n" and b"\x15" in start[:300]:
        return "sentencepiece"
    if re.match(rb'\s*\{\s*"', start):
        if b'"token_bytes"' in content and b'"default_num_special_tokens"' in content:
            return "tekken.json"
        return "vocab.json" if _FIRST_ID.match(start.lstrip()) else "tokenizer.json"
    if _RANK_LINES.match(start):
        return "tiktoken"
    if start.startswith(b"#version") or "merges" in name.lower():
        return "merges.txt"
    if start.startswith(b"version https://git-lfs"):
        raise TokenizerError(
            f"{name[:80]!r} is a Git LFS pointer, not the file.", "Run `git lfs pull` first."
        )
    if re.match(rb"\s*<(!doctype|html)", start, re.I):
        raise TokenizerError(f"{name[:80]!r} is a web page, not the file.", "Download the raw file.")
    if name.lower().endswith(".json"):
        raise TokenizerError(f"{name[:80]!r} does not start as a JSON object.", "Copy or download it again.")
    return "vocab.txt"
