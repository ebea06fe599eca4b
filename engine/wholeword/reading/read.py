"""This module reads a corpus's files into shards, and summarises what was read."""

import re
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice

from wholeword.corpus.shards import Shard
from wholeword.corpus.summary import CorpusSummary, FileSummary
from wholeword.errors import ReadError
from wholeword.limits import MIB, Limits
from wholeword.progress import Progress, silent
from wholeword.reading.collecting import Collector
from wholeword.reading.dispatch import read_file
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.options import ReadOptions
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.source import Source
from wholeword.reading.streams.byte_streams import Meter
from wholeword.reading.streams.unpacking import Skipped, printable, unpack

FILES_LISTED = 1000
_WARNINGS_LISTED = 50
# The check of a file's start passes once it has taken this many steps or bytes.
_CHECKED_STEPS = 200
_CHECKED_BYTES = 96 * MIB
_MOJIBAKE = re.compile("[ÂÃ][\xa1-\xbf]|â€")
_BETWEEN_FILES = FileSummary(name="")


class _CheckedEnough(Exception):
    pass


def check_source(source: Source, options: ReadOptions, limits: Limits) -> None:
    """Raise what reading would raise at the start of a file. Passing does not vouch for the rest of it."""

    def stop_when_enough(size: int) -> None:
        if size > _CHECKED_BYTES:
            raise _CheckedEnough

    file_log = _FileLog(options)
    try:
        with closing(_batches([source], file_log, Meter(limits, watch=stop_when_enough))) as batches:
            for steps, (_, batch) in enumerate(islice(batches, _CHECKED_STEPS), 1):
                if batch.texts or steps == _CHECKED_STEPS:
                    return
    except _CheckedEnough:
        return
    raise file_log.nothing_read([source])


def read_corpus(
    sources: Sequence[Source],
    options: ReadOptions,
    limits: Limits,
    store: Callable[[int, Shard], None],
    progress: Progress = silent,
) -> CorpusSummary:
    """Call `store` with each shard in turn. After an error, the caller discards what was stored."""
    file_log, meter = _FileLog(options), Meter(limits)
    total = max(1, sum(_size(source) for source in sources))
    progress("reading", 0.0)
    with (
        tempfile.SpooledTemporaryFile(MIB) as scratch,
        closing(_batches(sources, file_log, meter)) as batches,
    ):
        collector, current = Collector(options, store, scratch), None
        for file, batch in batches:
            if file is not current:
                collector.end_file()
                current = file
            collector.add(batch, file)
            progress("reading", min(1.0, (meter.packed_earlier + meter.packed) / total))
        summary = collector.finish()
    if not summary.documents:
        raise file_log.nothing_read(sources)
    progress("reading", 1.0)
    return file_log.added_to(summary)


def _size(source: Source) -> int:
    try:
        return source.path.stat().st_size
    except OSError:
        return 0


class _FileLog:
    """This records what became of each file. It keeps a bounded number of them, however many there are."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.files: list[FileSummary] = []
        self.warnings: list[str] = []
        self.first_error: ReadError | None = None
        self.read = self.skipped = self.ignored = self.warning_count = 0

    def add(self, file: FileSummary, error: ReadError | None = None) -> None:
        if error is None:
            self.read += 1
            warnings = [f"{file.name}: {note}." for note in file.notes]
        elif self.options.strict:
            raise error
        else:
            self.skipped += 1
            self.first_error = self.first_error or error
            file.skipped = str(error)
            warnings = [f"Skipped: {error}"]
        self.warning_count += len(warnings)
        self.warnings += warnings[: _WARNINGS_LISTED - len(self.warnings)]
        if len(self.files) < (2 * FILES_LISTED if warnings else FILES_LISTED):
            self.files.append(file)

    def added_to(self, summary: CorpusSummary) -> CorpusSummary:
        more = self.warning_count - len(self.warnings)
        warnings = [*self.warnings, *([f"{more:,} more warnings: see the list of files."] if more else [])]
        if summary.duplicates > summary.documents:
            warnings.append(
                f"Most documents were dropped as exact copies ({summary.duplicates:,} of "
                f"{summary.duplicates + summary.documents:,}). Turn `deduplicate` off to keep them."
            )
        warnings += _damage_warnings(" ".join(sample.text for sample in summary.samples))
        counts = {"files_read": self.read, "files_skipped": self.skipped, "litter": self.ignored}
        return summary.model_copy(update={**counts, "files": self.files, "warnings": warnings})

    def nothing_read(self, sources: Sequence[Source]) -> ReadError:
        if self.first_error is None:
            is_archive = len(sources) == 1 and not sources[0].in_folder
            name = printable(sources[0].name) if is_archive else "The corpus"
            return ReadError(f"{name} has no files, hidden ones aside.", "Give at least one file with text.")
        others = f" The {self.skipped - 1:,} other files gave no text either." if self.skipped > 1 else ""
        return ReadError(self.first_error.message + others, self.first_error.fix)


def _damage_warnings(sampled: str) -> Iterator[str]:
    """Warn of damage done before the file was saved. The text is kept, since a model may see it too."""
    if len(_MOJIBAKE.findall(sampled)) > 1:
        yield "The text has sequences such as `Ã©`, left by an earlier program that mistook its encoding."
    if sampled.count("\xa0") > sampled.count(" "):
        yield "Most spaces in the text are no-break spaces, so words will be learned without ordinary ones."


def _batches(
    sources: Sequence[Source], file_log: _FileLog, meter: Meter
) -> Generator[tuple[FileSummary, Batch], None, None]:
    with closing(ParserProcess(meter.limits)) as parser:
        for source in sources:
            with closing(unpack(source, file_log.options, meter)) as entries:
                for entry in entries:
                    if not isinstance(entry, Skipped):
                        yield from (
                            (entry.summary, batch) for batch in _read_or_skip(entry, parser, file_log)
                        )
                    elif entry.error:
                        file_log.add(FileSummary(name=entry.name), entry.error)
                    else:
                        file_log.ignored += 1
                    yield _BETWEEN_FILES, Batch()


def _read_or_skip(file: OpenFile, parser: ParserProcess, file_log: _FileLog) -> Iterator[Batch]:
    has_documents = False
    try:
        for batch in read_file(file, parser):
            has_documents = has_documents or bool(batch.texts)
            yield batch
        if not has_documents:
            raise ReadError(f"{file.name} holds no text.", "Check that it is the right file.")
    except ReadError as error:
        # Once some of a file is stored, leaving out the rest would pass off a part as the whole.
        if has_documents or not file.optional:
            raise
        file_log.add(file.summary, error)
    else:
        file_log.add(file.summary)
