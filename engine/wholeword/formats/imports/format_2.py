"""This module converts format 2.0, which `tokenizers` 1.0 saves, to the format 1.0 that we run.

Format 2.0 moves three things. The mapping of bytes is a flag of the model, the space before a text is a step
of its own, and a template holds ids in place of tokens.
"""

from contextlib import suppress
from typing import Any

import orjson
from tokenizers import Tokenizer

from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.parsed import Step, flat_steps
from wholeword.formats.tiktoken_format import for_oniguruma
from wholeword.formats.transformers_config import ROLES
from wholeword.formats.untrusted.known_patterns import GPT2

_FIX = "Give the file that it was loaded from, or the name of its repository."
_NO_WORD_LIMIT = 1024
_DEFAULTS: dict[str, Step] = {
    "Split": {"behavior": "Isolated", "invert": False},
    "ByteLevel": json_parts.byte_level(use_regex=True),
}


def as_format_1(definition: bytes) -> tuple[bytes, dict[str, str]]:
    """Return a definition of either format in format 1.0, with the roles that it gives its tokens."""
    document: dict[str, Any] = {}
    # Any other fault is better described by the library.
    with suppress(orjson.JSONDecodeError):
        document = orjson.loads(definition) if b'"2.0"' in definition else {}
    if document.get("version") != "2.0":
        return definition, {}
    model = dict(document["model"])
    if model["type"] == "WordPiece" and not model.get("max_input_chars_per_word"):
        model["max_input_chars_per_word"] = _NO_WORD_LIMIT
    normalizers, splits, decoders = (
        _steps(document.get(it)) for it in ("normalizer", "pre_tokenizer", "decoder")
    )
    added, splits = _spacing(document.get("piece_normalizer"), splits, model.pop("byte_level", False))
    converted = {
        "version": "1.0",
        "added_tokens": document.get("added_tokens") or [],
        "normalizer": json_parts.chain("normalizers", normalizers + added),
        "pre_tokenizer": json_parts.chain("pretokenizers", splits),
        "decoder": json_parts.chain("decoders", decoders),
        "model": model,
    }
    # The library numbers added tokens itself, in both versions, and the template refers to those numbers.
    library = Tokenizer.from_buffer(orjson.dumps(converted))
    template = _template(document.get("post_processor"), library)
    given = document.get("role_to_token") or {}
    roles = {
        role: token for role in ROLES if (token := given.get(role, given.get(role.removesuffix("_token"))))
    }
    return orjson.dumps(orjson.loads(library.to_str()) | {"post_processor": template}), roles


def _steps(part: Step | None) -> list[Step]:
    steps = [_DEFAULTS.get(step["type"], {}) | step for step in flat_steps(part)]
    for step in steps:
        if isinstance(regex := step.get("pattern", {}).get("Regex"), dict):
            is_ours = regex.get("syntax") == "oniguruma"
            step["pattern"] = {"Regex": regex["pattern"] if is_ours else for_oniguruma(regex["pattern"])}
    return steps


def _spacing(piece: Step | None, splits: list[Step], is_byte_level: bool) -> tuple[list[Step], list[Step]]:
    """Return further normalisers, and all the pre-tokenizers, in the forms that published files have."""
    normalizers: list[Step] = []
    has_prefix, is_gpt2 = False, splits[-1:] == [json_parts.split_by(GPT2)]
    match piece:
        case {"type": "PrefixSpace"} if is_byte_level and len(splits) == is_gpt2:
            has_prefix = True
        case {"type": "PrefixSpace"}:
            normalizers = json_parts.PREFIX_SPACE
        case {"type": "Metaspace"} if piece:
            splits = _with_metaspace(piece, splits)
        case {"type": kind}:
            raise TokenizerError(f"This file has a step of format 2.0 that is unknown: {kind[:80]}.", _FIX)
    if is_byte_level:
        mapping = json_parts.byte_level(use_regex=is_gpt2) | {"add_prefix_space": has_prefix}
        splits = [*(splits[:-1] if is_gpt2 else splits), mapping]
    return normalizers, splits


def _with_metaspace(piece: Step, splits: list[Step]) -> list[Step]:
    mark = piece.get("replacement", "▁")
    at_marks = {"type": "Split", "pattern": {"String": mark}, "behavior": "MergedWithNext", "invert": False}
    does_split = splits[:1] == [at_marks]
    metaspace = {
        "type": "Metaspace",
        "replacement": mark,
        "prepend_scheme": piece.get("prepend", "always"),
        "split": does_split,
    }
    first = [{"type": "WhitespaceSplit"}] if piece.get("whitespace_match") == "any_unicode" else []
    return [*first, metaspace, *splits[does_split:]]


def _template(processor: Step | None, library: Tokenizer) -> Step | None:
    if not processor:
        return None
    special: dict[str, Any] = {}

    def parts_of(item: Step) -> list[Step]:
        type_id = item.get("type_id", 0)
        if "seq" in item:
            return [{"Sequence": {"id": item["seq"], "type_id": type_id}}]
        # An id that the tokenizer lacks is reported by the validation that follows.
        tokens = {index: library.id_to_token(index) or str(index) for index in item["ids"]}
        special.update({it: {"id": it, "ids": [index], "tokens": [it]} for index, it in tokens.items()})
        return [{"SpecialToken": {"id": tokens[index], "type_id": type_id}} for index in item["ids"]]

    single, pair = (
        [part for item in processor[key] for part in parts_of(item)] for key in ("single", "pair")
    )
    return {"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": special}
