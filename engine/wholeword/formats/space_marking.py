"""These steps around the model make a `tokenizer.json` segment text exactly as SentencePiece does."""

import re
from collections.abc import Sequence

from wholeword.formats import json_parts
from wholeword.formats.parsed import Step
from wholeword.formats.term_pattern import any_of, escape

# `Metaspace` would add no mark before a text that starts with a space, and so lose that space.
NORMALIZERS: list[Step] = [{"type": "Prepend", "prepend": "▁"}, json_parts.replace(" ", "▁")]

WORD_START = r"(?<=[^▁\t-\r\x{85}\p{Z}])▁"
"""SentencePiece does not split. A split that no entry crosses is harmless, and gives word ids and a cache."""
WITHIN_A_BYTE_PIECE = "(?<=<)0x"
"""This split keeps text that reads `<0x41>` from being taken for that byte."""
HARMLESS_SPLITS = (f"{WORD_START}|{WITHIN_A_BYTE_PIECE}", WITHIN_A_BYTE_PIECE)

_ACROSS_WORDS = re.compile(r"(?:[^▁\s]|[\x1c-\x1f])▁")


def pre_tokenizers(learned: Sequence[str], symbols: Sequence[str]) -> list[Step]:
    """Return the splits. `symbols` are SentencePiece's user-defined symbols, which always match first."""
    harmless = HARMLESS_SPLITS[any(map(_ACROSS_WORDS.search, learned))]
    first = [json_parts.split_by(any_of(symbols))] if symbols else []
    return [*first, json_parts.split_by(harmless) | {"behavior": "MergedWithNext"}]


def decoder(special_tokens: Sequence[str]) -> Step:
    """Return a decoder that also drops the space which the normaliser adds after each special token."""
    steps = json_parts.space_mark_decoder(strips_prefix=True)["decoders"]
    after_special = f"(?<={'|'.join(map(escape, special_tokens))}) "
    return json_parts.sequence("decoders", [*steps, json_parts.replace(after_special, "", "Regex")])
