"""Split patterns between two dialects: tiktoken's, and Oniguruma's, which the `tokenizers` library uses."""

import re

from wholeword.corpus.counting.split_patterns import LETTER, LETTERS, MARK, MAX_WORD_LETTERS, REGEXES

# Nothing up to `@` is a letter, so a run that the look-ahead lets through needs no cap.
_SHORT_WORD = rf" ?(?![^\x00-@]{{{MAX_WORD_LETTERS + 1}}}){LETTER}+"
# The atomic group has tiktoken count the letters.
_ANY_WORD = f" ?(?>{LETTER}){{1,{MAX_WORD_LETTERS}}}{MARK}*"
_REWORDED = {own: own.replace(f" ?{LETTERS}", f"{_SHORT_WORD}|{_ANY_WORD}") for own in REGEXES.values()}
_ORIGINALS = {reworded: own for own, reworded in _REWORDED.items()}
_PART = re.compile(r"\\[pPx]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]|(?P<count>\{\d+,?\d*\})\+|\$")


def for_tiktoken(pattern: str) -> str:
    """Ours are reworded, since tiktoken would compile all letters for each repeat, and run that slowly."""
    return _REWORDED.get(pattern, pattern)


def for_oniguruma(pattern: str) -> str:
    """There `{1,3}+` repeats without end, and `$` also matches before a line break."""
    if pattern in _ORIGINALS:
        return _ORIGINALS[pattern]
    return _PART.sub(lambda part: part["count"] or (r"\z" if part[0] == "$" else part[0]), pattern)
