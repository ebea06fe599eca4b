"""Removes special tokens and normalises text for counting, as the exported tokenizer does.

It also leaves out the labels of de-identification masks, and ends a segment wherever text was cut out.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from tokenizers import normalizers

from wholeword.corpus.case_rules import CASE_RULES
from wholeword.corpus.counting.ascii_words import WINDOW
from wholeword.corpus.cutting import BARRIER, cut_out
from wholeword.corpus.masks import MASK, MASK_START
from wholeword.corpus.shards import Shard
from wholeword.native.kernels import I64, U8, Mask, bytes_within, kernel, trailing_zeros
from wholeword.spec import CaseRule, Normalization

# No normaliser looks across an ASCII character, but marks can compose with the one before them.
_BEYOND_ASCII = re.compile(rb"[\x00-\x7f]?[\x80-\xff]+")
_INITIAL_CANDIDATES = 4096


def prepare_text(
    shard: Shard,
    special_tokens: Sequence[str],
    normalization: Normalization,
    lowercase: bool,
    leading_space: bool = False,
    case_rules: tuple[CaseRule, ...] = (),
) -> tuple[bytes, I64]:
    """Return the text, and its segments between special tokens as rows of start, end and document."""
    shard = _without_mask_labels(shard, tuple(special_tokens))
    segments = np.stack([shard.offsets[:-1], shard.offsets[1:], np.arange(len(shard))], axis=1)
    if spans := _find_special_tokens(shard, (*special_tokens, *[BARRIER] * shard.has_barriers)):
        token_starts, token_ends = np.array(spans).T
        starts, ends = (
            np.sort(np.r_[segments[:, 0], token_ends]),
            np.sort(np.r_[segments[:, 1], token_starts]),
        )
        segments = np.stack([starts, ends, np.searchsorted(shard.offsets, starts, "right") - 1], axis=1)
        segments = segments[starts < ends]
    # Reading has normalised the text to NFC already.
    is_normalized = normalization != "nfkc" and not lowercase
    if is_normalized and not leading_space:
        return shard.text, segments
    parts = [shard.text[start:end] for start, end, _ in segments.tolist()]
    if not is_normalized:
        parts = [normalize(part, normalization, lowercase, case_rules) for part in parts]
    if leading_space:
        barrier, starts = BARRIER.encode(), segments[:, 0].tolist()
        spaces = (b"" if shard.text.endswith(barrier, 0, start) else b" " for start in starts)
        parts = [space + part for space, part in zip(spaces, parts, strict=True)]
    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int64)
    return b"".join(parts), np.stack([offsets[:-1], offsets[1:], segments[:, 2]], axis=1)


def normalize(
    text: bytes, normalization: Normalization, lowercase: bool, case_rules: tuple[CaseRule, ...] = ()
) -> bytes:
    if not text.isascii():
        text = _BEYOND_ASCII.sub(
            lambda run: _normalize_run(run[0], normalization, lowercase, case_rules), text
        )
    if "dotless I" in case_rules:
        text = text.replace(b"I", "ı".encode())
    return text.lower() if lowercase else text


@lru_cache(maxsize=4096)
def _normalize_run(
    run: bytes, normalization: Normalization, lowercase: bool, case_rules: tuple[CaseRule, ...]
) -> bytes:
    text = run.decode()
    if normalization != "none":
        text = (normalizers.NFKC() if normalization == "nfkc" else normalizers.NFC()).normalize_str(text)
    for rule in case_rules:
        text = CASE_RULES[rule].apply(text)
    return (normalizers.Lowercase().normalize_str(text) if lowercase else text).encode()


def _without_mask_labels(shard: Shard, special_tokens: tuple[str, ...]) -> Shard:
    masks = _find_special_tokens(shard, (MASK_START,), MASK)
    labels = [
        (start + len(MASK_START), end - len(MASK_START))
        for start, end in masks
        if shard.text[start:end].decode() not in special_tokens
    ]
    return cut_out(shard, np.array(labels, np.int64))


def _find_special_tokens(
    shard: Shard, tokens: tuple[str, ...], pattern: re.Pattern[bytes] | None = None
) -> list[tuple[int, int]]:
    """Match special tokens leftmost-longest, as `tokenizers` does. A kernel finds the candidate positions.

    If a `pattern` is given, the tokens only say how its matches start.
    """
    if not tokens:
        return []
    any_token, is_prefix, lowest, highest = _token_finder(tokens)
    any_token = pattern or any_token
    text, starts = np.frombuffer(shard.text, np.uint8), np.empty(_INITIAL_CANDIDATES, np.int64)
    while (found := _find_prefixes(text, is_prefix, lowest, highest, starts)) > len(starts):
        starts = np.empty(found, np.int64)
    starts = starts[:found]
    document_ends = shard.offsets[np.searchsorted(shard.offsets, starts, "right")]
    spans: list[tuple[int, int]] = []
    for start, end in zip(starts.tolist(), document_ends.tolist(), strict=True):
        if (not spans or start >= spans[-1][1]) and (match := any_token.match(shard.text, start, end)):
            spans.append(match.span())
    return spans


@lru_cache(maxsize=16)
def _token_finder(tokens: tuple[str, ...]) -> tuple[re.Pattern[bytes], Mask, int, int]:
    """Return a pattern for the tokens, a table of their first two bytes, and their first byte's range."""
    longest_first = sorted((token.encode() for token in tokens), key=len, reverse=True)
    is_prefix = np.zeros((256, 256), np.bool_)
    for token in longest_first:
        is_prefix[token[0], token[1]] = True
    any_token = re.compile(b"|".join(map(re.escape, longest_first)))
    return any_token, is_prefix, min(longest_first)[0], max(longest_first)[0]


@kernel
def _find_prefixes(text: U8, is_prefix: Mask, lowest: int, highest: int, starts: I64) -> int:
    """List where a token's first two bytes occur. Return the full count, even if `starts` is too small."""
    found, end = 0, len(text) - 1
    for window in range(0, end, WINDOW):
        is_whole = window + WINDOW <= end
        firsts = bytes_within(text, window, lowest, highest) if is_whole else ~(-1 << end - window)
        while firsts:
            at = window + trailing_zeros(firsts)
            firsts &= firsts - 1
            if is_prefix[text[at], text[at + 1]]:
                starts[min(found, len(starts) - 1)] = at
                found += 1
    return found
