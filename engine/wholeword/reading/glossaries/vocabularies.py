"""This module reads published vocabularies: OBO, MeSH and other XML, and SKOS or OWL in any RDF syntax.

Each gives its labels with the name of their field, and `term_field` chooses among those names.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import chain

import orjson

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.glossaries.entries import Entry
from wholeword.reading.glossaries.rdf_labels import PARSERS
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.parsers.xml_documents import parse_xml
from wholeword.reading.records.fields import canonical_name, list_names
from wholeword.reading.source import as_file
from wholeword.reading.streams.byte_streams import Stream
from wholeword.reading.streams.decoding import line_lists, utf8_blocks

Label = tuple[str, Entry]
"""A label is the name of a field, with a language after `@` where it has one, and the field's value."""

SIGNATURES = {
    "obo": re.compile(r"\Aformat-version:|^\[Term\]\s+id:", re.MULTILINE),
    "mesh": re.compile(r"\A\s*<.*?<(?:Descriptor|Supplemental|Qualifier)Record[\s>]", re.DOTALL),
    "rdf-xml": re.compile(r"\A\s*(?:<.*?)?<(?:\w+:)?RDF\s", re.DOTALL),
    "turtle": re.compile(r"^(?:@prefix|PREFIX) +[\w.-]*: *<|^<https?://[^\s>]+>\s+<http", re.MULTILINE),
    "json-ld": re.compile(r'\A\s*[\[{](?=.*"@(?:context|id)")(?=.*skos)', re.DOTALL),
}
_FIELDS_LISTED = 100
_OBO_VALUE = re.compile(r'"((?:[^"\\]++|\\.)*+)"|((?:[^\\ ]++|\\.| (?!!|\{.*=))*+)')
_OBO_ESCAPES = {"n": " ", "t": " ", "W": " "}
_XML_DECLARATION = re.compile(rb"\A\s*<\?xml.*?\?>", re.DOTALL)
_INLINE = {"i", "b", "em", "hi", "italic", "bold", "sub", "sup", "span"}
_MESH_NAMES = ("DescriptorName", "SupplementalRecordName", "QualifierName")


def vocabulary_entries(file: OpenFile) -> Iterator[Entry]:
    match file.summary.format:
        case "obo":
            return _chosen(file, _obo_labels(file), ("name", "synonym"))
        case "mesh":
            return _chosen(file, _xml_labels(file, _MeshLabels(file)), ("name", "term"))
        case "xml":
            return _chosen(file, _xml_labels(file, _XmlLabels(file)), ("term",))
    return _chosen(file, _rdf_labels(file), ("prefLabel", "altLabel", "label", "synonym"))


def _chosen(file: OpenFile, labels: Iterable[Label], usual: Collection[str]) -> Iterator[Entry]:
    """Yield the labels of the fields in `term_field`, or else of the usual fields."""
    given = file.options.text_field
    wanted = {canonical_name(name): name.strip() for name in (given.split(",") if given else usual)}
    fields: dict[str, None] = {}
    read: dict[str, str] = {}
    languages = set()
    for field, entry in labels:
        name, _, language = field.partition("@")
        if len(fields) < _FIELDS_LISTED:
            fields[field] = None
        spellings = map(canonical_name, (name, field, f"@{language}" if name in usual else name))
        if found := wanted.keys() & spellings:
            read |= {key: wanted[key] for key in found}
            languages.add(language)
            yield entry
    if missing := [name for key, name in wanted.items() if key not in read and (given or not read)]:
        fix = (
            f"Set `term_field` to one of: {list_names(fields)}."
            if fields
            else "Check that it is the right file."
        )
        raise ReadError(f"{file.name} has no field `{missing[0]}`.", fix)
    file.summary.text_field = ",".join(read.values())
    if len(tags := sorted(filter(None, languages))) > 1 and not given:
        choices = list_names(f"@{tag}" for tag in tags)
        file.note(
            "several_languages", f"Labels in all languages were read; `term_field` can choose {choices}"
        )


def _note_obsolete(file: OpenFile, position: str | None = None) -> None:
    file.note("obsolete", "Obsolete terms were left out", position)


