"""Splits UTF-8 into words exactly as `split_patterns.py` says, without a regular expression engine.

Each matching function takes `text` (uint8, with `PADDING` spare bytes at its end), the byte `at` which to
start, the `end` that it must not pass, and the table of `character_classes`. It returns where its match ends,
which is `at` when there is none.
"""

from typing import Literal

import numpy as np

from wholeword.corpus.characters import (
    JOINER,
    LETTER,
    MARK,
    NUMBER,
    PUNCTUATION,
    SPACE,
    character_at,
    character_classes,
)
from wholeword.corpus.counting.ascii_words import WINDOW, split_ascii_window
from wholeword.corpus.counting.split_patterns import (
    BERT,
    CAPPED_BERT,
    GPT2,
    GPT4,
    LEGAL,
    MAX_WORD_LETTERS,
    MEDICAL,
    PATTERN_CODES,
)
from wholeword.native.kernels import I64, U8, Records, kernel, load_eight_bytes, step, trailing_zeros
from wholeword.spec import SplitPattern

PADDING = WINDOW
SPACES = len(PATTERN_CODES)
"""This split is only for counting. It ends a chunk before each space that follows a visible character."""
SPAN = np.dtype([("start", "i8"), ("stop", "i8")])

_ATTACHED = MARK | JOINER
_IN_WORD = LETTER | _ATTACHED
_NOT_SYMBOL = SPACE | LETTER | NUMBER
_ANY_LENGTH = 1 << 62
_BLANK, _LINE_FEED, _RETURN, _APOSTROPHE, _HYPHEN, _FULL_STOP = b" \n\r'-."
_A, _Z, _a, _z, _ZERO, _NINE = b"AZaz09"
_d, _e, _l, _m, _r, _s, _t, _v = b"delmrstv"
_RIGHT_QUOTE, _LONG_S = ord("’"), ord("ſ")
_EACH_BYTE = 0x0101010101010101


def padded(text: bytes | memoryview) -> U8:
    buffer = np.empty(len(text) + PADDING, np.uint8)
    buffer[: len(text)] = np.frombuffer(text, np.uint8)
    buffer[len(text) :] = 0
    return buffer


def read_only(text: U8) -> U8:
    """Return a read-only view, like that of `bytes`. Numba would compile again for a writable array."""
    view = text.view()
    view.flags.writeable = False
    return view


def split_words(text: str, pattern: SplitPattern) -> list[str]:
    encoded = text.encode()
    words, _ = word_spans(padded(encoded), np.array([[0, len(encoded)]]), pattern)
    return [encoded[start:stop].decode() for start, stop in words.tolist()]


def pattern_code(pattern: SplitPattern | Literal["spaces"]) -> int:
    return SPACES if pattern == "spaces" else PATTERN_CODES[pattern]


def split_segments(text: U8, segments: I64, pattern: SplitPattern | Literal["spaces"]) -> I64:
    """Split each segment (start and end) into words. Return rows of start, end and the segment's index."""
    words, counts = word_spans(text, segments, pattern)
    return np.column_stack([words["start"], words["stop"], np.repeat(np.arange(len(counts)), counts)])


def word_spans(text: U8, segments: I64, pattern: SplitPattern | Literal["spaces"]) -> tuple[Records, I64]:
    """Return the words of all segments as `SPAN` records, and how many each segment has."""
    text, spans, counts, found = read_only(text), np.empty(len(text), SPAN), [], 0
    for start, end in segments[:, :2].tolist():
        count, _ = pre_tokenize(text, start, end, character_classes(), pattern_code(pattern), spans[found:])
        counts.append(count)
        found += count
    return spans[:found], np.array(counts, np.int64)


@kernel
def pre_tokenize(text: U8, at: int, end: int, classes: U8, pattern: int, spans: Records) -> tuple[int, int]:
    """Fill `spans` with the next words. Return their number, and the position to continue from.

    `spans` needs one record for each byte, or else at least `WINDOW` records.
    """
    found, special_case = 0, at - 1
    while at < end and found < len(spans):
        # The fast path is used except up to a byte that it has marked as a special case.
        if special_case < at <= end - WINDOW and pattern != SPACES:
            if found + WINDOW > len(spans):
                break
            found, at, special_case = split_ascii_window(text, at, pattern, spans, found)
            continue
        if pattern in (BERT, CAPPED_BERT):
            at = _run_of(text, at, end, classes, SPACE, _ANY_LENGTH)
            if at == end:
                break
            stop = _bert_word(text, at, end, classes, pattern == CAPPED_BERT)
        elif pattern == GPT2:
            stop = _gpt2_word(text, at, end, classes)
        elif pattern == GPT4:
            stop = _gpt4_word(text, at, end, classes)
        elif pattern == SPACES:
            stop = _chunk(text, at, end)
        else:
            stop = _wholeword_word(text, at, end, classes, pattern)
        spans[found].start, spans[found].stop = at, stop
        found += 1
        at = stop
    return found, at


