"""This module makes the `tokenizer_config.json` under which `transformers` runs a tokenizer unchanged."""

from typing import Any

from wholeword.formats.loaded import LoadedTokenizer

ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
NO_LENGTH_LIMIT = int(1e30)
"""`transformers` itself writes this value when the model's length limit is not known."""
OVERRIDING_MODEL_TYPES = ("qwen2", "qwen3_5", "qwen3_5_moe", "qwen4_exp", "hyperclovax_vision_v2", "siglip2")
"""Beside a config.json of these types, `AutoTokenizer` 5 runs the model's own class, not the one we name."""

# Other keys configure a named class, point at code, or repeat what `tokenizer.json` holds.
_KEPT_KEYS = (
    "chat_template",
    "clean_up_tokenization_spaces",
    "model_input_names",
    "model_max_length",
    "padding_side",
    "truncation_side",
    "split_special_tokens",
)
USUAL_ROLES = {
    "<|endoftext|>": ("bos_token", "eos_token", "unk_token"),
    "<s>": ("bos_token",),
    "</s>": ("eos_token",),
    "<unk>": ("unk_token",),
    "<pad>": ("pad_token",),
    "<mask>": ("mask_token",),
    "[UNK]": ("unk_token",),
    "[SEP]": ("sep_token",),
    "[PAD]": ("pad_token",),
    "[CLS]": ("cls_token",),
    "[MASK]": ("mask_token",),
}


def transformers_config(tokenizer: LoadedTokenizer) -> dict[str, Any]:
    given = tokenizer.config
    config: dict[str, Any] = {
        # Under any other name, transformers 5 swaps in that class's normaliser and split pattern.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "clean_up_tokenization_spaces": False,
        "model_input_names": _input_names(tokenizer),
        "model_max_length": NO_LENGTH_LIMIT,
    }
    config |= special_token_roles(tokenizer)
    config |= {key: given[key] for key in _KEPT_KEYS if given.get(key) is not None}
    config |= _extra_tokens(given)
    # transformers overwrites the pre-tokenizer's setting with this key, which it takes to be false.
    for step in tokenizer.layout.pre_tokenizers:
        if step.get("type") == "ByteLevel" and step.get("add_prefix_space"):
            config["add_prefix_space"] = True
    return config


def usable_config(given: dict[str, Any]) -> dict[str, Any]:
    """Reduce an imported config to plain values that any JSON store accepts. `auto_map` is dropped."""
    config = {key: given[key] for key in (*_KEPT_KEYS, "tokenizer_class") if given.get(key) is not None}
    config |= {role: given[role] and _content(given[role]) for role in ROLES if role in given}
    config |= _extra_tokens(given)
    length = config.pop("model_max_length", None)
    if isinstance(length, int | float) and 0 < length < 2**53:
        config["model_max_length"] = int(length)
    return config


def special_token_roles(tokenizer: LoadedTokenizer) -> dict[str, str]:
    """Return each role's token. Older configs leave roles to the class, so there the usual names decide."""
    given = tokenizer.config
    if any(role in given for role in ROLES):
        return {role: _content(given[role]) for role in ROLES if given.get(role)}
    special = {token.content for token in tokenizer.layout.added.values() if token.special}
    roles = {role: token for token, usual in USUAL_ROLES.items() if token in special for role in usual}
    if {"<s>", "</s>", "<mask>"} <= special:
        roles |= {"cls_token": "<s>", "sep_token": "</s>"}
    return roles


def override_warnings(tokenizer: LoadedTokenizer) -> list[str]:
    """Warn where `transformers` is known to run something other than this tokenizer's file."""
    named = tokenizer.config.get("tokenizer_class")
    if not isinstance(named, str) or not named.startswith("Qwen"):
        return []
    return [
        f"Beside a config.json whose model_type is one of {', '.join(OVERRIDING_MODEL_TYPES)}, AutoTokenizer "
        "in transformers 5 replaces the normaliser, the split pattern and ignore_merges with its own. "
        "Load this tokenizer with PreTrainedTokenizerFast.from_pretrained there."
    ]


def _extra_tokens(config: dict[str, Any]) -> dict[str, Any]:
    """Return the special tokens without a role. transformers 4 takes a list and a mapping under two keys."""
    named, extra = config.get("extra_special_tokens"), dict[str, Any]()
    if (listed := config.get("additional_special_tokens") or named) and isinstance(listed, list):
        extra["additional_special_tokens"] = [_content(token) for token in listed]
    if named and isinstance(named, dict):
        extra["extra_special_tokens"] = {role: _content(token) for role, token in named.items()}
    return extra


def _content(token: Any) -> str:
    return str(token["content"] if isinstance(token, dict) else token)


def _input_names(tokenizer: LoadedTokenizer) -> list[str]:
    processor = tokenizer.layout.document.get("post_processor") or {}
    template = [part for item in processor.get("pair", []) for part in item.values()]
    has_segments = processor.get("type") == "BertProcessing" or any(part["type_id"] for part in template)
    # Decoder models refuse `token_type_ids`, and their templates number a pair's second text too.
    if has_segments and "cls_token" in special_token_roles(tokenizer):
        return ["input_ids", "token_type_ids", "attention_mask"]
    return ["input_ids", "attention_mask"]
