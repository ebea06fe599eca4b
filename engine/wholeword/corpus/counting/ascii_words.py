"""The pre-tokenizer's fast path splits 64 bytes of plain ASCII at once, with a bit for each byte.

Whitespace that follows anything else ends a word, and what comes after it cannot change the words before it.
(Line feeds that symbols take in do not count as whitespace here.) Up to such a boundary, plain text splits
wherever the class of character changes. A byte at which a pattern might do something else is a special case,
and the words around it are left to the exact rules in `pre_tokenizer.py`.

`mask << 1` marks the bytes after those of `mask`, and `mask >> 1` those before them. Bit 63 never counts.
"""

import numpy as np

from wholeword.corpus.counting.split_patterns import BERT, CAPPED_BERT, GPT2, GPT4, LEGAL, MEDICAL
from wholeword.native.kernels import U8, Records, bytes_within, leading_zeros, popcount, step, trailing_zeros

WINDOW = 64

_A, _Z, _a, _z, _ZERO, _NINE, _FIRST_VISIBLE, _LAST_VISIBLE = b"AZaz09!~"
_BLANK, _LINE_FEED, _APOSTROPHE = b" \n'"
_WORDS_AT_A_TIME = 8
_LAST_BIT = -1 << WINDOW - 1


@step
def split_ascii_window(text: U8, at: int, pattern: int, spans: Records, found: int) -> tuple[int, int, int]:
    """Append words to the `found` rows of `spans`.

    Return the new number of rows, the position to continue from, and the first special case or -1.
    """
    letters = bytes_within(text, at, _a, _z) | bytes_within(text, at, _A, _Z)
    digits = bytes_within(text, at, _ZERO, _NINE)
    symbols = bytes_within(text, at, _FIRST_VISIBLE, _LAST_VISIBLE) & ~(letters | digits)
    blanks = bytes_within(text, at, _BLANK, _BLANK)
    line_feeds = bytes_within(text, at, _LINE_FEED, _LINE_FEED)
    spaces = blanks | line_feeds
    special = ~(letters | digits | symbols | spaces)
    if pattern in (BERT, CAPPED_BERT):
        in_word = letters | digits
        starts, ends = symbols | in_word & ~(in_word << 1), symbols | in_word & ~(in_word >> 1)
    else:
        special |= bytes_within(text, at, _APOSTROPHE, _APOSTROPHE)
        special |= _special_cases(pattern, letters, digits, symbols, blanks, line_feeds)
        # Under our own patterns, symbols take the line feeds after them. The sum carries through each run.
        taken = 0 if pattern in (GPT2, GPT4) else line_feeds & ~(line_feeds + (line_feeds & symbols << 1))
        spaces &= ~taken
        changes = letters ^ letters << 1 | digits ^ digits << 1 | spaces ^ spaces << 1 | taken << 1 & ~taken
        last_spaces = spaces & ~(spaces >> 1)
        # The last of a run of spaces starts a word, and a blank takes in what follows it.
        starts = 1 | last_spaces | changes & ~((last_spaces & blanks) << 1)
        ends = starts >> 1

    first_special = trailing_zeros(special | _LAST_BIT)
    boundaries = spaces & ~(spaces << 1 | 1) & ~(-1 << first_special)
    if not boundaries:
        return found, at, at + first_special
    boundary = WINDOW - 1 - leading_zeros(boundaries)
    starts &= ~(-1 << boundary)
    written, found = found, found + popcount(starts)
    # Words are written in fixed batches, since the processor cannot predict their number. Extras are ignored.
    while written < found:
        for _ in range(_WORDS_AT_A_TIME):
            span = spans[np.uint64(written)]
            span.start, span.stop = at + trailing_zeros(starts), at + trailing_zeros(ends) + 1
            written += 1
            starts &= starts - 1
            ends &= ends - 1
    return found, at + boundary, at + first_special if special else -1


@step
def _special_cases(
    pattern: int, letters: int, digits: int, symbols: int, blanks: int, line_feeds: int
) -> int:
    """Mark the bytes where a pattern may differ from GPT-2's. Marking too much only costs time."""
    if pattern == GPT2:
        return 0
    long_numbers = digits & digits << 1 & digits << 2 & digits << 3
    if pattern == GPT4:
        return long_numbers | line_feeds | letters & symbols << 1 | digits & blanks << 1
    special = long_numbers
    if pattern == MEDICAL:
        special |= digits & (letters | symbols) << 1
    if pattern == LEGAL:
        special |= (letters | digits) & symbols << 1 & letters << 2
    return special
