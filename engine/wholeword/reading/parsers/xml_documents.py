"""XML: a parser that fetches and expands nothing, and documents or records out of any vocabulary."""

from collections import Counter
from collections.abc import Iterable, Iterator
from html.entities import html5
from itertools import chain
from typing import Protocol
from xml.parsers import expat

from wholeword.errors import ReadError
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.records.documents import Records, read_records
from wholeword.reading.records.fields import (
    ID_NAMES,
    LANGUAGE_NAMES,
    TEXT_NAMES,
    is_prose,
    list_names,
    plain_name,
    plain_names,
)
from wholeword.reading.records.passages import WHOLE_DOCUMENT_BYTES, cut_text
from wholeword.reading.streams.decoding import utf8_blocks

_SURVEYED_BYTES = 2 << 20
_SHORTEST_PROSE = 20


class Handler(Protocol):
    """Elements' names come without their prefix."""

    def start(self, name: str, attributes: dict[str, str]) -> None: ...
    def end(self, name: str) -> None: ...
    def text(self, text: str) -> None: ...


def parse_xml(
    file: OpenFile, blocks: Iterable[bytes], handler: Handler, *, whole: bool = True
) -> Iterator[None]:
    """Yields after each block of UTF-8, for the caller to take what the handler has gathered."""
    parser = _parser(file, handler)
    fed = 0
    try:
        for block in blocks:
            parser.Parse(block if fed else block.lstrip())
            fed += len(block)
            if fed - parser.CurrentByteIndex > file.limits.max_document_bytes:
                raise file.too_large("A tag")
            yield
        parser.Parse(b"", whole)
    except expat.ExpatError as error:
        message = (
            f"{file.name} is not well-formed XML: {expat.ErrorString(error.code)}, line {error.lineno:,}."
        )
        raise ReadError(message, "Mend the file, or set `format` to `html` or `text`.") from None
    yield


