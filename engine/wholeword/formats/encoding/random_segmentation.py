"""This module segments a word by BPE dropout (Provilkov et al., 2020) or Unigram sampling (Kudo, 2018)."""

import heapq
from collections import deque
from collections.abc import Iterable
from math import exp, log
from random import Random
from typing import NamedTuple
from weakref import WeakKeyDictionary

from wholeword.formats.encoding.pieces import BYTE_ENTRY
from wholeword.formats.parsed import ParsedTokenizer

_UNKNOWN = -1
_UNKNOWN_PENALTY = 10.0
"""An unknown character scores this far below the lowest entry, as in SentencePiece and `tokenizers`."""
_MAX_RETRIED_MERGES = 32
"""Skipped merges are tried again after each merge. Retrying all would take quadratic time at high dropout."""


class Token(NamedTuple):
    id: int
    start: int
    end: int
    """`start` and `end` count the word's characters."""


class _Pieces(NamedTuple):
    scored: dict[str, tuple[int, float] | None]
    """This maps a piece to its id and score, and a text that is only a prefix of pieces to None."""
    lowest: float


_pieces: WeakKeyDictionary[ParsedTokenizer, _Pieces] = WeakKeyDictionary()


def segment_with_dropout(parsed: ParsedTokenizer, word: str, dropout: float, rng: Random) -> list[Token]:
    """Skip each merge with the chance `dropout`. Looking up a whole word counts as one merge."""
    if parsed.ignore_merges and word in parsed.vocab and rng.random() >= dropout:
        return [Token(parsed.vocab[word], 0, len(word))]
    symbols = [(parsed.prefix if at else "") + character for at, character in enumerate(word)]
    symbols[-1] += parsed.suffix
    ends = _merge(parsed, symbols, dropout, rng)
    tokens = (Token(parsed.vocab.get(it, _UNKNOWN), at, ends[at]) for at, it in enumerate(symbols) if it)
    return _replace_unknowns(parsed, word, tokens, bool(parsed.model.get("fuse_unk")))


def _merge(parsed: ParsedTokenizer, symbols: list[str], dropout: float, rng: Random) -> list[int]:
    """Merge in place: the left symbol grows and the right one is emptied. Return where each symbol ends."""
    ranks, length = parsed.merge_ranks, len(symbols)
    before, ends = list(range(-1, length)), list(range(1, length + 1))
    waiting: list[tuple[int, int]] = []
    skipped: deque[tuple[int, int]] = deque(maxlen=_MAX_RETRIED_MERGES)

    def rank_at(at: int) -> int | None:
        return ranks.get((symbols[at], symbols[ends[at]])) if at >= 0 and ends[at] < length else None

    def offer(positions: Iterable[int]) -> None:
        for at in positions:
            if (rank := rank_at(at)) is not None:
                heapq.heappush(waiting, (rank, at))

    offer(range(length))
    while waiting:
        rank, at = heapq.heappop(waiting)
        if rank != rank_at(at):
            continue
        if rng.random() < dropout:
            skipped.append((rank, at))
            continue
        right = ends[at]
        symbols[at], symbols[right] = parsed.joined(symbols[at], symbols[right]), ""
        ends[at], before[ends[right]] = ends[right], at
        offer({before[at], at, *(position for _, position in skipped)})
        skipped.clear()
    return ends


def sample_segmentation(parsed: ParsedTokenizer, word: str, alpha: float, rng: Random) -> list[Token]:
    """Sum the weights of all segmentations of each suffix, then draw piece by piece from the word's start."""
    pieces = _pieces.get(parsed) or _pieces.setdefault(parsed, _scored_pieces(parsed))
    totals = [0.0] * (len(word) + 1)
    choices: list[list[tuple[Token, float]]] = [[] for _ in word]
    for start in reversed(range(len(word))):
        logs = [(it, alpha * score + totals[it.end]) for it, score in _pieces_at(pieces, word, start)]
        highest = max(value for _, value in logs)
        choices[start] = [(token, exp(value - highest)) for token, value in logs]
        totals[start] = highest + log(sum(weight for _, weight in choices[start]))
    path: list[Token] = []
    while (start := path[-1].end if path else 0) < len(word):
        tokens, weights = zip(*choices[start], strict=True)
        path += rng.choices(tokens, weights)
    return _replace_unknowns(parsed, word, path, fuse=True)


def _scored_pieces(parsed: ParsedTokenizer) -> _Pieces:
    real = {
        entry: (index, score)
        for index, (entry, score) in enumerate(parsed.model["vocab"])
        if index not in parsed.added and not (parsed.byte_fallback and BYTE_ENTRY.fullmatch(entry))
    }
    starts = dict.fromkeys(entry[:end] for entry in real for end in range(1, len(entry)))
    return _Pieces({**starts, **real}, min((score for _, score in real.values()), default=0.0))


def _pieces_at(pieces: _Pieces, word: str, start: int) -> Iterable[tuple[Token, float]]:
    if not pieces.scored.get(word[start]):
        yield Token(_UNKNOWN, start, start + 1), pieces.lowest - _UNKNOWN_PENALTY
    for end in range(start + 1, len(word) + 1):
        if word[start:end] not in pieces.scored:
            break
        if found := pieces.scored[word[start:end]]:
            yield Token(found[0], start, end), found[1]


def _replace_unknowns(parsed: ParsedTokenizer, word: str, tokens: Iterable[Token], fuse: bool) -> list[Token]:
    """Replace a character that has no entry by its bytes, or else by the unknown token, or else drop it."""
    spelled: list[Token] = []
    for token in tokens:
        if token.id != _UNKNOWN:
            spelled.append(token)
            continue
        as_bytes = [f"<0x{byte:02X}>" for byte in word[token.start].encode()]
        if parsed.byte_fallback and all(entry in parsed.vocab for entry in as_bytes):
            spelled += [token._replace(id=parsed.vocab[entry]) for entry in as_bytes]
        elif fuse and spelled and spelled[-1].id == parsed.unknown_id:
            spelled[-1] = spelled[-1]._replace(end=token.end)
        elif parsed.unknown_id is not None:
            spelled.append(token._replace(id=parsed.unknown_id))
    return spelled
