"""The steps by which a tokenizer cuts a word, for people to follow."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from pydantic import BaseModel, Field

from wholeword.errors import LimitError
from wholeword.formats.encoding.pieces import Piece, check_text, encode, entry_bytes, show_bytes
from wholeword.formats.encoding.words import WORD_ID, word_splitter
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.formats.untrusted.validation import guarded

MAX_EXPLAINED_CHARACTERS = 200
_MAX_SYMBOLS = 5 * MAX_EXPLAINED_CHARACTERS

StepKind = Literal["start", "merge", "match", "path", "whole", "unknown", "added"]


class Step(BaseModel):
    word: int = Field(description="Which word, from 0: the split may cut the input into several.")
    kind: StepKind
    pieces: list[str] = Field(description="The word after this step. Its last step has the final pieces.")
    position: int | None = Field(default=None, description="Which of `pieces` this step made.")
    rank: int | None = Field(default=None, description="For a merge, its place in the list, from 0.")
    score: float | None = Field(default=None, description="For Unigram, the piece's log probability.")
    note: str = Field(description="The step in a sentence.")


class Explanation(BaseModel):
    steps: list[Step]
    pieces: list[Piece] = Field(description="What `encode` gives.")


def explain(tokenizer: LoadedTokenizer, word: str) -> Explanation:
    """Include the leading space to see a word as it is cut inside a sentence."""
    if len(word) > MAX_EXPLAINED_CHARACTERS:
        raise _too_long(len(word), MAX_EXPLAINED_CHARACTERS)
    check_text(word)
    return Explanation(steps=guarded(_steps, tokenizer, word), pieces=encode(tokenizer, word).pieces)


def _too_long(length: int, limit: int) -> LimitError:
    return LimitError(
        f"The word has {length:,} characters, and at most {limit:,} can be explained.",
        "Send one word or term; `encode` takes longer text.",
    )


def _steps(tokenizer: LoadedTokenizer, text: str) -> list[Step]:
    layout = tokenizer.layout
    cut = {"BPE": _merges, "WordPiece": _matches, "Unigram": _best_path}.get(layout.kind, _lookup)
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
            for step in cut(tokenizer, word):
                step.word = index
                step.pieces = [show_bytes(entry_bytes(layout, entry)) for entry in step.pieces]
                steps.append(step)
    return steps


def _step(kind: StepKind, entries: list[str], note: str, position: int | None = None) -> Step:
    return Step(word=0, kind=kind, pieces=list(entries), position=position, note=note)


def _merges(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    layout = tokenizer.layout
    ranks = layout.merge_ranks
    symbols = _first_symbols(layout, word)
    yield _step("start", symbols, f"Start from single {'bytes' if layout.byte_level else 'characters'}.")
    if layout.ignore_merges and word in layout.vocab and symbols != [word]:
        yield _step("whole", [word], "The whole word is an entry, so no merges are tried.", 0)
        return
    while found := [(ranks[pair], at) for at, pair in enumerate(pairwise(symbols)) if pair in ranks]:
        rank, at = min(found)
        symbols[at : at + 2] = [layout.joined(symbols[at], symbols[at + 1])]
        step = _step("merge", symbols, f"Of the pairs present, this has the lowest rank, {rank:,}.", at)
        step.rank = rank
        yield step


def _first_symbols(layout: ParsedTokenizer, word: str) -> list[str]:
    unknown = layout.model.get("unk_token")
    symbols: list[str] = []
    for at, character in enumerate(word):
        symbol = (layout.prefix if at else "") + character + (layout.suffix if at == len(word) - 1 else "")
        as_bytes = [f"<0x{byte:02X}>" for byte in symbol.encode()]
        if symbol in layout.vocab:
            symbols.append(symbol)
        elif layout.byte_fallback and all(byte in layout.vocab for byte in as_bytes):
            symbols += as_bytes
        elif unknown and not (layout.model.get("fuse_unk") and symbols[-1:] == [unknown]):
            symbols.append(unknown)
    return symbols


def _matches(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    layout = tokenizer.layout
    unknown, longest = [layout.model["unk_token"]], layout.model["max_input_chars_per_word"]
    yield _step("start", [word], "Start from the whole word.")
    if len(word) > longest:
        yield _step("unknown", unknown, f"A word of more than {longest} characters is unknown.", 0)
        return
    matched: list[str] = []
    while word:
        prefix = layout.prefix if matched else ""
        end = next((end for end in range(len(word), 0, -1) if prefix + word[:end] in layout.vocab), 0)
        if not end:
            yield _step("unknown", unknown, "No entry matches next, so the whole word is unknown.", 0)
            return
        matched.append(prefix + word[:end])
        word = word[end:]
        rest = [layout.prefix + word] if word else []
        yield _step("match", matched + rest, "The longest entry that matches here.", len(matched) - 1)


def _best_path(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    """The path is the library's own, so that ties between equally likely cuts fall the same way."""
    layout = tokenizer.layout
    yield _step("start", [word], "Of all ways to cut the word, take the one whose scores sum highest.")
    taken: list[str] = []
    rest, total = word.encode(), 0.0
    for token in tokenizer.tokenizer.model.tokenize(word):
        entry, score = layout.model["vocab"][token.id]
        is_byte = layout.byte_fallback and not rest.startswith(token.value.encode())
        rest = rest[1 if is_byte else len(token.value.encode()) :]
        taken.append(entry)
        entries = [*taken, show_bytes(rest)] if rest else taken
        if is_byte or token.id == layout.unknown_id:
            outcome = "is spelled in bytes" if is_byte else "is unknown"
            yield _step("unknown", entries, f"No entry covers this, so it {outcome}.", len(taken) - 1)
            continue
        total += score
        step = _step(
            "path", entries, f"It scores {score:.2f}; the sum so far is {total:.2f}.", len(taken) - 1
        )
        step.score = score
        yield step


def _lookup(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    if word in tokenizer.layout.vocab:
        yield _step("whole", [word], "The whole word is an entry.", 0)
    else:
        yield _step("unknown", [tokenizer.layout.model["unk_token"]], "The word is not an entry.", 0)
