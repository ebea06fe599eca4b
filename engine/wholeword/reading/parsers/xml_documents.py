"""This module reads running text or records from XML of any schema. It fetches and expands nothing."""

from collections.abc import Iterable, Iterator
from html.entities import html5
from itertools import chain
from typing import Protocol
from xml.parsers import expat

from wholeword.errors import ReadError
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.parsers.xml_names import NameCounts, is_sentence
from wholeword.reading.records.documents import Records, read_records
from wholeword.reading.records.fields import (
    ID_NAMES,
    LANGUAGE_NAMES,
    canonical_name,
    canonical_names,
)
from wholeword.reading.records.passages import WHOLE_DOCUMENT_BYTES, split_text
from wholeword.reading.records.text_builder import TextBuilder
from wholeword.reading.streams.decoding import utf8_blocks

_SAMPLED_BYTES = 2 << 20
# These stand apart even amid text, as they do in the sections that a bill quotes.
_BLOCKS = {"br", "lb", "p", "num", "enum", "heading", "header", "chapeau", "paragraph", "item", "td", "th"}
_SCHEMA_FIELDS = {
    "pubmedarticleset": ("articletitle", "abstract"),
    "clinicaldocument": ("text",),
    "obx.5": ("obx.5",),
    "tmx": ("seg",),
    "gatedocument": ("textwithnodes",),
}
"""PubMed, CDA, HL7, TMX and GATE are each known by one element. Their text is in these fields alone."""


class Handler(Protocol):
    """A handler receives the parser's events. The names of elements come without their prefix."""

    def start(self, name: str, attributes: dict[str, str]) -> None: ...
    def end(self, name: str) -> None: ...
    def text(self, text: str) -> None: ...


def parse_xml(
    file: OpenFile, blocks: Iterable[bytes], handler: Handler, *, whole: bool = True
) -> Iterator[None]:
    """Parse blocks of UTF-8, and yield after each so that the caller can take what the handler has."""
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
        # An entity with a notation only names a figure, as those in patents do.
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


class _RunningText:
    """This gathers all text. An element starts a new line unless it stands amid text, as italics do."""

    def __init__(self) -> None:
        self.lines = TextBuilder()
        self.amid_text = [False]

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if not self.amid_text[-1] or name in _BLOCKS:
            self.lines.add_break("\n")
        self.amid_text.append(self.amid_text[-1])

    def end(self, name: str) -> None:
        self.amid_text.pop()
        if name in _BLOCKS:
            self.lines.add_break("\n")

    def text(self, text: str) -> None:
        self.lines.add(text)
        self.amid_text[-1] = self.amid_text[-1] or not text.isspace()


class _RecordMaker:
    """This makes a record of each element with a text field, and another when that field repeats."""

    def __init__(self, file: OpenFile, text_names: set[str], counts: NameCounts) -> None:
        self.file = file
        self.records: Records = []
        self._text_names = text_names
        self._text_attributes = text_names - counts.elements_with_prose
        self._inherited = {*LANGUAGE_NAMES, *canonical_names(file.options.group_field)}
        self._label_names = {*self._inherited, *ID_NAMES, canonical_name(file.options.language_field or "")}
        self._open: list[dict[str, str]] = [{}]
        self._field: _RunningText | None = None
        self._count = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self._field:
            self._field.start(name, attributes)
            return
        named = {canonical_name(key.rpartition(":")[2]): value for key, value in attributes.items()}
        # A language or a group holds for all that is inside the element that gives it.
        fields = {key: value for key, value in self._open[-1].items() if key in self._inherited}
        fields |= {
            key: named[key] for key in named if key in self._text_attributes or key in self._label_names
        }
        self._open.append(fields)
        if canonical_name(name) in self._text_names or canonical_name(name) in self._label_names:
            self._field = _RunningText()

    def text(self, text: str) -> None:
        if self._field:
            self._field.text(text)
            if self._field.lines.size > self.file.limits.max_document_bytes:
                raise self.file.too_large(f"Record {self._count + 1:,}")
        elif is_sentence(text.strip()):
            message = "Text in other elements was left out; `text_field` can add them"
            self.file.note("outside_records", message, f"record {self._count + 1:,}")

    def end(self, name: str) -> None:
        if self._field and len(self._field.amid_text) > 1:
            self._field.end(name)
            return
        fields = self._open.pop()
        if self._field:
            record, name = self._open[-1], canonical_name(name)
            if name in record and name in self._text_names:
                self.close(record)
            record |= fields | {name: self._field.lines.take()}
            self._field = None
        # An annotation, as in BioC, only repeats a few words of the text.
        elif name != "annotation":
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
    first, counts = _first_blocks(blocks), NameCounts()
    for _ in parse_xml(file, first, counts, whole=False):
        pass
    blocks = chain(first, blocks)
    fields = next((fields for name, fields in _SCHEMA_FIELDS.items() if counts.occurrences[name]), ())
    if fields and not file.options.text_field:
        empty = dict.fromkeys(fields, "")
        groups = (
            [(number, empty | each) for number, each in group]
            for group in _records(file, blocks, set(fields), counts)
        )
        yield from read_records(file, groups, "record", fields)
    elif names := _named_by_user(file, counts) or counts.text_names():
        yield from read_records(file, _records(file, blocks, names, counts), "record")
    elif counts.is_in_attributes():
        fix = f"Set `text_field` to one of: {counts.listed()}."
        raise ReadError(f"{file.name} has its text only in attributes, or nearly so.", fix)
    else:
        if column := counts.text_column():
            message = "It looks like a table, and all its columns were read as one text"
            file.note("all_columns", f"{message}; `text_field` can choose `{column}`")
        running = _RunningText()
        text = (running.lines.take().encode() for _ in parse_xml(file, blocks, running))
        yield from split_text(file, text, WHOLE_DOCUMENT_BYTES)


def _first_blocks(blocks: Iterator[bytes]) -> list[bytes]:
    first, size = [], 0
    while size < _SAMPLED_BYTES and (block := next(blocks, b"")):
        first.append(block)
        size += len(block)
    return first


def _records(
    file: OpenFile, blocks: Iterable[bytes], names: set[str], counts: NameCounts
) -> Iterator[Records]:
    maker = _RecordMaker(file, names, counts)
    yield from (maker.take() for _ in parse_xml(file, blocks, maker))
    yield maker.take(last=True)


def _named_by_user(file: OpenFile, counts: NameCounts) -> set[str]:
    names = canonical_names(file.options.text_field)
    if file.options.text_field and names.isdisjoint(counts.occurrences):
        fix = f"Set `text_field` to one of: {counts.listed()}."
        raise ReadError(f"{file.name} has no element `{file.options.text_field}`.", fix)
    return names
