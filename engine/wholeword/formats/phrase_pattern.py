"""This module writes and recognises the part of a split pattern that makes one word of each phrase."""

import re
from collections.abc import Sequence

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.term_pattern import any_of
from wholeword.training.byte_level import read_bytes

GPT2_WITH_SINGLE_DIGITS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s+"
"""This pattern splits as GPT-2's does after a step that isolates each digit, as in SmolLM2."""

_BEFORE_A_SPACE, _AFTER_A_LETTER = "(?![^ ])", r"(?<=[\p{L}\p{N}])"
_WITHIN_A_WORD = r"\p{L}\p{M}\p{N}\x{200C}\x{200D}"
ENDINGS = (
    # GPT-2 ends a word after a hyphen too.
    rf"(?:{_BEFORE_A_SPACE}|{_AFTER_A_LETTER}(?![{_WITHIN_A_WORD}])|(?<=-)(?=\p{{L}}))",
    f"(?:{_BEFORE_A_SPACE}|{_AFTER_A_LETTER}(?![{_WITHIN_A_WORD}]))",
    f"(?:{_BEFORE_A_SPACE}|{_AFTER_A_LETTER}(?![{_WITHIN_A_WORD}']))",  # GPT-4o keeps 's with its word.
    rf"(?:{_BEFORE_A_SPACE}|{_AFTER_A_LETTER}(?=[,.;:)](?!\S)))",  # Our medical pattern keeps IL-6 together.
    f"(?:{_BEFORE_A_SPACE})",
)
"""Each of these says where a phrase may end. A base gets the first that matches only where its words end."""


def phrase_pattern(terms: Sequence[str], phrases: Sequence[str], rests: Sequence[str], ending: str) -> str:
    """Return alternatives to put in front of a split pattern. They match the longest term or phrase.

    Terms come first, and a phrase does not match if one of `rests` follows it.
    """
    guard = f"(?!{any_of(rests)}{ending})" if rests else ""
    tries = [any_of(spellings) + after for spellings, after in ((terms, ""), (phrases, guard)) if spellings]
    return "".join(f"{trie}{ending}|" for trie in tries)


def parse_phrase_pattern(pattern: str) -> tuple[list[str], str]:
    """Return the tries of the `phrase_pattern` that the pattern starts with, if any, and the rest of it."""
    for ending in ENDINGS:
        head, found, rest = pattern.rpartition(f"{ending}|")
        if found:
            return [it for it in re.split(rf"{re.escape(ending)}[|)]|\(\?!", head) if it], rest
    return [], pattern


def has_phrase_pattern(parsed: ParsedTokenizer) -> bool:
    return any(parse_phrase_pattern(pattern)[0] for pattern in parsed.patterns)


def is_phrase(base: LoadedTokenizer, entry: str) -> bool:
    """Tell whether a new entry holds more than one of the base's words."""
    parsed, splitter = base.layout, base.tokenizer.pre_tokenizer
    if not parsed.byte_level:
        return bool(parsed.space_mark and parsed.space_mark in entry.strip(parsed.space_mark))
    text = read_bytes(entry).decode(errors="ignore")
    return " " in text.strip() or bool(splitter and len(splitter.pre_tokenize_str(text)) > 1)
