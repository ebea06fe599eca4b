"""What the exported tokenizer does to text before it splits it, done the same way for counting."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from tokenizers import normalizers

from wholeword.corpus.counting.ascii_words import WINDOW
from wholeword.corpus.shards import Shard
from wholeword.native.kernels import I64, U8, Mask, bytes_within, kernel, trailing_zeros
from wholeword.spec import Normalization

# No normaliser looks across an ASCII character, but marks can compose with the one before them.
_BEYOND_ASCII = re.compile(rb"[\x00-\x7f]?[\x80-\xff]+")
_USUAL_OPENINGS = 4096


def prepare_text(
    shard: Shard,
    special_tokens: Sequence[str],
    normalization: Normalization,
    lowercase: bool,
    leading_space: bool = False,
) -> tuple[bytes, I64]:
    """The text, and its stretches between special tokens as rows of start, end and document."""
    stretches = np.stack([shard.offsets[:-1], shard.offsets[1:], np.arange(len(shard))], axis=1)
    if cuts := _find_special_tokens(shard, tuple(special_tokens)):
        cut_starts, cut_ends = np.array(cuts).T
        starts, ends = np.sort(np.r_[stretches[:, 0], cut_ends]), np.sort(np.r_[stretches[:, 1], cut_starts])
        stretches = np.stack([starts, ends, np.searchsorted(shard.offsets, starts, "right") - 1], axis=1)
        stretches = stretches[starts < ends]
    # Reading has folded the text to NFC already.
    is_normalized = normalization != "nfkc" and not lowercase
    if is_normalized and not leading_space:
        return shard.text, stretches
    parts = [shard.text[start:end] for start, end, _ in stretches.tolist()]
    if not is_normalized:
        parts = [normalize(part, normalization, lowercase) for part in parts]
    if leading_space:
        parts = [b" " + part for part in parts]
    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int64)
    return b"".join(parts), np.stack([offsets[:-1], offsets[1:], stretches[:, 2]], axis=1)


def normalize(text: bytes, normalization: Normalization, lowercase: bool) -> bytes:
    if not text.isascii():
        text = _BEYOND_ASCII.sub(lambda run: _normalize_run(run[0], normalization, lowercase), text)
    return text.lower() if lowercase else text


@lru_cache(maxsize=4096)
def _normalize_run(run: bytes, normalization: Normalization, lowercase: bool) -> bytes:
    text = run.decode()
    if normalization != "none":
        text = (normalizers.NFKC() if normalization == "nfkc" else normalizers.NFC()).normalize_str(text)
    return (normalizers.Lowercase().normalize_str(text) if lowercase else text).encode()


def _find_special_tokens(shard: Shard, tokens: tuple[str, ...]) -> list[tuple[int, int]]:
    """Leftmost-longest, as `tokenizers` matches them. A kernel finds the few places worth a look."""
    if not tokens:
        return []
    any_token, is_opening, lowest, highest = _token_finder(tokens)
    text, starts = np.frombuffer(shard.text, np.uint8), np.empty(_USUAL_OPENINGS, np.int64)
    while (found := _find_openings(text, is_opening, lowest, highest, starts)) > len(starts):
        starts = np.empty(found, np.int64)
    starts = starts[:found]
    document_ends = shard.offsets[np.searchsorted(shard.offsets, starts, "right")]
    cuts: list[tuple[int, int]] = []
    for start, end in zip(starts.tolist(), document_ends.tolist(), strict=True):
        if (not cuts or start >= cuts[-1][1]) and (match := any_token.match(shard.text, start, end)):
            cuts.append(match.span())
    return cuts


@lru_cache(maxsize=16)
def _token_finder(tokens: tuple[str, ...]) -> tuple[re.Pattern[bytes], Mask, int, int]:
    """A pattern for any of the tokens, a table of their first two bytes, and the range of their first."""
    longest_first = sorted((token.encode() for token in tokens), key=len, reverse=True)
    is_opening = np.zeros((256, 256), np.bool_)
    for token in longest_first:
        is_opening[token[0], token[1]] = True
    any_token = re.compile(b"|".join(map(re.escape, longest_first)))
    return any_token, is_opening, min(longest_first)[0], max(longest_first)[0]


@kernel
def _find_openings(text: U8, is_opening: Mask, lowest: int, highest: int, starts: I64) -> int:
    """Returns how many there are, also if `starts` cannot hold them all."""
    found, end = 0, len(text) - 1
    for window in range(0, end, WINDOW):
        is_whole = window + WINDOW <= end
        firsts = bytes_within(text, window, lowest, highest) if is_whole else ~(-1 << end - window)
        while firsts:
            at = window + trailing_zeros(firsts)
            firsts &= firsts - 1
            if is_opening[text[at], text[at + 1]]:
                starts[min(found, len(starts) - 1)] = at
                found += 1
    return found