@step
def _wholeword_word(text: U8, at: int, end: int, classes: U8, pattern: int) -> int:
    first = _after_blank(text, at, end)
    flags = classes[character_at(text, first)[0]]
    if flags & _IN_WORD:
        stop = _letters(text, first, end, classes, _IN_WORD, MAX_WORD_LETTERS)
        if stop - first >= MAX_WORD_LETTERS:
            return _run_of(text, stop, end, classes, _ATTACHED, _ANY_LENGTH)
        if pattern == MEDICAL and _HYPHEN <= text[stop] <= _NINE:
            return max(stop, _gene_name(text, first, end, classes))
        if pattern == LEGAL and text[stop] == _FULL_STOP:
            return max(stop, _citation(text, first, end))
        return stop
    if flags & NUMBER:
        stop = _run_of(text, first, end, classes, NUMBER, 3)
        return max(stop, _decimal(text, first, end, classes)) if pattern == MEDICAL else stop
    if flags & SPACE:
        return _whitespace(text, at, end, classes)
    character, width = character_at(text, at)
    if character in (_APOSTROPHE, _RIGHT_QUOTE):
        stop = _contraction(text, at + width, end, 0)
        if stop > at + width and not _next_is(text, stop, end, classes, _IN_WORD):
            return stop
    stop = _run_without(text, first, end, classes, _NOT_SYMBOL, _ANY_LENGTH)
    return _bytes_between(text, stop, end, _LINE_FEED, _LINE_FEED)


@step
def _gpt2_word(text: U8, at: int, end: int, classes: U8) -> int:
    first = _after_blank(text, at, end)
    flags = classes[character_at(text, first)[0]]
    if flags & LETTER:
        return _letters(text, first, end, classes, LETTER, _ANY_LENGTH)
    if flags & NUMBER:
        return _run_of(text, first, end, classes, NUMBER, _ANY_LENGTH)
    if flags & SPACE:
        return _whitespace(text, at, end, classes)
    if text[at] == _APOSTROPHE and _contraction(text, at + 1, end, 0) > at + 1:
        return _contraction(text, at + 1, end, 0)
    return _run_without(text, first, end, classes, _NOT_SYMBOL, _ANY_LENGTH)


@step
def _gpt4_word(text: U8, at: int, end: int, classes: U8) -> int:
    character, width = character_at(text, at)
    if character == _APOSTROPHE and at + 1 < end:
        stop = _contraction(text, at + 1, end, _a - _A)
        if stop > at + 1:
            return stop
        if character_at(text, at + 1)[0] == _LONG_S:  # Unicode's case folding makes it `s`.
            return at + 3
    if classes[character] & NUMBER:
        return _run_of(text, at, end, classes, NUMBER, 3)
    if not _is_line_end(character):
        stop = _letters(text, at + width, end, classes, LETTER, _ANY_LENGTH)
        if stop > at + width or classes[character] & LETTER:
            return stop
    first = _after_blank(text, at, end)
    stop = _run_without(text, first, end, classes, _NOT_SYMBOL, _ANY_LENGTH)
    if stop > first:
        while stop < end and _is_line_end(text[stop]):
            stop += 1
        return stop
    stop = _run_of(text, at, end, classes, SPACE, _ANY_LENGTH)
    while stop > at and not _is_line_end(text[stop - 1]):
        stop -= 1
    return stop if stop > at else _whitespace(text, at, end, classes)


@step
def _bert_word(text: U8, at: int, end: int, classes: U8, capped: bool) -> int:
    character, width = character_at(text, at)
    if classes[character] & PUNCTUATION:
        return at + width
    limit = MAX_WORD_LETTERS if capped else _ANY_LENGTH
    stop = _ascii_letters(text, at, min(end, at + limit))
    stop = _run_without(text, stop, end, classes, SPACE | PUNCTUATION, limit - (stop - at))
    return _run_of(text, stop, end, classes, _ATTACHED, _ANY_LENGTH) if stop - at >= limit else stop


@step
def _chunk(text: U8, at: int, end: int) -> int:
    at += 1
    while at < end and not (text[at] == _BLANK and text[at - 1] > _BLANK):
        at += 1
    return at


