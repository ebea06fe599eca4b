"""Draw tokens as chips, which are small boxes in which spaces are visible.

Tokens that split a character or a syllable share one chip, so that the text stays readable.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from markupsafe import Markup, escape

Direction = Literal["ltr", "rtl"]

_BYTE = re.compile(r"<0x([89A-F][0-9A-F])>")
_MARKED = re.compile(r"(##(?=[^#]))?(.*?)(</w>)?", re.DOTALL)
_UNKNOWN_ENTRIES = ("[UNK]", "<unk>")
_VIRAMA = 9
_MAX_TOKENS_PER_CHIP = 24
_JOINERS = "\u200c\u200d"
_SIGNS = {"\n": "↵", "\t": "→", "\r": "␍"}
_SPACE = '<span class="space"> </span>'


@dataclass
class Token:
    text: str
    """This is the text as the engine shows it, with `<0xE2>` for a byte of a partial character."""
    id: int | None = None
    start: int = 0
    end: int = 0
    css_class: str = ""
    """The stylesheet knows `unknown`, and `made` for a token that was just merged."""
    prefix: str = field(init=False)
    body: str = field(init=False)
    suffix: str = field(init=False)

    def __post_init__(self) -> None:
        marked = _MARKED.fullmatch(self.text)
        assert marked is not None
        self.prefix, self.body, self.suffix = marked.groups("")

    @property
    def raw(self) -> bytes:
        parts = _BYTE.split(self.body)
        return b"".join(
            bytes.fromhex(part) if index % 2 else part.encode() for index, part in enumerate(parts)
        )


@dataclass
class Chip:
    tokens: list[Token]
    joins_before: bool = False
    joins_after: bool = False

    @property
    def text(self) -> str:
        """Return the text that the chip's tokens spell together."""
        if len(self.tokens) == 1:
            return self.tokens[0].body
        return b"".join(token.raw for token in self.tokens).decode(errors="replace")


@dataclass
class Run:
    """A run holds chips that read in one direction.

    Runs are needed because a browser orders boxes by their container's direction, whatever text they hold.
    """

    direction: Direction
    chips: list[Chip]


def group_into_chips(tokens: Iterable[Token]) -> list[Chip]:
    """Group the tokens that split one character or syllable, and mark the Arabic letters that join."""
    chips: list[Chip] = []
    for token in tokens:
        if chips and _continues(chips[-1], token):
            chips[-1].tokens.append(token)
        else:
            chips.append(Chip([token]))
    # A character may be a combining mark, which is known only now that its bytes are together.
    joined: list[Chip] = []
    for chip in chips:
        if joined and _same_syllable(joined[-1], chip):
            joined[-1].tokens += chip.tokens
            continue
        if joined and _letters_join(joined[-1], chip):
            joined[-1].joins_after = chip.joins_before = True
        joined.append(chip)
    return joined


def _continues(chip: Chip, token: Token) -> bool:
    """Return whether the token's first byte continues a character that the chip leaves incomplete."""
    return token.body.startswith("<0x") and 0x80 <= token.raw[0] < 0xC0 and chip.tokens[-1].body.endswith(">")


def _same_syllable(left: Chip, right: Chip) -> bool:
    last, first = _boundary_characters(left, right)
    if first.isascii() or last.isspace() or len(left.tokens) >= _MAX_TOKENS_PER_CHIP:
        return False
    is_conjunct = unicodedata.combining(last) == _VIRAMA and first.isalpha()
    return is_conjunct or unicodedata.category(first).startswith("M")


def _letters_join(left: Chip, right: Chip) -> bool:
    last, first = _boundary_characters(left, right)
    return _has_form(last, "INITIAL") and _has_form(first, "FINAL")


def _boundary_characters(left: Chip, right: Chip) -> tuple[str, str]:
    before, after = left.tokens[-1], right.tokens[0]
    is_apart = before.suffix or after.start > before.end
    return (" " if is_apart else left.text[-1:] or " "), right.text[:1] or " "


@cache
def _has_form(letter: str, form: str) -> bool:
    """Return whether an Arabic letter has a special shape for joining its neighbour on that side."""
    try:
        return bool(unicodedata.lookup(f"{unicodedata.name(letter)} {form} FORM"))
    except (KeyError, ValueError):
        return False


def direction_of(text: str, digits_count: bool = False) -> Direction | None:
    for character in text:
        kind = unicodedata.bidirectional(character)
        if kind in ("R", "AL"):
            return "rtl"
        if kind == "L" or (digits_count and kind in ("EN", "AN")):
            return "ltr"
    return None


def chip_direction(chip: Chip, digits_count: bool = False) -> Direction | None:
    return direction_of(_BYTE.sub("", chip.text), digits_count)


def line_direction(chips: Sequence[Chip]) -> Direction:
    return next(filter(None, map(chip_direction, chips)), "ltr")


