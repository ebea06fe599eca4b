"""This module imports a tokenizer from a user's files. A child process parses them, and none is executed."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import orjson
from tokenizers import AddedToken, Tokenizer

from wholeword.errors import TokenizerError
from wholeword.formats.imports.file_kinds import (
    COMPANION_FILES,
    MAX_TOKENIZER_BYTES,
    Kind,
    check_size,
    classify_files,
    tokenizer_file_names,
)
from wholeword.formats.imports.sentencepiece_model import import_sentencepiece
from wholeword.formats.imports.tiktoken_files import import_tiktoken
from wholeword.formats.imports.vocab_files import import_merges, import_vocab_txt
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import ROLES, usable_config
from wholeword.formats.untrusted.isolation import library_faults, run_isolated
from wholeword.formats.untrusted.validation import validate_tokenizer
from wholeword.processes import Answer

__all__ = ["MAX_TOKENIZER_BYTES", "files_of", "import_tokenizer", "load_tokenizer", "name_of"]

IMPORT_SECONDS = 60.0

_ACCEPTED_FILES = (
    "Give a tokenizer.json, a tokenizer folder or its zip, a vocab.txt, vocab.json with merges.txt, "
    "a SentencePiece .model or a .tiktoken file."
)
_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def import_tokenizer(name: str, files: Mapping[str, bytes]) -> LoadedTokenizer:
    """Import from file contents, keyed by file name. The child process usually takes under a second."""
    check_size(sum(map(len, files.values())))
    sizes = {file: len(content) for file, content in files.items()}
    (config, warnings), definition = run_isolated(_import, sizes, data=files.values(), seconds=IMPORT_SECONDS)
    return LoadedTokenizer(name, definition, config, tuple(warnings))


def load_tokenizer(path: Path) -> LoadedTokenizer:
    """Import from a folder, or from one file together with the files beside it that belong to it."""
    try:
        paths = files_of(path)
        check_size(sum(each.stat().st_size for each in paths))
        files = {each.name: each.read_bytes() for each in paths}
    except OSError as error:
        raise TokenizerError(f"{path} cannot be read: {error.strerror}.", _ACCEPTED_FILES) from None
    return import_tokenizer(name_of(path), files)


def name_of(path: Path) -> str:
    """Name a tokenizer by its path. A standard file such as `tokenizer.json` takes its folder's name."""
    whole = Path(os.path.abspath(path))
    is_named_by_folder = whole.stem in ("tokenizer", "vocab", "merges") and whole.is_file()
    return (whole.parent.name if is_named_by_folder else "") or whole.name


def files_of(path: Path) -> list[Path]:
    if path.is_dir():
        return [
            path / name
            for name in tokenizer_file_names(sorted(it.name for it in path.iterdir() if it.is_file()))
        ]
    if path.name in ("vocab.json", "merges.txt"):
        names = ["vocab.json", "merges.txt", *COMPANION_FILES]
    else:
        names = list(COMPANION_FILES) if path.stem in ("tokenizer", "vocab", "spiece", "spm") else []
    beside = [path.with_name(name) for name in names if name != path.name]
    return [path, *(each for each in beside if each.is_file())]


def _import(contents: IO[bytes], sizes: dict[str, int]) -> Iterator[Answer]:
    """This runs in the child, and answers with the config, the warnings and the definition."""
    files = {name: contents.read(size) for name, size in sizes.items()}
    with library_faults("The files cannot be read as a tokenizer", _ACCEPTED_FILES):
        definitions, companions = classify_files(files)
        given = _given_config(companions)
        definition, roles, warnings = _convert(definitions, companions, given)
        config = usable_config(roles | given)
        # This raises for a config that the service could not store.
        orjson.dumps(config)
    tokenizer = LoadedTokenizer("", definition, config)
    validate_tokenizer(tokenizer)
    with library_faults("The tokenizer's config does not fit it"):
        completed = _complete_definition(tokenizer, _declared_tokens(companions, given, config))
    yield Answer([config, warnings], completed)


