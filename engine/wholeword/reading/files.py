"""This module defines the open file that every parser reads, and the batches of documents that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from wholeword.corpus.summary import FileSummary, Note
from wholeword.errors import LimitError, ReadError
from wholeword.limits import Limits
from wholeword.reading.options import ReadOptions
from wholeword.reading.streams.byte_streams import Meter, Stream

Text = bytes | memoryview

_POSITIONS_KEPT = 10

Fault = Literal[
    "bad_bytes",
    "broken_record",
    "stray_quote",
    "open_tag",
    "no_text",
    "no_group",
    "page_without_text",
    "attachment_left_out",
    "attachment_missing",
    "long_term",
]
_FAULTS: dict[Fault, tuple[str, str]] = {
    "bad_bytes": ("Bytes that are not valid in the file's `encoding`", "replaced by U+FFFD"),
    "broken_record": ("Records that cannot be parsed", "skipped"),
    "stray_quote": ("Rows with a quotation mark that is not closed", "read as they stand"),
    "open_tag": ("Tags that never end", "skipped"),
    "no_text": ("Records with no text", "skipped"),
    "no_group": ("Records with no value in `group_field`", "each counted as a group of its own"),
    "page_without_text": ("Pages with pictures but no text layer", "skipped"),
    "attachment_left_out": ("Attachments without text that can be read", "skipped"),
    "attachment_missing": ("Attachments that give an address in place of their data", "skipped"),
    "long_term": ("Entries too long to be terms", "skipped"),
}


@dataclass
class Batch:
    """A batch holds documents in NFC and LF. An empty one lets the caller show progress or stop."""

    texts: Sequence[Text] = ()
    languages: Sequence[str | None] | None = None
    record_ids: Sequence[str | None] | None = None
    groups: Sequence[str | None] | None = None
    normalized: int = 0
    """This counts the documents that normalisation changed."""
    passages: bool = False
    """Passages come from running text, so one that repeats within its file is not a duplicate."""


@dataclass
class OpenFile:
    stream: Stream
    suffix: str
    """The suffix is in lower case, without the dot and without the suffix of any compression."""
    options: ReadOptions
    meter: Meter
    optional: bool = False
    """A file in an archive or a folder is optional: without text, it is skipped and not refused."""
    depth: int = 0
    """This counts the layers of archive, compression and attachment around the file."""
    among_others: bool = field(default=False, init=False)
    """An option may be meant for another file of the corpus."""
    missing_fields: dict[str, ReadError] = field(default_factory=dict, init=False)
    """These names in `text_field` must be found in another file. Each has its error ready."""
    records_with_text: int = field(default=0, init=False)
    summary: FileSummary = field(init=False)
    encoding: str | None = field(init=False)
    """This is the user's or the detected encoding. It is None while the file has shown only ASCII."""
    encoding_is_guess: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        self.summary = FileSummary(name=self.name)
        self.encoding = self.options.encoding

    @property
    def name(self) -> str:
        return self.stream.name

    @property
    def limits(self) -> Limits:
        return self.meter.limits

    def note(self, kind: str, message: str, position: str | None = None, count: int = 1) -> None:
        note = next((note for note in self.summary.notes if note.kind == kind), None)
        if note is None:
            note = Note(kind=kind, message=message, count=0)
            self.summary.notes.append(note)
        note.count += count
        if position and len(note.positions) < _POSITIONS_KEPT and position not in note.positions:
            note.positions.append(position)

    def note_hidden_text(self) -> None:
        self.note("hidden_text", "Text that is marked as hidden was left out")

    def fault(self, kind: Fault, position: str, count: int = 1) -> None:
        """Note something that is skipped or replaced, or refuse it under `strict`."""
        what, outcome = _FAULTS[kind]
        if self.options.strict:
            fix = f"Mend the file, or turn `strict` off to have them {outcome}."
            raise ReadError(f"{self.name} has {what.lower()}, first at {position}.", fix)
        self.note(kind, f"{what} were {outcome}", position, count)

    def faults(self, kind: Fault) -> int:
        return sum(note.count for note in self.summary.notes if note.kind == kind)

    def too_large(self, what: str, remedy: str = "Split it into several") -> LimitError:
        return self.limits.exceeded("max_document_bytes", f"{what} of {self.name} is too large", remedy)

    def too_many_values(self, what: str, remedy: str = "Split it into several") -> LimitError:
        return self.limits.exceeded("max_record_values", f"{self.name} has {what}", remedy)

    def too_deep(self) -> LimitError:
        return self.limits.exceeded("max_nesting_depth", f"{self.name} is nested too deeply", "Flatten it")
