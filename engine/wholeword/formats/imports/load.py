"""This module imports a tokenizer from a user's files. A child process parses them, and none is executed."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import orjson
import tokenizers
from xxhash import xxh3_128_hexdigest

from wholeword.errors import TokenizerError
from wholeword.formats.imports.companions import complete_definition, given_config, read_json
from wholeword.formats.imports.file_kinds import (
    COMPANION_FILES,
    MAX_TOKENIZER_BYTES,
    TEMPLATE_FOLDER,
    Kind,
    check_size,
    classify_files,
    tokenizer_file_names,
)
from wholeword.formats.imports.format_2 import as_format_1
from wholeword.formats.imports.sentencepiece_model import import_sentencepiece
from wholeword.formats.imports.tekken import read_tekken
from wholeword.formats.imports.tiktoken_files import choose_settings, import_ranks
from wholeword.formats.imports.vocab_files import import_merges, import_vocab_txt
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.tiktoken_format import read_ranks
from wholeword.formats.transformers_config import usable_config
from wholeword.formats.untrusted.isolation import library_faults, run_isolated
from wholeword.formats.untrusted.validation import validate_tokenizer
from wholeword.processes import Answer

__all__ = ["MAX_TOKENIZER_BYTES", "files_of", "import_once", "import_tokenizer", "load_tokenizer", "name_of"]

IMPORT_SECONDS = 60.0

_ACCEPTED_FILES = (
    "Give a tokenizer.json, a tokenizer folder or its zip, a vocab.txt, vocab.json with merges.txt, "
    "a SentencePiece .model, a tekken.json or a .tiktoken file."
)
_USUAL_STEMS = ("tokenizer", "vocab", "spiece", "spm", "tekken", "tiktoken", "qwen")
"""A file of such a name belongs with the config files beside it."""


def import_tokenizer(name: str, files: Mapping[str, bytes]) -> LoadedTokenizer:
    """Import from file contents, keyed by file name. The child process usually takes under a second."""
    check_size(sum(map(len, files.values())))
    sizes = {file: len(content) for file, content in files.items()}
    (config, warnings), definition = run_isolated(_import, sizes, data=files.values(), seconds=IMPORT_SECONDS)
    return LoadedTokenizer(name, definition, config, tuple(warnings))


def import_once(name: str, files: Mapping[str, bytes]) -> LoadedTokenizer:
    """Import files from the hub, and keep the checked result beside them for the next run."""
    from huggingface_hub import constants

    digests = {file: xxh3_128_hexdigest(content) for file, content in files.items()}
    key = xxh3_128_hexdigest(orjson.dumps([version("wholeword"), tokenizers.__version__, digests]))
    path = Path(constants.HF_ASSETS_CACHE, "wholeword", "imports", key)
    with suppress(OSError, ValueError):
        settings, definition = path.read_bytes().split(b"\n", 1)
        config, warnings, digest = orjson.loads(settings)
        if digest == xxh3_128_hexdigest(definition):
            return LoadedTokenizer(name, definition, config, tuple(warnings))
    loaded = import_tokenizer(name, files)
    settings = orjson.dumps([loaded.config, loaded.warnings, xxh3_128_hexdigest(loaded.definition)])
    # The digest shows a file that is half written, and a cache that cannot be written costs only time.
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(settings + b"\n" + loaded.definition)
    return loaded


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
    is_named_by_folder = whole.stem in ("tokenizer", "vocab", "merges", "tekken") and whole.is_file()
    return (whole.parent.name if is_named_by_folder else "") or whole.name


def files_of(path: Path) -> list[Path]:
    if path.is_dir():
        names = tokenizer_file_names(sorted(it.name for it in path.iterdir() if it.is_file()))
        return [path / name for name in names] + _templates_in(path) if names else []
    if path.name not in ("vocab.json", "merges.txt") and path.stem not in _USUAL_STEMS:
        return [path]
    pair = ["vocab.json", "merges.txt"] if path.name in ("vocab.json", "merges.txt") else []
    beside = [path.with_name(name) for name in [*pair, *COMPANION_FILES] if name != path.name]
    return [path, *(each for each in beside if each.is_file()), *_templates_in(path.parent)]


def _templates_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{TEMPLATE_FOLDER}/[!.]*.jinja"))


def _import(contents: IO[bytes], sizes: dict[str, int]) -> Iterator[Answer]:
    """This runs in the child, and answers with the config, the warnings and the definition."""
    files = {name: contents.read(size) for name, size in sizes.items()}
    with library_faults("The files cannot be read as a tokenizer", _ACCEPTED_FILES):
        definitions, companions = classify_files(files)
        given = given_config(companions)
        definition, roles, warnings = _convert(definitions, companions, given)
        config = usable_config(roles | given)
        # This raises for a config that the service could not store.
        orjson.dumps(config)
    tokenizer = LoadedTokenizer("", definition, config)
    validate_tokenizer(tokenizer)
    with library_faults("The tokenizer's config does not fit it"):
        completed, changes = complete_definition(tokenizer, companions, given)
    yield Answer([config, warnings + changes], completed)


def _convert(
    definitions: Mapping[Kind, bytes], companions: Mapping[str, bytes], config: dict[str, Any]
) -> tuple[bytes, dict[str, str], list[str]]:
    """Convert the most complete kind of file. Return a definition, its special tokens' roles and warnings."""
    if "tokenizer.json" in definitions:
        return *as_format_1(definitions["tokenizer.json"]), []
    if "tekken.json" in definitions:
        return *import_ranks(*read_tekken(definitions["tekken.json"]), config), []
    if "sentencepiece" in definitions:
        return import_sentencepiece(definitions["sentencepiece"], config)
    if "tiktoken" in definitions:
        ranks = read_ranks(definitions["tiktoken"])
        chosen, warnings = choose_settings(ranks, read_json(companions, "tiktoken.json"))
        return *import_ranks(ranks, chosen, config), warnings
    settings, manifest = config | usable_config(config), read_json(companions, "manifest.json")
    if "vocab.json" in definitions and "merges.txt" in definitions:
        vocab, merges = read_json(definitions, "vocab.json"), definitions["merges.txt"].decode()
        definition, warnings = import_merges(vocab, merges, settings, manifest)
    elif "vocab.json" in definitions or "merges.txt" in definitions:
        raise TokenizerError("vocab.json and merges.txt only work together.", "Give both, or a zip of both.")
    elif "vocab.txt" in definitions:
        definition, warnings = import_vocab_txt(definitions["vocab.txt"].decode(), settings, manifest)
    else:
        raise TokenizerError("No tokenizer was found among the files.", _ACCEPTED_FILES)
    return definition, {}, warnings
