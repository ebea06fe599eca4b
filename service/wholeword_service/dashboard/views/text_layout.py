"""Lay out a tokenized text for the playground as lines, runs of one direction, clickable words and chips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wholeword.formats.encoding.explain import MAX_EXPLAINED_CHARACTERS
from wholeword.formats.encoding.pieces import Piece
from wholeword_reports.views.chips import (
    Chip,
    Direction,
    Token,
    group_into_chips,
    line_direction,
    split_into_runs,
)

_MAX_WORD_LENGTH = 24
"""Text without spaces starts a new word at the first token past this many characters."""


@dataclass(frozen=True)
class Word:
    text: str
    """This is the word as it stands in the input, with the space before it."""
    chips: list[Chip]


@dataclass(frozen=True)
class Line:
    direction: Direction
    runs: list[tuple[Direction, list[Word]]]


def lay_out(text: str, pieces: Sequence[Piece]) -> list[Line]:
    tokens = (
        Token(piece.text, piece.id, piece.start, piece.end, "unknown" * (piece.kind == "unknown"))
        for piece in pieces
    )
    lines = []
    for chips in _lines(text, group_into_chips(tokens)):
        direction, words = line_direction(chips), _words(text, chips)
        runs = [(run.direction, _words_in_run(words, run.chips)) for run in split_into_runs(chips, direction)]
        lines.append(Line(direction, runs))
    return lines


def _span(chips: Sequence[Chip]) -> tuple[int, int]:
    return chips[0].tokens[0].start, chips[-1].tokens[-1].end


def _lines(text: str, chips: list[Chip]) -> Iterator[list[Chip]]:
    """Split the chips into lines. The breaks come from the input, since a tokenizer may drop them."""
    line: list[Chip] = []
    for chip in chips:
        if line and "\n" in text[line[-1].tokens[0].start : chip.tokens[0].start]:
            yield line
            line = []
        line.append(chip)
    if line:
        yield line


def _words(text: str, chips: list[Chip]) -> dict[int, Word]:
    """Group the chips into words, and map the `id()` of each chip to its word."""
    groups: list[list[Chip]] = []
    for chip in chips:
        if groups and _continues_word(text, groups[-1], chip):
            groups[-1].append(chip)
        else:
            groups.append([chip])
    words = {}
    for group in groups:
        start, end = _span(group)
        start -= text[start - 1 : start] == " " and not text[start:end].startswith(" ")
        word = Word(text[start:end][:MAX_EXPLAINED_CHARACTERS] or " ", group)
        words.update({id(chip): word for chip in group})
    return words


def _continues_word(text: str, word: list[Chip], chip: Chip) -> bool:
    (start, end), following = _span(word), chip.tokens[0].start
    if word[-1].text == " " and len(word) == 1 and not chip.text[:1].isspace():
        return True
    return end - start < _MAX_WORD_LENGTH and not any(map(str.isspace, text[max(end - 1, 0) : following + 1]))


def _words_in_run(words: dict[int, Word], chips: list[Chip]) -> list[Word]:
    """Return the parts of words that are in one run. A word that reads in two directions has several parts.

    Each part carries the text of the whole word.
    """
    parts: list[Word] = []
    last = None
    for chip in chips:
        if words[id(chip)] is not last:
            last = words[id(chip)]
            parts.append(Word(last.text, []))
        parts[-1].chips.append(chip)
    return parts
