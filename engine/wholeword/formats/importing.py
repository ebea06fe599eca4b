"""Tokenizers from users' files. All reading of them happens in a child process, and none of it runs code."""

from collections.abc import Mapping
from pathlib import Path

from wholeword.errors import LimitError, TokenizerError
from wholeword.formats.isolation import library_faults, run_isolated
from wholeword.formats.loaded import LoadedTokenizer

MAX_TOKENIZER_BYTES = 256 << 20
IMPORT_SECONDS = 30.0
CONFIG_FILES = ("chat_template.jinja", "special_tokens_map.json", "tokenizer_config.json")


def import_tokenizer(name: str, files: Mapping[str, bytes]) -> LoadedTokenizer:
    """`files` are by file name."""
    if sum(map(len, files.values())) > MAX_TOKENIZER_BYTES:
        raise LimitError("The tokenizer is too large.", "Choose another.")
    return run_isolated(_convert, name, dict(files), seconds=IMPORT_SECONDS)


def load_tokenizer(path: Path) -> LoadedTokenizer:
    """From a file or a folder."""
    paths = [path / name for name in ("tokenizer.json", *CONFIG_FILES)] if path.is_dir() else [path]
    return import_tokenizer(path.name, {each.name: each.read_bytes() for each in paths if each.is_file()})


def _convert(name: str, files: dict[str, bytes]) -> LoadedTokenizer:
    import json

    definitions = [content for file, content in files.items() if file not in CONFIG_FILES]
    if len(definitions) != 1:
        raise TokenizerError("No tokenizer was found.", "Give a tokenizer.json.")
    with library_faults("The tokenizer cannot be loaded"):
        loaded = LoadedTokenizer(name, definitions[0], json.loads(files.get("tokenizer_config.json", b"{}")))
        loaded.tokenizer.encode("A test.")
    return loaded
