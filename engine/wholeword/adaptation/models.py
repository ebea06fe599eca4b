"""Loading and saving a model with its tokenizer. Code that comes with a model is never run."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers

from wholeword.errors import TokenizerError
from wholeword.formats.exports.tokenizers_files import json_file
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import ROLES, special_token_roles, transformers_config
from wholeword.formats.untrusted.isolation import library_faults

_FIX = "Give a folder written by save_pretrained, with its tokenizer, or a Hugging Face repository name."


def load_model(name: str) -> tuple[Any, LoadedTokenizer]:
    """The model with the head that it was saved with, and its tokenizer as `transformers` runs it."""
    with library_faults(f"transformers cannot load the model {name}", _FIX):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        architecture = getattr(transformers, (config.architectures or ["AutoModel"])[0])
        network = architecture.from_pretrained(name, dtype="auto", trust_remote_code=False).eval()
        own = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        definition = own.backend_tokenizer.to_str().encode()
    # Without tokenizer files, transformers 5 makes one of special tokens alone rather than fail.
    if len(own) < 2 * len(own.all_special_ids):
        raise TokenizerError(f"The model {name} comes without its tokenizer.", _FIX)
    settings = {key: getattr(own, key) for key in (*ROLES, "model_max_length", "chat_template")}
    return network, LoadedTokenizer(name, definition, settings)


def renumber_special_tokens(network: Any, new: LoadedTokenizer, old: LoadedTokenizer) -> list[str]:
    """Point the config's ids at a wholly new vocabulary. Returns a warning for each that is lost."""
    old_roles, new_roles = special_token_roles(old), special_token_roles(new)

    def renumber(key: str, index: int) -> int | None:
        token = old.tokenizer.id_to_token(index) if index >= 0 else None
        roles = [role for role in (key.removesuffix("_id"), *ROLES) if old_roles.get(role) == token]
        candidates = [token, *(new_roles.get(role) for role in roles)]
        found = (new.tokenizer.token_to_id(candidate) for candidate in candidates if candidate)
        return next((each for each in found if each is not None), None)

    lost = set()
    old_pad = getattr(network.config, "pad_token_id", None)
    for config in filter(None, (network.config, getattr(network, "generation_config", None))):
        for key, value in config.to_dict().items():
            if key.endswith("_token_id") and value is not None:
                listed = [renumber(key, index) for index in (value if isinstance(value, list) else [value])]
                kept = [index for index in listed if index is not None]
                setattr(config, key, (kept if isinstance(value, list) else kept[0]) if kept else None)
                lost |= set() if kept else {key}
    _shift_positions(network, old_pad)
    return [
        f"The tokenizer has no counterpart of the model's {key}, so it is now unset. Train it with that "
        "token among `special_tokens`."
        for key in sorted(lost)
    ]


def _shift_positions(network: Any, old_pad: int | None) -> None:
    """RoBERTa and its kin number positions from the padding id up, so their table moves with that id."""
    positions = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    if positions is None or getattr(positions, "padding_idx", None) is None or old_pad is None:
        return
    new_pad = network.config.pad_token_id
    if new_pad is None:
        raise TokenizerError(
            "This model needs a padding token, and the tokenizer has none.", "Add <pad> to `special_tokens`."
        )
    table = positions.weight.data
    positions.weight.data = torch.cat([table.new_zeros(new_pad, table.shape[1]), table[old_pad:]])
    network.config.max_position_embeddings = len(positions.weight)


def save_model(
    network: Any, tokenizer: LoadedTokenizer, old: LoadedTokenizer, out: Path, *, extends: bool
) -> list[str]:
    """Returns a warning if `AutoTokenizer` runs something else when it finds this model's config.json."""
    # A base that was given as a bare tokenizer.json knew nothing of the model's roles and chat template.
    given = {key: it for key, it in old.config.items() if it and extends} | tokenizer.config
    config = transformers_config(replace(tokenizer, config=given))
    config["model_max_length"] = old.config["model_max_length"]
    with library_faults(f"The model cannot be saved in {out}", "Check the folder and the free space."):
        network.save_pretrained(out)
        (out / "tokenizer.json").write_bytes(tokenizer.definition)
        (out / "tokenizer_config.json").write_bytes(json_file(config))
        # safetensors leaves its files readable by their owner alone, whatever the umask.
        for weights in out.glob("*.safetensors"):
            shutil.copymode(out / "config.json", weights)
    texts = list(AWKWARD_TEXTS)
    reloaded = transformers.AutoTokenizer.from_pretrained(out, trust_remote_code=False)
    expected = [each.ids for each in tokenizer.tokenizer.encode_batch(texts)]
    if reloaded(texts, verbose=False)["input_ids"] == expected:
        return []
    return [
        f"Beside a {network.config.model_type} config.json, AutoTokenizer replaces parts of this tokenizer "
        "and gives other ids. Load it with PreTrainedTokenizerFast.from_pretrained instead."
    ]
