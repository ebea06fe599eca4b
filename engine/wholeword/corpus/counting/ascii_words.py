"""The scanner's short cut: splits 64 bytes of plain ASCII at once, with a bit for each byte.

Whitespace that follows anything else ends a word, and what comes after it cannot change the words before it.
(Line feeds that symbols take in do not count as whitespace here.) Up to such a place, plain text splits
wherever the kind of character changes. A byte at which a pattern might do something else is a doubt, and the
words around it are left to the exact rules in `scanner.py`.

`mask << 1` marks the bytes after those of `mask`, and `mask >> 1` those before them. Bit 63 never counts.
"""

import numpy as np

from wholeword.corpus.counting.split_patterns import BERT, CAPPED_BERT, GPT2, GPT4, LEGAL, MEDICAL
from wholeword.native.kernels import U8, Records, bytes_within, leading_zeros, set_bits, step, trailing_zeros

WINDOW = 64

_A, _Z, _a, _z, _ZERO, _NINE, _FIRST_VISIBLE, _LAST_VISIBLE = b"AZaz09!~"
_BLANK, _LINE_FEED, _APOSTROPHE = b" \n'"
_WORDS_AT_A_TIME = 8
_LAST_BIT = -1 << WINDOW - 1


@step
def plain_words(text: U8, at: int, pattern: int, spans: Records, found: int) -> tuple[int, int, int]:
    """Add words to the `found` rows of `spans`. Returns the rows, where to go on, and a doubt or -1."""
    letters = bytes_within(text, at, _a, _z) | bytes_within(text, at, _A, _Z)
    digits = bytes_within(text, at, _ZERO, _NINE)
    symbols = bytes_within(text, at, _FIRST_VISIBLE, _LAST_VISIBLE) & ~(letters | digits)
    blanks = bytes_within(text, at, _BLANK, _BLANK)
    line_feeds = bytes_within(text, at, _LINE_FEED, _LINE_FEED)
    spaces = blanks | line_feeds
    doubts = ~(letters | digits | symbols | spaces)
    if pattern in (BERT, CAPPED_BERT):
        in_word = letters | digits
        firsts, lasts = symbols | in_word & ~(in_word << 1), symbols | in_word & ~(in_word >> 1)
    else:
        doubts |= bytes_within(text, at, _APOSTROPHE, _APOSTROPHE)
        doubts |= _special_cases(pattern, letters, digits, symbols, blanks, line_feeds)
        # Under our own patterns, symbols take the line feeds after them. The sum carries through each run.
        taken = 0 if pattern in (GPT2, GPT4) else line_feeds & ~(line_feeds + (line_feeds & symbols << 1))
        spaces &= ~taken
        changes = letters ^ letters << 1 | digits ^ digits << 1 | spaces ^ spaces << 1 | taken << 1 & ~taken
        last_spaces = spaces & ~(spaces >> 1)
        # The last of a run of spaces starts a word, and a blank takes in what follows it.
        firsts = 1 | last_spaces | changes & ~((last_spaces & blanks) << 1)
        lasts = firsts >> 1

    doubt = trailing_zeros(doubts | _LAST_BIT)
    cuts = spaces & ~(spaces << 1 | 1) & ~(-1 << doubt)
    if not cuts:
        return found, at, at + doubt
    cut = WINDOW - 1 - leading_zeros(cuts)
    firsts &= ~(-1 << cut)
    written, found = found, found + set_bits(firsts)
    # A fixed number at a time, since the processor cannot guess how many there are. The surplus is ignored.
    while written < found:
        for _ in range(_WORDS_AT_A_TIME):
            span = spans[np.uint64(written)]
            span.start, span.stop = at + trailing_zeros(firsts), at + trailing_zeros(lasts) + 1
            written += 1
            firsts &= firsts - 1
            lasts &= lasts - 1
    return found, at + cut, at + doubt if doubts else -1


@step
def _special_cases(
    pattern: int, letters: int, digits: int, symbols: int, blanks: int, line_feeds: int
) -> int:
    """Where a pattern may differ from GPT-2's. Marking too much only costs time."""
    if pattern == GPT2:
        return 0
    long_numbers = digits & digits << 1 & digits << 2 & digits << 3
    if pattern == GPT4:
        return long_numbers | line_feeds | letters & symbols << 1 | digits & blanks << 1
    doubts = long_numbers
    if pattern == MEDICAL:
        doubts |= digits & (letters | symbols) << 1
    if pattern == LEGAL:
        doubts |= (letters | digits) & symbols << 1 & letters << 2
    return doubts
