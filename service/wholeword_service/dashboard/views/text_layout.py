"""A text as the playground draws it: lines, runs of one direction, words that can be clicked, and chips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wholeword.formats.encoding.explain import MAX_EXPLAINED_CHARACTERS
from wholeword.formats.encoding.pieces import Piece
from wholeword_reports.views.chips import Chip, Direction, Token, chips_of, line_direction, runs_of

_LONGEST_WORD = 24
"""Text without spaces starts a new word at the first token past this many characters."""


@dataclass(frozen=True)
class Word:
    text: str
    """As it stands in the input, with the space before it."""
    chips: list[Chip]


@dataclass(frozen=True)
class Line:
    direction: Direction
    runs: list[tuple[Direction, list[Word]]]


def flow(text: str, pieces: Sequence[Piece]) -> list[Line]:
    tokens = (
        Token(piece.text, piece.id, piece.start, piece.end, "unknown" * (piece.kind == "unknown"))
        for piece in pieces
    )
    lines = []
    for chips in _lines(text, chips_of(tokens)):
        direction, words = line_direction(chips), _words(text, chips)
        runs = [(run.direction, _within(words, run.chips)) for run in runs_of(chips, direction)]
        lines.append(Line(direction, runs))
    return lines


def _span(chips: Sequence[Chip]) -> tuple[int, int]:
    return chips[0].tokens[0].start, chips[-1].tokens[-1].end


def _lines(text: str, chips: list[Chip]) -> Iterator[list[Chip]]:
    """A tokenizer may drop a line break, so the input says where they are."""
    line: list[Chip] = []
    for chip in chips:
        if line and "\n" in text[line[-1].tokens[0].start : chip.tokens[0].start]:
            yield line
            line = []
        line.append(chip)
    if line:
        yield line


def _words(text: str, chips: list[Chip]) -> dict[int, Word]:
    """By the identity of each chip."""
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
    return end - start < _LONGEST_WORD and not any(map(str.isspace, text[max(end - 1, 0) : following + 1]))


def _within(words: dict[int, Word], chips: list[Chip]) -> list[Word]:
    """A word whose chips read in two directions is drawn in parts, each of which stands for all of it."""
    parts: list[Word] = []
    last = None
    for chip in chips:
        if words[id(chip)] is not last:
            last = words[id(chip)]
            parts.append(Word(last.text, []))
        parts[-1].chips.append(chip)
    return parts
