"""What the exported tokenizer does to text before it splits it, done the same way for counting."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from tokenizers import normalizers

from wholeword.corpus.scanner import padded
from wholeword.corpus.shards import Shard
from wholeword.kernels import I64, U8
from wholeword.spec import Normalization

# No normaliser looks across an ASCII character, but marks can compose with the one before them.
_BEYOND_ASCII = re.compile(rb"[\x00-\x7f]?[\x80-\xff]+")


def prepare_text(
    shard: Shard, special_tokens: Sequence[str], normalization: Normalization, lowercase: bool
) -> tuple[U8, I64]:
    """The padded text, and its stretches between special tokens as rows of start, end and document."""
    text = padded(shard.text)
    stretches = np.stack([shard.offsets[:-1], shard.offsets[1:], np.arange(len(shard))], axis=1)
    if cuts := _find_special_tokens(shard, text, tuple(special_tokens)):
        cut_starts, cut_ends = np.array(cuts).T
        starts, ends = np.sort(np.r_[stretches[:, 0], cut_ends]), np.sort(np.r_[stretches[:, 1], cut_starts])
        stretches = np.stack([starts, ends, np.searchsorted(shard.offsets, starts, "right") - 1], axis=1)
        stretches = stretches[starts < ends]
    # Reading has folded the text to NFC already.
    if normalization != "nfkc" and not lowercase:
        return text, stretches
    parts = [
        normalize(shard.text[start:end], normalization, lowercase) for start, end, _ in stretches.tolist()
    ]
    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int64)
    return padded(b"".join(parts)), np.stack([offsets[:-1], offsets[1:], stretches[:, 2]], axis=1)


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


def _find_special_tokens(shard: Shard, text: U8, tokens: tuple[str, ...]) -> list[tuple[int, int]]:
    """Leftmost-longest, as `tokenizers` matches them. NumPy finds the few places worth a look."""
    if not tokens:
        return []
    any_token, openings = _token_finder(tokens)
    places = []
    for first, seconds in openings.items():
        candidates = np.flatnonzero(text[: len(shard.text)] == first)
        places.append(candidates[np.isin(text[candidates + 1], seconds)])
    starts = np.sort(np.concatenate(places))
    document_ends = shard.offsets[np.searchsorted(shard.offsets, starts, "right")]
    cuts: list[tuple[int, int]] = []
    for start, end in zip(starts.tolist(), document_ends.tolist(), strict=True):
        if (not cuts or start >= cuts[-1][1]) and (match := any_token.match(shard.text, start, end)):
            cuts.append(match.span())
    return cuts


@cache
def _token_finder(tokens: tuple[str, ...]) -> tuple[re.Pattern[bytes], dict[int, list[int]]]:
    """A pattern for any of the tokens, and for each first byte the second bytes that may follow."""
    longest_first = sorted((token.encode() for token in tokens), key=len, reverse=True)
    openings: dict[int, list[int]] = {}
    for first, second in sorted({(token[0], token[1]) for token in longest_first}):
        openings.setdefault(first, []).append(second)
    return re.compile(b"|".join(map(re.escape, longest_first))), openings
