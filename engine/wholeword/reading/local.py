"""This module opens files, folders, `s3://` addresses and text in memory as a corpus."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Lock
from typing import IO

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Shard
from wholeword.corpus.summary import FileSummary
from wholeword.errors import ReadError, SpecError, WholewordError
from wholeword.limits import MIB, Limits
from wholeword.progress import Progress, silent
from wholeword.reading.buckets import address_of, find_objects
from wholeword.reading.files import Batch
from wholeword.reading.options import ReadOptions
from wholeword.reading.read import read_corpus
from wholeword.reading.records.fields import is_prose
from wholeword.reading.source import AnySource, Source, StreamedSource
from wholeword.reading.streams.unpacking import is_ignored_file, printable
from wholeword.spec import Preset

Location = Path | StreamedSource

_FILE_SUFFIX = re.compile(r"\.[A-Za-z]\w{0,7}")
_SCHEME = re.compile(r"[a-z][a-z\d]+:")

IN_MEMORY_BYTES = 6 * MIB
"""More memory would be no faster, since the operating system caches the temporary file."""


@contextmanager
def open_corpus(
    paths: Sequence[Location],
    options: ReadOptions,
    limits: Limits,
    progress: Progress = silent,
    domain: Preset | None = None,
    *,
    watch: Callable[[int, Shard], None] | None = None,
    watch_batches: Callable[[FileSummary, Batch], bool] = lambda file, batch: True,
    keep_text: bool = True,
) -> Iterator[Corpus]:
    """Read a corpus, and show each shard to `watch`. Without `keep_text`, only the first shard is kept."""

    def store(index: int, shard: Shard) -> None:
        if keep_text or not index:
            shards.store(shard)
        if watch:
            watch(index, shard)

    check_options(paths, options.model_dump())
    sources = find_sources(paths)
    with ExitStack() as cleanup:
        shards = _LocalShards(cleanup)
        summary = read_corpus(sources, options, limits, store, progress, watch_batches)
        shards.wait()
        yield Corpus(corpus_name(paths), summary, shards.load, domain)


def corpus_name(paths: Sequence[Location]) -> str:
    first = paths[0].absolute() if isinstance(paths[0], Path) else paths[0]
    return printable(first.name) + (f" and {len(paths) - 1} more" if paths[1:] else "")


def check_options(paths: Sequence[Location], options: Mapping[str, object]) -> None:
    """Refuse the options that say how bytes become text, if some of the text is in memory."""
    given = [name for name in ("encoding", "term_encoding", "format") if options.get(name)]
    if given and any(isinstance(each, StreamedSource) for each in paths):
        raise SpecError(f"`{given[0]}` describes files, but this text is in memory.", "Leave it out.")


def find_sources(paths: Sequence[Location]) -> list[AnySource]:
    """List the files named and those in the folders named, by path. Links to folders are not followed."""
    sources: list[AnySource] = []
    for path in paths:
        if isinstance(path, StreamedSource):
            sources.append(path)
        elif address := address_of(path):
            sources += find_objects(address)
        elif path.is_dir():
            sources += [Source(str(each.relative_to(path)), each, in_folder=True) for each in _walk(path)]
        elif path.exists():
            sources.append(Source(path.name, path))
        else:
            raise _missing(path)
    return sources


def find_glossary(path: Location) -> AnySource:
    sources = [] if isinstance(path, Path) and path.is_dir() else find_sources([path])
    if not sources or sources[0].in_folder:
        raise ReadError(f"{corpus_name([path])} is a folder.", "Give the one file that lists the terms.")
    return sources[0]


def _missing(path: Path) -> WholewordError:
    name, wrap = str(path), "In Python, give text that is in memory as `wholeword.Texts(strings)`."
    if path.parts[1:] and _SCHEME.fullmatch(path.parts[0]):
        return ReadError(
            f"{path.parts[0]}// addresses are not read.", "Download the file, or give an s3:// address."
        )
    if _FILE_SUFFIX.fullmatch(path.suffix) or (path.parts[1:] and os.path.isdir(path.parts[0])):
        return ReadError(f"{printable(name)} does not exist.", "Check the path.")
    # The message does not repeat what may be a document.
    if is_prose(name) or "\n" in name:
        return SpecError(
            "A path was expected, but this reads like a sentence, and no file has that name.", wrap
        )
    return ReadError(f"{printable(name)} does not exist.", f"Check the path. {wrap}")


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        message = f"{printable(str(folder))} cannot be listed: {error.strerror}."
        raise ReadError(message, "Check its permissions.") from None
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and not is_ignored_file(entry.name):
            yield from _walk(Path(entry.path))
        # Opening a pipe would wait for ever. All else is listed, so that what is skipped is counted.
        elif entry.is_file() or entry.is_dir() or not os.path.exists(entry.path):
            yield Path(entry.path)


class _LocalShards:
    """The first shard stays in memory. The rest go to a nameless file, which even a crash removes."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._in_memory: list[Shard] = []
        self._spooled: list[tuple[IO[bytes], int, int, int]] = []
        self._bytes = 0
        self._spool: IO[bytes] | None = None
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None
        self._lock = Lock()

    def store(self, shard: Shard) -> None:
        """Write the shard while the next is being read. Call `wait` after the last one."""
        self._bytes += len(shard.text)
        if self._bytes <= IN_MEMORY_BYTES:
            self._in_memory.append(shard)
            return
        self.wait()
        if self._spool is None:
            with _explaining_lack_of_space():
                self._spool = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._cleanup.enter_context(self._writer)
        self._writing = self._writer.submit(self._write, self._spool, shard)

    def wait(self) -> None:
        if self._writing:
            with _explaining_lack_of_space():
                self._writing.result()

    def load(self, index: int) -> Shard:
        if index < len(self._in_memory):
            return self._in_memory[index]
        spool, start, index_bytes, text_bytes = self._spooled[index - len(self._in_memory)]
        with self._lock:
            spool.seek(start)
            stored_index, text = spool.read(index_bytes), spool.read(text_bytes)
        return Shard.from_bytes(stored_index, text)

    def _write(self, spool: IO[bytes], shard: Shard) -> None:
        self._spooled.append(
            (spool, spool.tell(), spool.write(shard.stored_index()), spool.write(shard.text))
        )
        spool.flush()


@contextmanager
def _explaining_lack_of_space() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"The corpus cannot be kept in {tempfile.gettempdir()}: {error.strerror}."
        raise ReadError(message, "Free some space there, or set TMPDIR to another folder.") from None
