"""This module builds the parts of a `tokenizer.json`, for trained and for imported vocabularies."""

from collections.abc import Mapping
from typing import Any

import orjson

from wholeword.formats.parsed import Step

PREFIX_SPACE: list[Step] = [
    {"type": "Prepend", "prepend": " "},
    {"type": "Replace", "pattern": {"Regex": r"\A  "}, "content": " "},
]
"""These normalisers put a space before a text that has none. After a split, `ByteLevel` would put one before
each word."""
STRIP_SPACE: Step = {"type": "Strip", "content": " ", "start": 1, "stop": 0}


def assemble(
    model: dict[str, Any],
    special: Mapping[str, int],
    flags: Mapping[str, Mapping[str, bool]] | None = None,
    **steps: Step | None,
) -> bytes:
    """Return a whole `tokenizer.json`. `special` gives the special tokens' ids, and `flags` unusual flags."""
    usual = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    added = [
        {"id": special[it], "content": it, **usual, **(flags or {}).get(it, {})}
        for it in sorted(special, key=special.__getitem__)
    ]
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": added,
        **dict.fromkeys(("normalizer", "pre_tokenizer", "post_processor", "decoder")),
        **steps,
        "model": model,
    }
    return as_bytes(document)


def as_bytes(document: Mapping[str, Any]) -> bytes:
    # The result is copied, because orjson's own keeps a buffer of up to twenty times its size.
    return bytes(memoryview(orjson.dumps(document)))


def byte_level(use_regex: bool) -> Step:
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": use_regex}


def split_by(pattern: str) -> Step:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def replace(old: str, new: str, kind: str = "String") -> Step:
    return {"type": "Replace", "pattern": {kind: old}, "content": new}


def sequence(key: str, steps: list[Step]) -> Step:
    return {"type": "Sequence", key: steps}


def chain(key: str, steps: list[Step]) -> Step | None:
    """Return a sequence only where there are several steps."""
    return sequence(key, steps) if len(steps) > 1 else next(iter(steps), None)


def space_mark_decoder(strips_prefix: bool) -> Step:
    steps: list[Step] = [replace("▁", " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    return sequence("decoders", steps + [STRIP_SPACE] * strips_prefix)


def template(
    before: list[str],
    after: list[str],
    ids: Mapping[str, int],
    before_second: list[str],
    second_type: int = 1,
) -> Step:
    """Put special tokens around each text. The second text of a pair starts with `before_second`."""

    def around(start: list[str], text: str, type_id: int) -> list[Step]:
        first, last = (
            [{"SpecialToken": {"id": it, "type_id": type_id}} for it in side] for side in (start, after)
        )
        return [*first, {"Sequence": {"id": text, "type_id": type_id}}, *last]

    return {
        "type": "TemplateProcessing",
        "single": around(before, "A", 0),
        "pair": around(before, "A", 0) + around(before_second, "B", second_type),
        "special_tokens": {it: {"id": it, "ids": [ids[it]], "tokens": [it]} for it in before + after},
    }
