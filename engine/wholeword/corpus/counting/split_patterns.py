"""Defines the split patterns as the exported file states them. `pre_tokenizer.py` implements them in code."""

from typing import get_args

from wholeword.spec import SplitPattern

PATTERN_CODES: dict[SplitPattern, int] = {name: code for code, name in enumerate(get_args(SplitPattern))}
"""Kernels refer to the patterns by these numbers."""
MEDICAL, LEGAL = PATTERN_CODES["wholeword-medical"], PATTERN_CODES["wholeword-legal"]
GPT2, GPT4 = PATTERN_CODES["gpt2"], PATTERN_CODES["gpt4"]
BERT, CAPPED_BERT = PATTERN_CODES["bert"], PATTERN_CODES["wholeword-bert"]

MAX_WORD_LETTERS = 64
"""Longer runs are split, so that text without spaces costs time in proportion to its length."""

MARK = r"[\p{M}\x{200C}\x{200D}]"
LETTER = r"[\p{L}\p{M}\x{200C}\x{200D}]"
LETTERS = rf"{LETTER}{{1,{MAX_WORD_LETTERS}}}{MARK}*"
CAPPED_WORD = rf".{{1,{MAX_WORD_LETTERS}}}{MARK}*"

_WHITESPACE = r"\s+(?!\S)|\s+"
_CONTRACTION = rf"['’](?:s|t|m|d|re|ve|ll)(?!{LETTER})"
_NOT_LETTERS = rf" ?\p{{N}}{{1,3}}|{_CONTRACTION}| ?[^\s\p{{L}}\p{{N}}]+\n*|{_WHITESPACE}"
_GENERAL = f" ?{LETTERS}|{_NOT_LETTERS}"
_GENE_NAME = r" ?[A-Z][A-Za-z]{0,7}-?[0-9][A-Za-z0-9]{0,3}(?![\p{L}\p{M}\p{N}\x{200C}\x{200D}])"
_DECIMAL = r" ?[0-9]{1,3}\.[0-9]{1,3}(?!\p{N})"
_CITATION = r" ?[A-Z][a-z]{0,3}\.(?:[A-Z][a-z]{0,3}\.|[0-9]d){1,5}"

REGEXES: dict[SplitPattern, str] = {
    "wholeword": _GENERAL,
    "wholeword-medical": f"{_GENE_NAME}|{_DECIMAL}|{_GENERAL}",
    "wholeword-legal": f"{_CITATION}|{_GENERAL}",
    "gpt2": rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+| ?\p{{N}}+| ?[^\s\p{{L}}\p{{N}}]+|{_WHITESPACE}",
    "gpt4": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    rf"| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|{_WHITESPACE}",
}
"""These patterns keep every character. The two others are BERT's split, which drops whitespace."""


def keeps_spaces(pattern: SplitPattern) -> bool:
    return pattern in REGEXES


def phrase_regex(pattern: SplitPattern) -> str:
    """Return a variant of one of our own patterns that keeps runs of words together, for phrases."""
    first = REGEXES[pattern].removesuffix(_GENERAL)
    unless_first = f"(?!{first.removesuffix('|')})" if first else ""
    return f"{first} ?{LETTERS}(?:,?{unless_first} {LETTERS})*|{_NOT_LETTERS}"
