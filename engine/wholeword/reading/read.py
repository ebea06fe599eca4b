"""This module reads a corpus's files into shards, and summarises what was read."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice, takewhile
from math import inf

from wholeword.corpus.shards import Shard
from wholeword.corpus.summary import CorpusSummary, FileSummary
from wholeword.errors import ReadError
from wholeword.limits import MIB, Limits
from wholeword.progress import Progress, silent
from wholeword.reading.checks.companions import companion_content
from wholeword.reading.checks.file_log import FileLog
from wholeword.reading.checks.option_use import refuse_unused_options
from wholeword.reading.checks.prose import ProseCheck
from wholeword.reading.collecting import Collector
from wholeword.reading.dispatch import read_file
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.options import ReadOptions
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.source import AnySource, Source, StreamedSource
from wholeword.reading.streams.byte_streams import Meter
from wholeword.reading.streams.unpacking import Skipped, unpack

# The check of a file's start passes once it has taken this many steps or bytes.
_CHECKED_STEPS = 200
_CHECKED_BYTES = 96 * MIB
_BETWEEN_FILES = FileSummary(name="")


class _CheckedEnough(Exception):
    pass


def check_source(source: Source, options: ReadOptions, limits: Limits, among_others: bool = False) -> None:
    """Raise what reading would raise at the start of a file. Passing does not vouch for the rest of it."""

    def stop_when_enough(size: int) -> None:
        if size > _CHECKED_BYTES:
            raise _CheckedEnough

    file_log = FileLog(options, among_others)
    try:
        with closing(_batches([source], file_log, Meter(limits, watch=stop_when_enough))) as batches:
            for steps, (_, batch) in enumerate(islice(batches, _CHECKED_STEPS), 1):
                if batch.texts or steps == _CHECKED_STEPS:
                    return
    except _CheckedEnough:
        return
    if not (among_others and file_log.companions):
        raise file_log.nothing_read([source])


def read_corpus(
    sources: Sequence[AnySource],
    options: ReadOptions,
    limits: Limits,
    store: Callable[[int, Shard], None],
    progress: Progress = silent,
    watch: Callable[[FileSummary, Batch], bool] = lambda file, batch: True,
) -> CorpusSummary:
    """Call `store` with each shard in turn. After an error, the caller discards what was stored.

    `watch` sees each batch with its file, and ends the reading early by returning False.
    """
    file_log, meter = FileLog(options, len(sources) > 1), Meter(limits)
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
            if not watch(file, batch) and batch.texts:
                # One more step lets the file be summarised.
                file_log.is_stopped = True
                next(batches, None)
                break
        summary = collector.finish()
    if not summary.documents:
        raise file_log.nothing_read(sources)
    if not file_log.is_stopped:
        file_log.check()
    progress("reading", 1.0)
    return file_log.added_to(summary)


def _size(source: AnySource) -> float:
    if isinstance(source, StreamedSource):
        return inf if source.size is None else source.size
    try:
        return source.path.stat().st_size
    except OSError:
        return 0


def _batches(
    sources: Sequence[AnySource], file_log: FileLog, meter: Meter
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
                        file_log.add_skipped(FileSummary(name=entry.name), entry.error)
                    else:
                        file_log.ignored += 1
                    yield _BETWEEN_FILES, Batch()


def _read_or_skip(file: OpenFile, parser: ParserProcess, file_log: FileLog) -> Iterator[Batch]:
    file.among_others = file.optional or file_log.has_several_sources
    has_documents, prose = False, ProseCheck()
    try:
        if content := companion_content(file):
            file_log.add_companion(file, content)
            return
        for batch in takewhile(lambda _: not file_log.is_stopped, read_file(file, parser)):
            if file.options.group_field and batch.texts and not batch.groups:
                message = f"{file.name} is not read as records, so it has no `group_field`."
                raise ReadError(message, "Give records with that field, and do not set `document` to `file`.")
            if batch.texts and not (has_documents or file.among_others):
                refuse_unused_options(file)
            has_documents = has_documents or bool(batch.texts)
            prose.add(batch)
            yield batch
        if not has_documents:
            raise ReadError(
                f"{file.name} holds no text{_hidden_aside(file)}.", "Check that it is the right file."
            )
    except ReadError as error:
        # Once some of a file is stored, leaving out the rest would pass off a part as the whole.
        if has_documents or not file.optional:
            raise
        file_log.add_skipped(file.summary, error)
    else:
        prose.note(file, file_log.read)
        file_log.add_read(file)


def _hidden_aside(file: OpenFile) -> str:
    return " but what is hidden" if any(note.kind.startswith("hidden") for note in file.summary.notes) else ""