def _read_json(files: Mapping[Any, bytes], name: str) -> dict[str, Any]:
    fix = "Mend that file, or get it again."
    with library_faults(f"{name} is not valid JSON", fix):
        content = json.loads(files.get(name, b"{}"))
    if not isinstance(content, dict):
        raise TokenizerError(f"{name} is not a JSON object.", fix)
    return content


def _given_config(companions: Mapping[str, bytes]) -> dict[str, Any]:
    roles, config = (
        _read_json(companions, f"{name}.json") for name in ("special_tokens_map", "tokenizer_config")
    )
    config |= {role: token for role, token in roles.items() if not config.get(role)}
    if "chat_template.jinja" in companions:
        config["chat_template"] = companions["chat_template.jinja"].decode()
    return config


def _convert(
    definitions: Mapping[Kind, bytes], companions: Mapping[str, bytes], config: dict[str, Any]
) -> tuple[bytes, dict[str, str], list[str]]:
    """Convert the most complete kind of file. Return a definition, its special tokens' roles and warnings."""
    if "tokenizer.json" in definitions:
        _refuse_newer_format(definitions["tokenizer.json"])
        return definitions["tokenizer.json"], {}, []
    if "sentencepiece" in definitions:
        return import_sentencepiece(definitions["sentencepiece"], config)
    settings, manifest = config | usable_config(config), _read_json(companions, "manifest.json")
    if "tiktoken" in definitions:
        definition, warnings = import_tiktoken(
            definitions["tiktoken"], _read_json(companions, "tiktoken.json")
        )
    elif "vocab.json" in definitions and "merges.txt" in definitions:
        vocab, merges = _read_json(definitions, "vocab.json"), definitions["merges.txt"].decode()
        definition, warnings = import_merges(vocab, merges, settings, manifest)
    elif "vocab.json" in definitions or "merges.txt" in definitions:
        raise TokenizerError("vocab.json and merges.txt only work together.", "Give both, or a zip of both.")
    elif "vocab.txt" in definitions:
        definition, warnings = import_vocab_txt(definitions["vocab.txt"].decode(), settings, manifest)
    else:
        raise TokenizerError("No tokenizer was found among the files.", _ACCEPTED_FILES)
    return definition, {}, warnings


def _refuse_newer_format(definition: bytes) -> None:
    """Refuse format 2.0. Its steps differ from ours, and no installed library could check a conversion."""
    # Any other fault is better described by the library.
    with suppress(orjson.JSONDecodeError, AttributeError):
        if b'"2.0"' in definition and orjson.loads(definition).get("version") == "2.0":
            raise TokenizerError(
                "This tokenizer.json was saved by tokenizers 1.0, in format 2.0, which cannot be imported.",
                "Give the file that it was loaded from, or the name of its repository.",
            )


def _declared_tokens(
    companions: Mapping[str, bytes], given: Mapping[str, Any], config: Mapping[str, Any]
) -> list[AddedToken]:
    """Return the tokens that `transformers` adds on loading, in the order in which it numbers them."""
    older = _read_json(companions, "added_tokens.json")
    by_id = {index: AddedToken(content) for content, index in older.items()}
    for index, token in given.get("added_tokens_decoder", {}).items():
        by_id[int(index)] = AddedToken(
            token["content"], **{it: token[it] for it in _TOKEN_FLAGS if it in token}
        )
    named = [*(config.get(role) for role in ROLES), *config.get("additional_special_tokens", [])]
    special = [AddedToken(content, special=True, normalized=False) for content in named if content]
    return [by_id[index] for index in sorted(by_id)] + special


def _complete_definition(tokenizer: LoadedTokenizer, declared: list[AddedToken]) -> bytes:
    """Add any declared tokens that are missing, and turn dropout off. Other definitions stay unchanged."""
    present = {token.content for token in tokenizer.layout.added.values()}
    missing = {token.content: token for token in declared if token.content not in present}
    if not missing and not tokenizer.layout.model.get("dropout"):
        return tokenizer.definition
    library = Tokenizer.from_buffer(tokenizer.definition)
    library.add_tokens(list(missing.values()))
    document = orjson.loads(library.to_str())
    if "dropout" in document["model"]:
        document["model"]["dropout"] = None
    return orjson.dumps(document)
