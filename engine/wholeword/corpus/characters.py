"""Classifies characters exactly as the `tokenizers` library does.

Python, the `regex` package and `tokenizers` each follow another Unicode version, so the table is derived from
the library that will encode, and shipped so that counts do not change with an upgrade.
`tests/support/character_table.py` writes it again, and a test fails when the table and the library differ.
"""

from functools import cache
from pathlib import Path

import numpy as np

from wholeword.native.kernels import U8, step

LETTER = 1
MARK = 2
NUMBER = 4
SPACE = 8
PUNCTUATION = 16
"""BERT's pre-tokenizer makes each such character a word of its own."""
JOINER = 32
LOWERCASE = 64
UNSPACED = 128
"""The character belongs to a script that is written without spaces between words."""

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

CODE_POINTS = 0x110000
RUNS_FILE = Path(__file__).with_name("characters.txt")


@cache
def character_classes() -> U8:
    """Return the class flags of every code point."""
    runs = np.array([int(number, 16) for number in RUNS_FILE.read_text().split()]).reshape(-1, 2)
    return np.repeat(runs[:, 1].astype(np.uint8), np.diff(runs[:, 0], append=CODE_POINTS))


@step
def character_at(text: U8, at: int) -> tuple[int, int]:
    """Return the code point that starts at a byte of valid UTF-8, and its length in bytes."""
    first = int(text[at])
    if first < 0x80:
        return first, 1
    second = int(text[at + 1]) & 0x3F
    if first < 0xE0:
        return (first & 0x1F) << 6 | second, 2
    third = int(text[at + 2]) & 0x3F
    if first < 0xF0:
        return (first & 0x0F) << 12 | second << 6 | third, 3
    return (first & 0x07) << 18 | second << 12 | third << 6 | int(text[at + 3]) & 0x3F, 4
