"""This module finds the files that come with a model and stay true when its vocabulary changes."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from huggingface_hub import hf_hub_download, model_info

from wholeword.adaptation.model.wording import list_some
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.imports.file_kinds import CONFIG_FILES, tokenizer_file_names

BASE_MODEL_CARD = "BASE_MODEL_CARD.md"
"""A model card describes the original, so it gets this name. It may be the only statement of the licence."""

_MODULES = "modules.json"
_STILL_TRUE = re.compile(
    r"modules\.json|config_sentence_transformers\.json|sentence_[\w-]+_config\.json"
    r"|(\w+_)?(pre)?processor_config\.json|normalizer\.json"
    r"|chat_template\.(jinja|json)|additional_chat_templates/[^/]+\.jinja"
    r"|readme\.md|base_model_card\.md|licen[cs]es/.+"
    r"|([\w.-]*[_-])?(licen[cs]e|notice|copying|policy|terms_of_use)([_-][\w-]+(\.\d+)*)?(\.(txt|md|rst|pdf))?",
    re.IGNORECASE,
)
_WRITTEN_ANEW = re.compile(
    r"adaptation\.(json|html)|(generation_)?config\.json"
    r"|(model|pytorch_model)(-\d+-of-\d+)?\.(safetensors|bin)(\.index\.json)?"
)
_MODULE_SUFFIXES = (".json", ".txt", ".safetensors")
_MODULES_WITHOUT_IDS = (
    "CNN",
    "Dense",
    "Dropout",
    "LSTM",
    "LayerNorm",
    "Normalize",
    "Pooling",
    "WeightedLayerPooling",
)


def find_companions(model: str, offline: bool) -> tuple[dict[str, Path], list[str]]:
    """Return the files to copy by their new names, and warnings. Only those files are downloaded."""
    names, fetch, warnings = _open_folder(Path(model)) if Path(model).is_dir() else _open_hub(model, offline)
    modules = json.loads(fetch(_MODULES).read_bytes()) if _MODULES in names else []
    folders = [PurePosixPath(module["path"]) for module in modules if module["path"] not in ("", ".")]
    kept = [name for name in names if _STILL_TRUE.fullmatch(name) or _is_module_file(name, folders, names)]
    replaced = {*CONFIG_FILES, *(name for name in names if "/" not in name and _is_replaced(name))}
    if left_out := set(names) - set(kept) - replaced:
        listed = list_some("".join(name.partition("/")[:2]) for name in left_out)
        warnings.append(
            f"These files of the original model were left out: {listed}. Export other formats, such as ONNX "
            "or GGUF, again from the adapted model, and copy any other file that is still true."
        )
    files = {BASE_MODEL_CARD if name.lower() == "readme.md" else name: fetch(name) for name in kept}
    return files, warnings + _module_warnings(modules)


def copy_companions(companions: Mapping[str, Path], out: Path) -> None:
    for name, path in companions.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, out / name)


def drop_code_references(path: Path) -> None:
    """Remove a config's pointers to the model's own code, which is not copied."""
    config = json.loads(path.read_bytes())
    if config.keys() & (keys := {"auto_map", "custom_pipelines"}):
        path.write_bytes(json_file({key: value for key, value in config.items() if key not in keys}))


_Listing = tuple[list[str], Callable[[str], Path], list[str]]
"""This holds the files' names, a function that fetches one of them, and warnings."""


def _open_folder(folder: Path) -> _Listing:
    return sorted(_walk(folder)), folder.joinpath, []


def _open_hub(repository: str, offline: bool) -> _Listing:
    snapshot = Path(hf_hub_download(repository, "config.json", local_files_only=True)).parent
    try:
        # The weights have just come from the main branch. Some mirrors list no commit, and no whole tree.
        names = [] if offline else [file.rfilename for file in model_info(repository).siblings or []]
    except Exception:  # The weights are in the cache, so any failure of the hub only means fewer files.
        names = []
    if not names:
        warning = (
            f"The hub was not reached, so only the files of {repository} that are in this machine's cache "
            "were copied. Its licence, processor or sentence-transformers modules may be missing."
        )
        return sorted(_walk(snapshot)), snapshot.joinpath, [warning]
    visible = [name for name in names if not any(part.startswith(".") for part in name.split("/"))]
    return visible, lambda name: Path(hf_hub_download(repository, name)), []


def _walk(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name).relative_to(folder).as_posix() for name in files if name[0] != ".")


def _is_replaced(name: str) -> bool:
    return bool(_WRITTEN_ANEW.fullmatch(name) or tokenizer_file_names([name]))


def _is_module_file(name: str, folders: list[PurePosixPath], names: list[str]) -> bool:
    """Return whether a sentence-transformers module needs the file. Older ones keep weights in a .bin."""
    path = PurePosixPath(name)
    is_only_weights = (
        path.name == "pytorch_model.bin" and str(path.with_name("model.safetensors")) not in names
    )
    return any(map(path.is_relative_to, folders)) and (path.suffix in _MODULE_SUFFIXES or is_only_weights)


def _module_warnings(modules: list[dict[str, Any]]) -> list[str]:
    warnings = []
    for module in modules:
        kind = module["type"]
        if not kind.startswith("sentence_transformers."):
            warnings.append(f"The module {kind} needs code that was not copied. Add that code to the folder.")
        elif module["path"] not in ("", ".") and kind.rpartition(".")[2] not in _MODULES_WITHOUT_IDS:
            warnings.append(
                f"The module in {module['path']}/ was copied unchanged. If it depends on the vocabulary, "
                "build it again for the new one."
            )
    return warnings
