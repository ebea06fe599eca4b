"""This module makes a byte-level tokenizer put a space before every text.

`transformers` does that on request only under GPT-2's own steps, so for others the file itself must do it.
"""

from wholeword.formats import json_parts
from wholeword.formats.loaded import LoadedTokenizer


def lacks_prefix_space(tokenizer: LoadedTokenizer) -> bool:
    """Say whether a text's first word is spelled without the space that all other words have."""
    if not tokenizer.layout.byte_level or tokenizer.layout.suffix:
        return False
    return "Ġ" not in "".join(tokenizer.tokenizer.encode("a", add_special_tokens=False).tokens)


def with_prefix_space(tokenizer: LoadedTokenizer) -> LoadedTokenizer:
    if not lacks_prefix_space(tokenizer):
        return tokenizer
    layout = tokenizer.layout
    pre_tokenizer = layout.document.get("pre_tokenizer") or {}
    if pre_tokenizer.get("type") == "ByteLevel":
        return tokenizer.with_parts(pre_tokenizer=pre_tokenizer | {"add_prefix_space": True})
    return tokenizer.with_parts(
        normalizer=json_parts.chain("normalizers", [*layout.normalizers, *json_parts.PREFIX_SPACE]),
        decoder=json_parts.chain("decoders", [*layout.decoders, json_parts.STRIP_SPACE]),
    )