@step
def _gene_name(text: U8, at: int, end: int, classes: U8) -> int:
    stop = _ascii_letters(text, at, min(end, at + 8))
    digit = stop + 1 if text[stop] == _HYPHEN else stop
    if not (_A <= text[at] <= _Z and digit < end and _ZERO <= text[digit] <= _NINE):
        return at
    stop = digit + 1
    while stop < min(end, digit + 4) and text[stop] < 0x80 and classes[text[stop]] & (LETTER | NUMBER):
        stop += 1
    return at if _next_is(text, stop, end, classes, _IN_WORD | NUMBER) else stop


@step
def _decimal(text: U8, at: int, end: int, classes: U8) -> int:
    point = _bytes_between(text, at, min(end, at + 3), _ZERO, _NINE)
    if point == at or text[point] != _FULL_STOP:
        return at
    stop = _bytes_between(text, point + 1, min(end, point + 4), _ZERO, _NINE)
    return at if stop == point + 1 or _next_is(text, stop, end, classes, NUMBER) else stop


@step
def _citation(text: U8, at: int, end: int) -> int:
    second = stop = _abbreviation(text, at, end)
    if stop == at:
        return at
    for _ in range(5):
        is_series = stop + 1 < end and _ZERO <= text[stop] <= _NINE and text[stop + 1] == _d
        stop = stop + 2 if is_series else _abbreviation(text, stop, end)
    return stop if stop > second else at


@step
def _abbreviation(text: U8, at: int, end: int) -> int:
    stop = _bytes_between(text, at + 1, min(end, at + 4), _a, _z)
    return stop + 1 if _A <= text[at] <= _Z and stop < end and text[stop] == _FULL_STOP else at


@step
def _contraction(text: U8, at: int, end: int, case_bit: int) -> int:
    """Match `s|t|m|d|re|ve|ll` after the apostrophe. `case_bit` is 32 to ignore letter case, else 0."""
    first, second = text[at] | case_bit, text[at + 1] | case_bit
    if at < end and first in (_s, _t, _m, _d):
        return at + 1
    if at + 1 < end and ((first in (_r, _v) and second == _e) or first == second == _l):
        return at + 2
    return at


@step
def _whitespace(text: U8, at: int, end: int, classes: U8) -> int:
    """Match a run of whitespace, but leave its last character to a word that follows."""
    last = stop = at
    while _next_is(text, stop, end, classes, SPACE):
        last = stop
        stop += character_at(text, stop)[1]
    return last if at < last and stop < end else stop


@step
def _letters(text: U8, at: int, end: int, classes: U8, flags: int, limit: int) -> int:
    stop = _ascii_letters(text, at, min(end, at + limit))
    return stop if text[stop] < 0x80 else _run_of(text, stop, end, classes, flags, limit - (stop - at))


@step
def _ascii_letters(text: U8, at: int, end: int) -> int:
    """Match ASCII letters, eight at a time. A sum carries into a byte's top bit when it reaches a bound."""
    while at < end:
        chunk = load_eight_bytes(text, at)
        lower = chunk & np.uint64(0x7F * _EACH_BYTE) | np.uint64(0x20 * _EACH_BYTE)
        from_a = lower + np.uint64((0x80 - _a) * _EACH_BYTE)
        past_z = lower + np.uint64((0x7F - _z) * _EACH_BYTE)
        others = (~from_a | past_z | chunk) & np.uint64(0x8080808080808080)
        if others:
            return min(at + (trailing_zeros(others) >> 3), end)
        at += 8
    return end


@step
def _run_of(text: U8, at: int, end: int, classes: U8, flags: int, limit: int) -> int:
    while at < end and limit > 0:
        character, width = character_at(text, at)
        if not classes[character] & flags:
            break
        at += width
        limit -= 1
    return at


@step
def _run_without(text: U8, at: int, end: int, classes: U8, flags: int, limit: int) -> int:
    while at < end and limit > 0:
        character, width = character_at(text, at)
        if classes[character] & flags:
            break
        at += width
        limit -= 1
    return at


@step
def _bytes_between(text: U8, at: int, end: int, lowest: int, highest: int) -> int:
    while at < end and lowest <= text[at] <= highest:
        at += 1
    return at


@step
def _next_is(text: U8, at: int, end: int, classes: U8, flags: int) -> bool:
    return at < end and bool(classes[character_at(text, at)[0]] & flags)


@step
def _after_blank(text: U8, at: int, end: int) -> int:
    return at + int((text[at] == _BLANK) & (at + 1 < end))


@step
def _is_line_end(character: int) -> bool:
    return character in (_LINE_FEED, _RETURN)