def _obo_labels(file: OpenFile) -> Iterator[Label]:
    """Yield the tags of each `[Term]` stanza, unless it is obsolete."""
    tags: list[tuple[str, str, int]] | None = None
    lines = chain(chain.from_iterable(line_lists(file, utf8_blocks(file))), [b"[End]"])
    for number, line in enumerate((each.decode().strip() for each in lines), 1):
        if line.startswith("["):
            values = {tag: value for tag, value, _ in tags or ()}
            if tags and values.get("is_obsolete") == "true":
                _note_obsolete(file, f"line {tags[0][2]:,}")
            elif tags:
                yield from (
                    (tag, Entry(value, values.get("namespace"), f"line {at:,}")) for tag, value, at in tags
                )
            tags = [] if line.startswith("[Term]") else None
        elif tags is not None and ":" in line and not line.startswith("!"):
            tag, _, rest = line[: 16 * file.limits.max_term_characters].partition(":")
            tags.append(("synonym" if tag.endswith("_synonym") else tag, _obo_value(rest.strip()), number))
            if len(tags) > file.limits.max_record_values:
                raise file.too_many_values("a stanza with too many lines")


def _obo_value(text: str) -> str:
    """Return a value without its quotation marks, escapes, qualifiers and comment."""
    match = _OBO_VALUE.match(text)
    value = (match[1] or match[2] or "") if match else ""
    return re.sub(r"\\(.)", lambda escape: _OBO_ESCAPES.get(escape[1], escape[1]), value)


class _XmlLabels:
    """This labels the text of each element with the element's name."""

    def __init__(self, file: OpenFile) -> None:
        self.labels: list[Label] = []
        self.open: list[tuple[str, dict[str, str]]] = []
        self._texts = [""]
        self._longest = 8 * file.limits.max_term_characters
        self._count = 0

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name not in _INLINE:
            self.open.append((name, attributes))
            self._texts.append("")

    def text(self, text: str) -> None:
        self._texts[-1] = (self._texts[-1] + text).lstrip()[: self._longest]

    def end(self, name: str) -> None:
        self._count += 1
        if name not in _INLINE:
            if (text := self._texts.pop()) and (field := self.field()):
                self.labels.append((field, Entry(text, None, f"element {self._count:,}")))
            self.open.pop()

    def field(self) -> str | None:
        return self.open[-1][0]


class _MeshLabels(_XmlLabels):
    """This takes a record's own name and entry terms, and not the names of the records it refers to."""

    def field(self) -> str | None:
        if len(self.open) < 3 or self.open[-1][0] != "String":
            return None
        (record, _), (parent, attributes) = self.open[-3:-1]
        if parent == "Term":
            # MeSH makes permuted terms by program, as `Failure, Heart` from `Heart Failure`.
            return "permuted" if attributes.get("IsPermutedTermYN") == "Y" else "term"
        return "name" if parent in _MESH_NAMES and record.endswith("Record") else None


def _xml_labels(file: OpenFile, handler: _XmlLabels) -> Iterator[Label]:
    for _ in parse_xml(file, utf8_blocks(file), handler):
        yield from handler.labels
        handler.labels.clear()


def _rdf_labels(file: OpenFile) -> Iterator[Label]:
    # The parser takes only UTF-8, and would refuse a declaration of the encoding that the file had.
    blocks = utf8_blocks(file)
    decoded = chain([_XML_DECLARATION.sub(b"", next(blocks, b""))], blocks)
    copy = OpenFile(Stream(file.name, as_file(decoded)), file.suffix, file.options, file.meter)
    with closing(ParserProcess(file.limits)) as parser:
        for answer, labels in parser.answers(copy, PARSERS[str(file.summary.format)]):
            if "line" in answer:
                place = f", at line {answer['line']:,}" if answer["line"] else ""
                fix = (
                    "Export it again as Turtle or RDF/XML. A JSON-LD context at an address is never fetched."
                )
                raise ReadError(f"{file.name} is not valid RDF{place}.", fix)
            if answer.get("obsolete"):
                _note_obsolete(file)
            for number, field, text in orjson.loads(labels or b"[]"):
                yield field, Entry(text, None, f"statement {number:,}")
