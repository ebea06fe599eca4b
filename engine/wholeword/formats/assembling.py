"""Parts of a `tokenizer.json`, for imports whose files hold little more than a vocabulary."""

from collections.abc import Mapping
from typing import Any

import orjson

from wholeword.formats.parsed import Step


def assemble(model: dict[str, Any], special: Mapping[str, int], **steps: Step | None) -> bytes:
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            added_token(token, special[token]) for token in sorted(special, key=special.__getitem__)
        ],
        **dict.fromkeys(("normalizer", "pre_tokenizer", "post_processor", "decoder")),
        **steps,
        "model": model,
    }
    return orjson.dumps(document)


def added_token(content: str, index: int) -> dict[str, Any]:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": index, "content": content, **flags, "special": True}


def byte_level(use_regex: bool) -> Step:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": use_regex}


def split_by(pattern: str) -> Step:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def replace(old: str, new: str, kind: str = "String") -> Step:
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def sequence(key: str, steps: list[Step]) -> Step:
    return {"type": "Sequence", key: steps}


def space_mark_decoder(strips_prefix: bool) -> Step:
    steps: list[Step] = [replace("▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    strip = [{"type": "Strip", "content": " ", "start": 1, "stop": 0}] if strips_prefix else []
    return sequence("decoders", steps + strip)


def template(before: list[str], after: list[str], ids: Mapping[str, int]) -> Step:
    """Puts the same special tokens around each text."""

    def around(text: str, type_id: int) -> list[Step]:
        first, last = (
            [{"SpecialToken": {"id": token, "type_id": type_id}} for token in side]
            for side in (before, after)
        )
        return [*first, {"Sequence": {"id": text, "type_id": type_id}}, *last]

    return {
        "type": "TemplateProcessing",
        "single": around("A", 0),
        "pair": around("A", 0) + around("B", 1),
        "special_tokens": {it: {"id": it, "ids": [ids[it]], "tokens": [it]} for it in before + after},
    }