def _parser(file: OpenFile, handler: Handler) -> expat.XMLParserType:
    depth, deepest = 0, file.limits.max_nesting_depth

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > deepest:
            raise file.too_deep()
        handler.start(name.rpartition(":")[2], attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        handler.end(name.rpartition(":")[2])

    def refuse_entity(*declaration: object) -> None:
        # One with a notation only names a figure, as those in patents do.
        if declaration[-1]:
            return
        message = f"{file.name} declares XML entities, which are never expanded or fetched."
        raise ReadError(message, "If you trust the file, expand them first with `xmllint --noent --dropdtd`.")

    # Without a handler for external entities, Expat opens nothing. Names such as &nbsp; keep HTML's meaning.
    parser = expat.ParserCreate("utf-8", intern=None)
    parser.UseForeignDTD(True)
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = handler.text
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = lambda name, _: handler.text(html5.get(f"{name};", f"&{name};"))
    return parser


class Lines:
    """Gathers text, and puts a break between two pieces only if both turn out to be there."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.size = 0
        self._break = self._space = ""

    def add_break(self, separator: str) -> None:
        self._break = max(self._break, separator, key=len)

    def add(self, text: str) -> None:
        if words := text.rstrip(" \t\r\n"):
            if self._break or not self.size:
                piece = (self._break if self.size else "") + words.lstrip(" \t\r\n")
            else:
                piece = self._space + words
            self.pieces.append(piece)
            self.size += len(piece)
            self._break, self._space = "", ""
        self._space = (self._space + text[len(words) :])[:4096]

    def take(self) -> str:
        taken, self.pieces = "".join(self.pieces), []
        return taken


class _RunningText:
    """An element starts a new line, unless it stands amid text, as one for italics does."""

    def __init__(self) -> None:
        self.lines = Lines()
        self.amid_text = [False]

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if not self.amid_text[-1] or name in ("br", "lb", "p"):
            self.lines.add_break("\n")
        self.amid_text.append(self.amid_text[-1])

    def end(self, name: str) -> None:
        self.amid_text.pop()

    def text(self, text: str) -> None:
        self.lines.add(text)
        self.amid_text[-1] = self.amid_text[-1] or not text.isspace()


class _Census:
    """How often each name of an element or attribute occurs, and how much text is under it."""

    def __init__(self) -> None:
        self.occurrences: Counter[str] = Counter()
        self.characters: Counter[str] = Counter()
        self.total = 0
        self._open: list[tuple[str, int]] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._open.append((plain_name(name), self.total))
        self.occurrences[plain_name(name)] += 1
        for key, value in attributes.items():
            if plain_name(key) in TEXT_NAMES:
                self.total += len(value)
            self.occurrences[plain_name(key)] += 1
            self.characters[plain_name(key)] += len(value)

    def end(self, name: str) -> None:
        plain, total_before = self._open.pop()
        self.characters[plain] += self.total - total_before

    def text(self, text: str) -> None:
        self.total += len(text.strip())

    def listed(self) -> str:
        return list_names(name for name, size in self.characters.most_common() if size)

    def text_names(self) -> set[str]:
        """Those that mark records: they recur, and taking them alone loses little."""
        names = {name for name in TEXT_NAMES if self.occurrences[name] > 1 and self.characters[name]}
        return names if 2 * sum(self.characters[name] for name in names) > self.total else set()


class _RecordMaker:
    """An element with a text field among its children or attributes is a record; so is each repeat of one."""

    def __init__(self, file: OpenFile, text_names: set[str]) -> None:
        self.file = file
        self.records: Records = []
        self._text_names = text_names
        self._label_names = {*LANGUAGE_NAMES, *ID_NAMES, plain_name(file.options.language_field or "")}
        self._open: list[dict[str, str]] = [{}]
        self._field: _RunningText | None = None
        self._count = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self._field:
            self._field.start(name, attributes)
            return
        named = {plain_name(key.rpartition(":")[2]): value for key, value in attributes.items()}
        # A language holds for all that is inside the element that gives it.
        fields = {key: value for key, value in self._open[-1].items() if key in LANGUAGE_NAMES}
        fields |= {key: named[key] for key in named if key in self._text_names or key in self._label_names}
        self._open.append(fields)
        if plain_name(name) in self._text_names or plain_name(name) in self._label_names:
            self._field = _RunningText()

    def text(self, text: str) -> None:
        if self._field:
            self._field.text(text)
            if self._field.lines.size > self.file.limits.max_document_bytes:
                raise self.file.too_large(f"Record {self._count + 1:,}")
        elif len(text) > _SHORTEST_PROSE and is_prose(text.strip()):
            message = "Text in other elements was left out; `text_field` can add them"
            self.file.note("outside_records", message, f"record {self._count + 1:,}")

    def end(self, name: str) -> None:
        if self._field and len(self._field.amid_text) > 1:
            self._field.end(name)
            return
        fields = self._open.pop()
        if self._field:
            record, name = self._open[-1], plain_name(name)
            if name in record and name in self._text_names:
                self.close(record)
            record |= fields | {name: self._field.lines.take()}
            self._field = None
        else:
            self.close(fields)

    def close(self, fields: dict[str, str]) -> None:
        if not self._text_names.isdisjoint(fields):
            self._count += 1
            self.records.append((self._count, dict(fields)))
            for name in self._text_names:
                fields.pop(name, None)

    def take(self, last: bool = False) -> Records:
        if last:
            self.close(self._open[0])
        taken, self.records = self.records, []
        return taken


def read_xml(file: OpenFile) -> Iterator[Batch]:
    blocks = utf8_blocks(file)
    first, census = _first_blocks(blocks), _Census()
    for _ in parse_xml(file, first, census, whole=False):
        pass
    blocks = chain(first, blocks)
    if names := _named_by_user(file, census) or census.text_names():
        yield from read_records(file, _records(file, blocks, names), "record")
    elif not census.total and census.characters.total():
        fix = f"Set `text_field` to one of: {census.listed()}."
        raise ReadError(f"{file.name} has text only in attributes.", fix)
    else:
        running = _RunningText()
        text = (running.lines.take().encode() for _ in parse_xml(file, blocks, running))
        yield from cut_text(file, text, WHOLE_DOCUMENT_BYTES)


def _first_blocks(blocks: Iterator[bytes]) -> list[bytes]:
    first, size = [], 0
    while size < _SURVEYED_BYTES and (block := next(blocks, b"")):
        first.append(block)
        size += len(block)
    return first


def _records(file: OpenFile, blocks: Iterable[bytes], names: set[str]) -> Iterator[Records]:
    maker = _RecordMaker(file, names)
    yield from (maker.take() for _ in parse_xml(file, blocks, maker))
    yield maker.take(last=True)


def _named_by_user(file: OpenFile, census: _Census) -> set[str]:
    names = plain_names(file.options.text_field)
    if not names <= set(census.occurrences):
        fix = f"Set `text_field` to one of: {census.listed()}."
        raise ReadError(f"{file.name} has no element `{file.options.text_field}`.", fix)
    return names
