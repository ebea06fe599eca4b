"""This module refuses a reading option that applied to none of a corpus's files."""

from collections.abc import Callable

from wholeword.corpus.summary import FileSummary
from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.options import ReadOptions

_FIELDS = "records with fields", "Leave it out, or set `format` if the text is a table or JSON."
_STORED_AS_TEXT = "files that are stored as text", "Leave it out."
_USES: dict[str, tuple[Callable[[FileSummary], object], tuple[str, str]]] = {
    "text_field": (lambda file: file.text_field, _FIELDS),
    "language_field": (lambda file: file.language_field, _FIELDS),
    "keep_markup": (lambda file: file.text_field, (_FIELDS[0], "Leave it out, or set `format` to `text`.")),
    "encoding": (lambda file: file.encoding, _STORED_AS_TEXT),
    "format": (lambda file: file.encoding, _STORED_AS_TEXT),
}
"""For each option, this has the sign that a file obeyed it, what it applies to, and the remedy."""


class OptionUse:
    def __init__(self, options: ReadOptions) -> None:
        self._unused = [option for option in _USES if getattr(options, option)]
        self._missing_fields: dict[str, ReadError] | None = None
        self._first: FileSummary | None = None

    def add(self, file: OpenFile) -> None:
        self._first = self._first or file.summary
        self._unused = [option for option in self._unused if not _USES[option][0](file.summary)]
        if file.summary.text_field:
            earlier = file.missing_fields if self._missing_fields is None else self._missing_fields
            self._missing_fields = {name: earlier[name] for name in earlier if name in file.missing_fields}

    def refuse_unused(self) -> None:
        if self._first and self._unused:
            applies_to, fix = _USES[self._unused[0]][1]
            found = f"{self._first.name} was read as {self._first.format}"
            raise ReadError(f"`{self._unused[0]}` applies only to {applies_to}, and {found}.", fix)
        for refusal in (self._missing_fields or {}).values():
            raise refusal


def refuse_unused_options(file: OpenFile) -> None:
    """Refuse at once when the file is the whole corpus."""
    use = OptionUse(file.options)
    use.add(file)
    use.refuse_unused()
