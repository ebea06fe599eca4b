"""This module points the ids in a model's configs at a wholly new vocabulary."""

from typing import Any

import torch

from wholeword.errors import TokenizerError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import ROLES, special_token_roles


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
