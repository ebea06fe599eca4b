"""This module reads the files that mail, medical records and Word documents carry inside them."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from wholeword.errors import ReadError
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.options import ReadOptions, TextFormat, file_encoding
from wholeword.reading.parsers.html_pages import visible_text
from wholeword.reading.parsers.office.rtf import rtf_text
from wholeword.reading.streams.unpacking import Skipped, unpack_attachment

_FORMATS: dict[str, TextFormat] = {"text/plain": "text", "text/html": "html", "application/xhtml+xml": "html"}
# Text that declares the first of a pair is usually in the second. ASCII says nothing.
_READ_AS = {
    "ascii": None,
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
}
_NOTES_OF_CHOICES = ("header", "above_table", "no_text")


class Attachments:
    """An attachment is read as a member of an archive is: in any format, and within the same limits."""

    def __init__(self, file: OpenFile, read_file: Callable[[OpenFile], Iterator[Batch]]) -> None:
        self._file, self._read_file = file, read_file

    def texts(
        self, data: bytes, position: str, media_type: str = "", charset: str | None = None, name: str = ""
    ) -> Iterator[str]:
        """Yield the attachment's documents. If it has none that can be read, the file gets a note."""
        declared = file_encoding(charset)
        encoding, format = _READ_AS.get(declared or "", declared), _FORMATS.get(media_type)
        given = self._file.options
        # A file in UTF-8 or UTF-16 says nothing about the bytes that it carries.
        if not (encoding or (given.encoding or "utf").startswith("utf")) and _decoded(data, None) is None:
            encoding = given.encoding
        if data.startswith(b"{\\rtf"):
            yield data.decode("cp1252", "replace") if given.keep_markup else rtf_text(self._file, data)
        elif format and (text := _decoded(data, encoding)) is not None:
            yield visible_text(self._file, text) if format == "html" and not given.keep_markup else text
        elif data:
            format = "text" if format and given.keep_markup else format
            options = ReadOptions(encoding=encoding, format=format, strict=given.strict)
            yield from self._read_as_file(data, name, options, position)

    def _read_as_file(self, data: bytes, name: str, options: ReadOptions, position: str) -> Iterator[str]:
        try:
            for entry in unpack_attachment(self._file, name, data, options):
                if not isinstance(entry, Skipped):
                    yield from self._read_entry(entry, position)
                elif entry.error:
                    self._file.fault("attachment_left_out", position)
        except ReadError:
            self._file.fault("attachment_left_out", position)

    def _read_entry(self, entry: OpenFile, position: str) -> Iterator[str]:
        try:
            for batch in self._read_file(entry):
                yield from (str(text, "utf-8") for text in batch.texts)
        except ReadError:
            self._file.fault("attachment_left_out", position)
            return
        for note in entry.summary.notes:
            if note.kind not in _NOTES_OF_CHOICES:
                kind = note.kind.removeprefix("attachment_")
                self._file.note(f"attachment_{kind}", f"In an attachment: {note.message}", position)


def _decoded(data: bytes, encoding: str | None) -> str | None:
    """Decode the usual attachment quickly. Any other is left to the reader of files, which detects more."""
    with suppress(UnicodeError):
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
        return None if "\0" in text or text.startswith("%PDF-") else text
    return None
