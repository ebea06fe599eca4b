"""This module loads a model with its tokenizer. Code that comes with a model is never run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import try_to_load_from_cache

from wholeword.adaptation.model.companions import find_companions
from wholeword.adaptation.model.wording import list_some
from wholeword.errors import TokenizerError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import ROLES
from wholeword.formats.untrusted.isolation import library_faults

_FIX = "Give a folder written by save_pretrained, with its tokenizer, or a Hugging Face repository name."
_SETTINGS = (
    "chat_control_tokens",
    "chat_template",
    "clean_up_tokenization_spaces",
    "model_input_names",
    "model_max_length",
    "padding_side",
    "response_template",
    "sanitize_control_tokens",
    "split_special_tokens",
    "truncation_side",
)


@dataclass(frozen=True)
class Source:
    network: Any
    tokenizer: LoadedTokenizer
    own_tokenizer: Any
    """This is the same tokenizer as `AutoTokenizer` loads it. The saved one is compared with it."""
    shipped_tokenizer: Path | None
    """This is the model's tokenizer.json, some of whose steps `AutoTokenizer` may replace."""
    companions: Mapping[str, Path]
    """These files are copied beside the adapted model, under these names."""
    warnings: list[str]
    """These say what the adapted model will lack. `save_model` returns them with its own."""


def load_model(name: str, offline: bool = False) -> Source:
    """Load the model with the head that it was saved with, and its tokenizer as `transformers` runs it."""
    options = {"trust_remote_code": False, "local_files_only": offline}
    fix = f"{_FIX} Downloads are off, so a repository must be in this machine's cache." if offline else _FIX
    with library_faults(f"transformers cannot load the model {name}", fix):
        config = transformers.AutoConfig.from_pretrained(name, **options)
        own = transformers.AutoTokenizer.from_pretrained(name, **options)
        tokenizer = _as_loaded(name, own)
        network, loading = _architecture(name, config).from_pretrained(
            name, dtype="auto", output_loading_info=True, **options
        )
        companions, warnings = find_companions(name, offline)
        shipped = _find_tokenizer_file(name)
    warnings = _weight_warnings(network, loading) + warnings
    return Source(network.eval(), tokenizer, own, shipped, companions, warnings)


def _find_tokenizer_file(name: str) -> Path | None:
    is_folder = Path(name).is_dir()
    found = Path(name, "tokenizer.json") if is_folder else try_to_load_from_cache(name, "tokenizer.json")
    return Path(found) if isinstance(found, str | Path) and Path(found).is_file() else None


def _architecture(name: str, config: Any) -> Any:
    named = (config.architectures or ["AutoModel"])[0]
    if not hasattr(transformers, named):
        raise TokenizerError(
            f"The model {name} is a {named}, which transformers {transformers.__version__} does not have.",
            "Upgrade transformers, or choose another model: code that comes with a model is never run.",
        )
    return getattr(transformers, named)


def _as_loaded(name: str, own: Any) -> LoadedTokenizer:
    if not hasattr(own, "backend_tokenizer"):
        raise TokenizerError(
            f"The model {name} has a {type(own).__name__}, which the tokenizers library cannot run.",
            "Choose a model whose tokenizer can be saved as a tokenizer.json.",
        )
    # Without tokenizer files, transformers 5 makes one of special tokens alone rather than fail.
    if len(own) < 2 * len(own.all_special_ids):
        raise TokenizerError(f"The model {name} comes without its tokenizer.", _FIX)
    settings = {key: getattr(own, key, None) for key in (*ROLES, *_SETTINGS)}
    if isinstance(templates := own.chat_template, dict):
        settings["chat_template"] = [{"name": key, "template": text} for key, text in templates.items()]
    named = own.special_tokens_map
    settings["extra_special_tokens"] = {role: token for role, token in named.items() if role not in ROLES}
    settings["additional_special_tokens"] = [it for it in own.all_special_tokens if it not in named.values()]
    return LoadedTokenizer(name, own.backend_tokenizer.to_str().encode(), settings)


def _weight_warnings(network: Any, loading: Mapping[str, Any]) -> list[str]:
    kind, warnings = type(network).__name__, []
    if unused := loading["unexpected_keys"]:
        warnings.append(
            f"The model has weights that a {kind} does not use, and they were left out: {list_some(unused)}. "
            "To keep them, name a class that has them under `architectures` in config.json."
        )
    if missing := loading["missing_keys"]:
        warnings.append(
            f"The model lacks weights that a {kind} needs, so they are random: {list_some(missing)}. "
            "Train them before you use that part of the model."
        )
    return warnings
