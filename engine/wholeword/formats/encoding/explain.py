"""This module lists the steps by which a tokenizer segments a word, for people to follow."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel, Field

from wholeword.errors import LimitError
from wholeword.formats.encoding.pieces import Piece, check_text, encode, entry_bytes, show_bytes
from wholeword.formats.encoding.words import WORD_ID, word_splitter
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.formats.untrusted.safe_calls import call_safely

MAX_EXPLAINED_CHARACTERS = 200
_MAX_SYMBOLS = 5 * MAX_EXPLAINED_CHARACTERS

StepKind = Literal["start", "merge", "match", "path", "whole", "unknown", "added"]


class Step(BaseModel):
    word: int = Field(description="The input may be split into several words. This numbers them from 0.")
    kind: StepKind
    pieces: list[str] = Field(description="These are the word's pieces after this step. The last are final.")
    position: int | None = Field(default=None, description="This step made the piece at this index.")
    rank: int | None = Field(default=None, description="This is a merge's rank, counted from 0.")
    score: float | None = Field(default=None, description="This is a Unigram piece's log probability.")
    note: str = Field(description="This describes the step in a sentence.")


class Explanation(BaseModel):
    steps: list[Step]
    pieces: list[Piece] = Field(description="These are the pieces that `encode` gives.")


def explain(tokenizer: LoadedTokenizer, word: str) -> Explanation:
    """Explain a word's segmentation. Include the leading space to see the word as it stands in a sentence."""
    if len(word) > MAX_EXPLAINED_CHARACTERS:
        raise _too_long(len(word), MAX_EXPLAINED_CHARACTERS)
    check_text(word)
    return Explanation(steps=call_safely(_steps, tokenizer, word), pieces=encode(tokenizer, word).pieces)


def _too_long(length: int, limit: int) -> LimitError:
    return LimitError(
        f"The word has {length:,} characters, and at most {limit:,} can be explained.",
        "Send one word or term; `encode` takes longer text.",
    )


def _steps(tokenizer: LoadedTokenizer, text: str) -> list[Step]:
    parsed = tokenizer.layout
    by_kind = {"BPE": _merge_steps, "WordPiece": _longest_match_steps, "Unigram": _viterbi_steps}
    steps = []
    with library_faults("The tokenizer cannot encode this word"):
        words = word_splitter(tokenizer).encode(text)
        if (symbols := sum(map(len, words.tokens))) > _MAX_SYMBOLS:
            raise _too_long(symbols, _MAX_SYMBOLS)
        for index, (word, word_id) in enumerate(zip(words.tokens, words.ids, strict=True)):
            if word_id != WORD_ID:
                note = "An added token: it is found before the text is split, and is never cut."
                steps.append(Step(word=index, kind="added", pieces=[word], position=0, note=note))
                continue
            for step in by_kind.get(parsed.kind, _lookup_steps)(tokenizer, word):
                step.word = index
                step.pieces = [show_bytes(entry_bytes(parsed, entry)) for entry in step.pieces]
                steps.append(step)
    return steps


def _step(kind: StepKind, entries: list[str], note: str, position: int | None = None, **fields: Any) -> Step:
    return Step(word=0, kind=kind, pieces=list(entries), position=position, note=note, **fields)


def _merge_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    parsed = tokenizer.layout
    ranks = parsed.merge_ranks
    symbols = _first_symbols(parsed, word)
    yield _step("start", symbols, f"Start from single {'bytes' if parsed.byte_level else 'characters'}.")
    if parsed.ignore_merges and word in parsed.vocab and symbols != [word]:
        yield _step("whole", [word], "The whole word is an entry, so no merges are tried.", 0)
        return
    while found := [(ranks[pair], at) for at, pair in enumerate(pairwise(symbols)) if pair in ranks]:
        rank, at = min(found)
        symbols[at : at + 2] = [parsed.joined(symbols[at], symbols[at + 1])]
        note = f"Of the pairs present, this has the lowest rank, {rank:,}."
        yield _step("merge", symbols, note, at, rank=rank)


def _first_symbols(parsed: ParsedTokenizer, word: str) -> list[str]:
    unknown = parsed.model.get("unk_token")
    symbols: list[str] = []
    for at, character in enumerate(word):
        symbol = (parsed.prefix if at else "") + character + (parsed.suffix if at == len(word) - 1 else "")
        as_bytes = [f"<0x{byte:02X}>" for byte in symbol.encode()]
        if symbol in parsed.vocab:
            symbols.append(symbol)
        elif parsed.byte_fallback and all(byte in parsed.vocab for byte in as_bytes):
            symbols += as_bytes
        elif unknown and not (parsed.model.get("fuse_unk") and symbols[-1:] == [unknown]):
            symbols.append(unknown)
    return symbols


def _longest_match_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    parsed = tokenizer.layout
    unknown, longest = [parsed.model["unk_token"]], parsed.model["max_input_chars_per_word"]
    yield _step("start", [word], "Start from the whole word.")
    if len(word) > longest:
        yield _step("unknown", unknown, f"A word of more than {longest} characters is unknown.", 0)
        return
    matched: list[str] = []
    while word:
        prefix = parsed.prefix if matched else ""
        end = next((end for end in range(len(word), 0, -1) if prefix + word[:end] in parsed.vocab), 0)
        if not end:
            yield _step("unknown", unknown, "No entry matches next, so the whole word is unknown.", 0)
            return
        matched.append(prefix + word[:end])
        word = word[end:]
        rest = [parsed.prefix + word] if word else []
        yield _step("match", matched + rest, "The longest entry that matches here.", len(matched) - 1)


def _viterbi_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    """Show the library's own Viterbi path, so that ties between segmentations are broken in the same way."""
    parsed = tokenizer.layout
    yield _step("start", [word], "Of all ways to cut the word, take the one whose scores sum highest.")
    taken: list[str] = []
    rest, total = word.encode(), 0.0
    for token in tokenizer.tokenizer.model.tokenize(word):
        entry, score = parsed.model["vocab"][token.id]
        is_byte = parsed.byte_fallback and not rest.startswith(token.value.encode())
        rest = rest[1 if is_byte else len(token.value.encode()) :]
        taken.append(entry)
        entries = [*taken, show_bytes(rest)] if rest else taken
        if is_byte or token.id == parsed.unknown_id:
            outcome = "is spelled in bytes" if is_byte else "is unknown"
            yield _step("unknown", entries, f"No entry covers this, so it {outcome}.", len(taken) - 1)
            continue
        total += score
        note = f"It scores {score:.2f}; the sum so far is {total:.2f}."
        yield _step("path", entries, note, len(taken) - 1, score=score)


def _lookup_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    if word in tokenizer.layout.vocab:
        yield _step("whole", [word], "The whole word is an entry.", 0)
    else:
        yield _step("unknown", [tokenizer.layout.model["unk_token"]], "The word is not an entry.", 0)
