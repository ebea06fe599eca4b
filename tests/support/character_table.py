"""Derives the engine's table of character classes from `tokenizers`. Run this file to write it again."""

import numpy as np
from tokenizers import Regex, pre_tokenizers

from wholeword.corpus.characters import (
    CODE_POINTS,
    JOINER,
    LETTER,
    LOWERCASE,
    MARK,
    NUMBER,
    PUNCTUATION,
    RUNS_FILE,
    SPACE,
    UNSPACED,
    UNSPACED_SCRIPTS,
)

_REGEX_CLASSES = {
    LETTER: r"\p{L}",
    MARK: r"\p{M}",
    NUMBER: r"\p{N}",
    SPACE: r"\s",
    JOINER: r"\x{200C}\x{200D}",
    LOWERCASE: r"\p{Ll}",
    UNSPACED: UNSPACED_SCRIPTS,
}


def derive_classes():
    points = np.r_[0:0xD800, 0xE000:CODE_POINTS]
    everything = "".join(map(chr, points))
    classes = np.zeros(CODE_POINTS, np.uint8)
    for flag, members in _REGEX_CLASSES.items():
        keep_members = pre_tokenizers.Split(Regex(f"[{members}]+"), "removed", invert=True)
        for _, (start, end) in keep_members.pre_tokenize_str(everything):
            classes[points[start:end]] |= flag
    # With a letter on both sides, only punctuation ends up as a word of one character.
    for word, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(f"aa{'aa'.join(everything)}aa"):
        if len(word) == 1:
            classes[ord(word)] |= PUNCTUATION
    return classes


if __name__ == "__main__":
    derived = derive_classes()
    starts = np.flatnonzero(np.diff(derived.astype(np.int16), prepend=-1))
    RUNS_FILE.write_text("".join(f"{start:x} {derived[start]:x}\n" for start in starts))
