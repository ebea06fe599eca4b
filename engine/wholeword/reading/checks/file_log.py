"""This module records what became of each file of a corpus, and judges the whole when all are read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from wholeword.corpus.summary import CorpusSummary, FileSummary
from wholeword.errors import ReadError
from wholeword.reading.checks.option_use import OptionUse
from wholeword.reading.files import OpenFile
from wholeword.reading.options import ReadOptions
from wholeword.reading.records.passages import PASSAGE_BYTES
from wholeword.reading.source import AnySource
from wholeword.reading.streams.unpacking import printable

FILES_LISTED = 1000
_WARNINGS_LISTED = 50
_MOST_SKIPPED = 9
"""A corpus fails when this many files or records were skipped for each document that was read."""
_MOJIBAKE = re.compile("[ÂÃ][\xa1-\xbf]|â€")


class FileLog:
    """The log keeps a bounded number of files, however many there are."""

    def __init__(self, options: ReadOptions, has_several_sources: bool) -> None:
        self.options = options
        self.has_several_sources = has_several_sources
        self.files: list[FileSummary] = []
        self.warnings: list[str] = []
        self.companions: Counter[str] = Counter()
        self.first_error: ReadError | None = None
        self.read = self.skipped = self.ignored = self.warning_count = 0
        self.is_stopped = False
        """The caller wants no more batches."""
        self._use = OptionUse(options)
        self._documents = self._skipped_records = 0
        self._worst_loss: tuple[int, str, str] = (0, "", "")
        """This is the count of the most records that one file lost, with the cause and the fix."""

    def add_read(self, file: OpenFile) -> None:
        summary = file.summary
        self.read += 1
        self._use.add(file)
        # A long document weighs as much as its passages would.
        kept = summary.documents + summary.duplicates
        self._documents += max(file.records_with_text, kept, summary.bytes // PASSAGE_BYTES)
        for count, cause, fix in _lost_records(file):
            self._skipped_records += count
            self._worst_loss = max(self._worst_loss, (count, f"{count:,} of {file.name} {cause}.", fix))
        self._list(summary, [f"{file.name}: {note}." for note in summary.notes])

    def add_skipped(self, file: FileSummary, error: ReadError) -> None:
        if self.options.strict:
            raise error
        self.skipped += 1
        self.first_error = self.first_error or error
        file.skipped = str(error)
        self._list(file, [f"Skipped: {error}"])

    def add_companion(self, file: OpenFile, content: str) -> None:
        if not file.among_others:
            fix = "Give the folder that it is in, or set `format` to read this file as it is."
            raise ReadError(f"{file.name} holds {content}, not the text itself.", fix)
        self.companions[content] += 1

    def _list(self, file: FileSummary, warnings: list[str]) -> None:
        self.warning_count += len(warnings)
        self.warnings += warnings[: _WARNINGS_LISTED - len(self.warnings)]
        if len(self.files) < (2 * FILES_LISTED if warnings else FILES_LISTED):
            self.files.append(file)

    def check(self) -> None:
        """Refuse a corpus if an option applied to none of it, or if nearly all of it was skipped."""
        self._use.refuse_unused()
        if self.skipped + self._skipped_records < _MOST_SKIPPED * self._documents:
            return
        if self.first_error and self.skipped >= self._skipped_records:
            message = f"Nearly all files were skipped ({self.skipped:,} of {self.skipped + self.read:,})."
            fix = f"{self.first_error.fix} To use only the files that can be read, give those alone."
            raise ReadError(f"{message} {self.first_error.message}", fix)
        _, cause, fix = self._worst_loss
        raise ReadError(f"Nearly all records were skipped: {cause}", fix)

    def added_to(self, summary: CorpusSummary) -> CorpusSummary:
        more = self.warning_count - len(self.warnings)
        warnings = [*self.warnings, *([f"{more:,} more warnings: see the list of files."] if more else [])]
        warnings += [
            f"Files that hold {what} were left out ({count:,})." for what, count in self.companions.items()
        ]
        if summary.duplicates > summary.documents:
            warnings.append(
                f"Most documents were dropped as exact copies ({summary.duplicates:,} of "
                f"{summary.duplicates + summary.documents:,}). Turn `deduplicate` off to keep them."
            )
        warnings += _damage_warnings(" ".join(sample.text for sample in summary.samples))
        counts = {"files_read": self.read, "files_skipped": self.skipped, "litter": self.ignored}
        return summary.model_copy(update={**counts, "files": self.files, "warnings": warnings})

    def nothing_read(self, sources: Sequence[AnySource]) -> ReadError:
        if self.first_error is None:
            is_archive = len(sources) == 1 and not sources[0].in_folder
            name = printable(sources[0].name) if is_archive else "The corpus"
            what = (
                f"only {' and '.join(self.companions)}" if self.companions else "no files, hidden ones aside"
            )
            return ReadError(f"{name} has {what}.", "Give at least one file with text.")
        others = f" The {self.skipped - 1:,} other files gave no text either." if self.skipped > 1 else ""
        return ReadError(self.first_error.message + others, self.first_error.fix)


def _lost_records(file: OpenFile) -> Iterator[tuple[int, str, str]]:
    """Yield how many records gave no text, with the cause and the fix."""
    # A column that the user named may well be empty in most rows.
    if file.options.text_field:
        return
    alone = "To use only the rest, name its field in `text_field`."
    cause = f"have no text in `{file.summary.text_field}`"
    yield file.faults("no_text"), cause, f"Check whether another field has their text. {alone}"
    if file.summary.format == "fhir":
        lost = file.faults("attachment_missing") + file.faults("attachment_left_out")
        cause = "have an attachment that is missing or has no text"
        yield lost, cause, "Export them with their data, or set `text_field` to `data` to use only the rest."


def _damage_warnings(sampled: str) -> Iterator[str]:
    """Warn of damage done before the file was saved. The text is kept, since a model may see it too."""
    if len(_MOJIBAKE.findall(sampled)) > 1:
        yield "The text has sequences such as `Ã©`, left by an earlier program that mistook its encoding."
    if sampled.count("\xa0") > sampled.count(" "):
        yield "Most spaces in the text are no-break spaces, so words will be learned without ordinary ones."
