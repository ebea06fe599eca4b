"""This module makes the `tokenizer_config.json` under which `transformers` runs a tokenizer unchanged."""

import re
from collections.abc import Mapping
from typing import Any

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer

ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
NO_LENGTH_LIMIT = int(1e30)
"""`transformers` itself writes this value when the model's length limit is not known."""
OVERRIDING_MODEL_TYPES = ("qwen2", "qwen3_5", "qwen3_5_moe", "qwen4_exp", "hyperclovax_vision_v2", "siglip2")
"""Beside a config.json of these types, `AutoTokenizer` 5 runs the model's own class, not the one we name."""

GENERIC_CLASS = "PreTrainedTokenizerFast"

_DROPPED_KEYS = re.compile(
    # These point at code, or at files on the machine that saved the config.
    r"auto_map|trust_remote_code|init_inputs|.*_(files?|path|dir)|files_loaded|is_local|local_files_only"
    r"|token|use_auth_token|revision|_.*"
    # These repeat what `tokenizer.json` holds, and would replace it or go out of date.
    r"|vocab|merges|vocab_size|added_tokens_decoder|.*_token_ids?|post_processor|add_prefix_space"
    r"|tokenizer_(object|padding|truncation)|from_slow|backend|fix_mistral_regex"
    # Only a model's own class can take this one.
    r"|add_special_tokens"
    # `usable_config` writes these in one form.
    r"|(additional|extra|model_specific)_special_tokens|model_max_length|max_len"
)
"""Every other setting of a base is carried over, including those that `transformers` has yet to invent."""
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
    config: dict[str, Any] = {
        "tokenizer_class": (named := transformers_class(tokenizer)),
        "clean_up_tokenization_spaces": False,
        "model_input_names": _input_names(tokenizer),
        "model_max_length": NO_LENGTH_LIMIT,
    }
    # A model's class would make up a token for each role that is not mentioned.
    config |= dict.fromkeys(ROLES if named != GENERIC_CLASS else ()) | special_token_roles(tokenizer)
    given = usable_config(tokenizer.config)
    config |= {key: value for key, value in given.items() if key not in (*ROLES, "tokenizer_class")}
    # transformers 4 reads named tokens from the mapping. Version 5 and other programs look for their keys.
    config |= {key: it for key, it in given.get("extra_special_tokens", {}).items() if key.endswith("_token")}
    return config | _step_settings(tokenizer.layout)


def transformers_class(tokenizer: LoadedTokenizer) -> str:
    """Return the class to load the tokenizer with.

    A model's own class rebuilds the steps around the vocabulary, so it fits only where those are the same.
    It is still worth naming there, because in transformers 5 the generic class ignores `add_prefix_space`.
    """
    parsed = tokenizer.layout
    if not _has_gpt2_steps(parsed):
        return GENERIC_CLASS
    processor, roles = parsed.document.get("post_processor") or {}, special_token_roles(tokenizer)
    is_roberta = processor.get("type") == "RobertaProcessing" and all(
        processor[end][0] == roles.get(f"{end}_token") for end in ("cls", "sep")
    )
    return "RobertaTokenizerFast" if is_roberta else "GPT2TokenizerFast"


def _has_gpt2_steps(parsed: ParsedTokenizer) -> bool:
    options = (
        "ignore_merges",
        "byte_fallback",
        "unk_token",
        "continuing_subword_prefix",
        "end_of_word_suffix",
    )
    return (
        parsed.kind == "BPE"
        and not any(map(parsed.model.get, options))
        and not parsed.normalizers
        and (parsed.document.get("pre_tokenizer") or {}).get("type") == "ByteLevel"
        and parsed.pre_tokenizers[0].get("use_regex", True)
        and [step["type"] for step in parsed.decoders] == ["ByteLevel"]
    )


def _step_settings(parsed: ParsedTokenizer) -> dict[str, Any]:
    """Return the keys from which `transformers` rebuilds a step. Without them it takes its own defaults."""
    settings: dict[str, Any] = {}
    if any(
        step.get("type") == "ByteLevel" and step.get("add_prefix_space") for step in parsed.pre_tokenizers
    ):
        settings["add_prefix_space"] = True
    if (processor := parsed.document.get("post_processor") or {}).get("type") == "RobertaProcessing":
        settings["trim_offsets"] = processor.get("trim_offsets", True)
    if parsed.kind == "WordPiece":
        settings["do_lower_case"] = parsed.lowercases
    return settings


def usable_config(given: Mapping[str, Any]) -> dict[str, Any]:
    """Reduce an imported config to plain values that any JSON store accepts, and that stay true."""
    named = _named_tokens(given)
    config = {
        key: value
        for key, value in given.items()
        if not (value is None or key in named or key in ROLES or _DROPPED_KEYS.fullmatch(key))
        and not (isinstance(value, int) and abs(value) >= 2**53)
    }
    if isinstance(templates := config.get("chat_template"), dict):
        config["chat_template"] = [{"name": name, "template": text} for name, text in templates.items()]
    config |= {role: given[role] and _content(given[role]) for role in ROLES if role in given}
    # transformers 4 takes a list and a mapping of tokens under two keys.
    listed = given.get("additional_special_tokens") or given.get("extra_special_tokens")
    if listed and isinstance(listed, list):
        config["additional_special_tokens"] = [_content(token) for token in listed]
    if named:
        config["extra_special_tokens"] = named
    length = given.get("model_max_length", given.get("max_len"))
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


def _named_tokens(config: Mapping[str, Any]) -> dict[str, str]:
    """Return the tokens with a role of the model's own, such as `image_token`. There are three spellings."""
    named = {
        key: value
        for key, value in config.items()
        if key.endswith("_token") and key not in ROLES and not _DROPPED_KEYS.fullmatch(key)
        if isinstance(value, str) or (isinstance(value, dict) and "content" in value)
    }
    for key in ("model_specific_special_tokens", "extra_special_tokens"):
        named |= config[key] if isinstance(config.get(key), dict) else {}
    return {role: _content(token) for role, token in sorted(named.items()) if token}


def _content(token: Any) -> str:
    return str(token["content"] if isinstance(token, dict) else token)


def _input_names(tokenizer: LoadedTokenizer) -> list[str]:
    processor = tokenizer.layout.document.get("post_processor") or {}
    steps = processor.get("processors", [processor])
    template = [part for step in steps for item in step.get("pair", []) for part in item.values()]
    has_segments = processor.get("type") == "BertProcessing" or any(part["type_id"] for part in template)
    # Decoder models refuse `token_type_ids`, and their templates number a pair's second text too.
    if has_segments and "cls_token" in special_token_roles(tokenizer):
        return ["input_ids", "token_type_ids", "attention_mask"]
    return ["input_ids", "attention_mask"]
