"""This module has what the import and the export of tiktoken's files share: ranks and split patterns."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any

from wholeword.corpus.counting.split_patterns import LETTER, LETTERS, MARK, MAX_WORD_LETTERS, REGEXES
from wholeword.errors import TokenizerError
from wholeword.formats.loaded import Encoder

TIKTOKEN_FILES = ("tokenizer.tiktoken", "tiktoken.json")

# No character up to `@` is a letter, so a run that passes the look-ahead needs no limit on its length.
_SHORT_WORD = rf" ?(?![^\x00-@]{{{MAX_WORD_LETTERS + 1}}}){LETTER}+"
# The atomic group makes tiktoken count the letters.
_ANY_WORD = f" ?(?>{LETTER}){{1,{MAX_WORD_LETTERS}}}{MARK}*"
_REWORDED = {own: own.replace(f" ?{LETTERS}", f"{_SHORT_WORD}|{_ANY_WORD}") for own in REGEXES.values()}
_ORIGINALS = {reworded: own for own, reworded in _REWORDED.items()}
_PART = re.compile(r"\\[pPx]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|(?P<count>\{\d+,?\d*\})\+|\$")


def write_ranks(ranks: Mapping[bytes, int]) -> bytes:
    return b"".join(b"%s %d\n" % (b64encode(raw), ranks[raw]) for raw in sorted(ranks, key=ranks.__getitem__))


def read_ranks(content: bytes) -> dict[bytes, int]:
    ranks = {}
    for number, line in enumerate(content.splitlines(), 1):
        if not line.strip():
            continue
        try:
            spelled, rank = line.split()
            ranks[b64decode(spelled, validate=True)] = int(rank)
        except ValueError:
            raise TokenizerError(
                f"Line {number:,} of the tiktoken file is not base64, a space and a rank.",
                "Download the file again.",
            ) from None
    return ranks


def count_missing_bytes(ranks: Mapping[bytes, int]) -> int:
    return sum(bytes([byte]) not in ranks for byte in range(256))


def tiktoken_encoder(ranks: dict[bytes, int], settings: Mapping[str, Any]) -> Encoder:
    import tiktoken

    encoding = tiktoken.Encoding(
        "check", pat_str=settings["pat_str"], mergeable_ranks=ranks, special_tokens=settings["special_tokens"]
    )
    return lambda texts: [encoding.encode(text, allowed_special="all") for text in texts]


def for_tiktoken(pattern: str) -> str:
    """Reword our own patterns, since tiktoken would compile all letters for each repeat, and run slowly."""
    return _REWORDED.get(pattern, pattern)


def for_oniguruma(pattern: str) -> str:
    """Translate a pattern of tiktoken's for Oniguruma, the engine of the `tokenizers` library.

    In Oniguruma, `{1,3}+` repeats without end, and `$` also matches before a line break.
    """
    if pattern in _ORIGINALS:
        return _ORIGINALS[pattern]
    return _PART.sub(lambda part: part["count"] or (r"\z" if part[0] == "$" else part[0]), pattern)