def split_into_runs(chips: Sequence[Chip], line: Direction) -> list[Run]:
    """Split a line into runs of one direction.

    As in Unicode's algorithm, punctuation takes the direction of its neighbours if they agree, and otherwise
    that of the line.
    """
    runs, undecided = [Run(line, [])], []
    for chip in chips:
        direction = chip_direction(chip, digits_count=True)
        if direction is None:
            undecided.append(chip)
            continue
        if direction != runs[-1].direction:
            runs += [Run(line, undecided), Run(direction, [])]
            undecided = []
        runs[-1].chips += [*undecided, chip]
        undecided = []
    return [run for run in (*runs, Run(line, undecided)) if run.chips]


def draw_pieces(pieces: Sequence[str], kind: str = "", highlighted: int | None = None) -> Markup:
    """Draw the tokens of one word or term. `highlighted` is the index of a token that was just merged."""
    direction: Direction = "ltr"
    text = "".join(pieces)
    # ASCII needs no joining or change of direction, and a report has thousands of such terms.
    if highlighted is None and text.isascii() and "<0x" not in text:
        drawn = "".join(map(_draw_ascii_token, pieces))
    else:
        chips = group_into_chips(_token_of(piece, index == highlighted) for index, piece in enumerate(pieces))
        direction = line_direction(chips)
        drawn = "".join(_draw_run(run, direction) for run in split_into_runs(chips, direction))
    return Markup(f'<span class="pieces{kind and " " + kind}" dir="{direction}">{drawn}</span>')


def _token_of(piece: str, is_highlighted: bool = False) -> Token:
    return Token(piece, css_class="unknown" if piece in _UNKNOWN_ENTRIES else "made" * is_highlighted)


def _draw_ascii_token(piece: str) -> str:
    if piece.isalnum():
        return f'<span class="token">{piece}</span>'
    if piece[:1] == " " and piece[1:].isalnum():
        return f'<span class="token">{_SPACE}{piece[1:]}</span>'
    return _draw_token(_token_of(piece), "")


def draw_segmentation(pieces: Sequence[str]) -> Markup:
    """Draw a term's tokens as `draw_pieces` does, and emphasise a term that is a single token."""
    return draw_pieces(pieces, "whole" * (len(pieces) == 1 and pieces[0] not in _UNKNOWN_ENTRIES))


def draw_merge(pair: Sequence[str]) -> Markup:
    """Draw the two halves of a merge in the order in which their script is read."""
    direction = line_direction(group_into_chips(map(_token_of, pair)))
    left, right = (draw_pieces([each]) for each in pair)
    return Markup('<bdi dir="{}">{} <span class="muted">+</span> {}</bdi>').format(direction, left, right)


def _draw_run(run: Run, line: Direction) -> str:
    chips = "".join(map(draw_chip, run.chips))
    return chips if run.direction == line else f'<span dir="{run.direction}">{chips}</span>'


def draw_chip(chip: Chip) -> Markup:
    joins = " joins-before" * chip.joins_before + " joins-after" * chip.joins_after
    if len(chip.tokens) == 1:
        return Markup(_draw_token(chip.tokens[0], joins))
    whole = f'<span class="spelled{joins}">{escape_visibly(chip.text)}</span>'
    parts = "".join(_draw_token(token, "") for token in chip.tokens)
    return Markup(f'<span class="cluster">{whole}<span class="parts">{parts}</span></span>')


def _draw_token(token: Token, classes: str) -> str:
    classes += token.css_class and f" {token.css_class}"
    attributes = f' data-id="{token.id}" data-start="{token.start}" data-end="{token.end}"'
    before, after = (
        each and f'<span class="marker">{escape(each)}</span>' for each in (token.prefix, token.suffix)
    )
    content = f"{before}{''.join(_draw_body(token.body))}{after}"
    return f'<span class="token{classes}"{attributes * (token.id is not None)}>{content}</span>'


def _draw_body(body: str) -> Iterator[str]:
    for index, part in enumerate(_BYTE.split(body)):
        if index % 2:
            yield f'<span class="byte">{part}</span>'
        elif part:
            yield "◌" * unicodedata.category(part[0]).startswith("M") + escape_visibly(part)


def escape_visibly(text: str) -> Markup:
    """Escape the text, with a symbol for each character that would be invisible or reorder the page."""
    if text.isprintable():
        # A long token may wrap between its words, but not after the space that it starts with.
        return Markup(re.sub("(?<=.) ", "<wbr> ", str(escape(text))).replace(" ", _SPACE))
    kept = _JOINERS if text.strip(_JOINERS + " ") else ""
    return Markup(
        "".join(
            escape_visibly(each) if each.isprintable() else each if each in kept else _sign(each)
            for each in text
        )
    )


def _sign(character: str) -> str:
    if character in _SIGNS:
        return f'<span class="marker">{_SIGNS[character]}</span>'
    # Python's tables are older than browsers', so a character that it does not know may be a new emoji.
    if unicodedata.category(character) == "Cn":
        return character
    return f'<span class="byte">U+{ord(character):04X}</span>'
