"""A `read` job turns the uploaded files of a corpus into shards."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy.orm import Session

from wholeword.corpus.shards import Shard
from wholeword.corpus.summary import CorpusSummary
from wholeword.reading.options import ReadOptions
from wholeword.reading.read import read_corpus
from wholeword.reading.source import Source
from wholeword_service.access.quotas import require_storage, storage_full, storage_left
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import CorpusRow, JobRow, Json
from wholeword_service.jobs import states
from wholeword_service.jobs.running import RunningJob
from wholeword_service.storage.reservations import Reservation, delete_files, discard, reserve

_WRITES_IN_FLIGHT = 4


class _ShardWriter:
    """This writer stores shards while the next ones are being read."""

    def __init__(
        self, scope: Scope, reservation: Reservation, free_bytes: int, threads: ThreadPoolExecutor
    ) -> None:
        self._scope, self._reservation, self._free_bytes, self._threads = (
            scope,
            reservation,
            free_bytes,
            threads,
        )
        self._writes: deque[Future[None]] = deque()
        self.stored_bytes = 0

    def store(self, index: int, shard: Shard) -> None:
        content = shard.to_bytes()
        self.stored_bytes += len(content)
        if self.stored_bytes > self._free_bytes:
            raise storage_full(self._scope)
        put = self._scope.backend.storage.put
        self._writes.append(self._threads.submit(put, self._reservation.key(index), content))
        self.wait(leaving=_WRITES_IN_FLIGHT)

    def wait(self, leaving: int = 0) -> None:
        while len(self._writes) > leaving:
            self._writes.popleft().result()


def run(running: RunningJob, request: Json) -> None:
    scope = running.scope
    with scope.reading() as session:
        corpus = resources.find(session, scope, CorpusRow, request["corpus"])
        # The upload is deleted when the shards are recorded, so its bytes count as free.
        free_bytes = storage_left(session, scope) + corpus.stored_bytes
    upload_prefix = str(corpus.upload_prefix)
    with reserve(scope.backend, corpus.id, "shards") as reservation:
        summary, stored_bytes = _write_shards(running, corpus, reservation, free_bytes)

        def record(session: Session, _: JobRow) -> None:
            row = resources.find(session, scope, CorpusRow, corpus.id)
            require_storage(session, scope, stored_bytes - row.stored_bytes)
            row.status, row.summary, row.stored_bytes = "ready", summary.model_dump(mode="json"), stored_bytes
            row.shard_prefix, row.upload_prefix = reservation.keep(session), None
            discard(session, upload_prefix)
            states.release_waiting(session, scope, row)

        running.finish(record, [])
    delete_files(scope.backend, upload_prefix)


def _write_shards(
    running: RunningJob, corpus: CorpusRow, reservation: Reservation, free_bytes: int
) -> tuple[CorpusSummary, int]:
    scope, options = running.scope, ReadOptions.model_validate(corpus.options)
    with TemporaryDirectory() as folder, ThreadPoolExecutor(2) as threads:
        sources = []
        for index, file in enumerate(corpus.files):
            running.progress("reading", 0)
            path = scope.backend.storage.as_file(f"{corpus.upload_prefix}/{index}", Path(folder, str(index)))
            sources.append(Source(file["name"], path))
        writer = _ShardWriter(scope, reservation, free_bytes, threads)
        summary = read_corpus(sources, options, scope.backend.limits, writer.store, running.progress)
        writer.wait()
    return summary, writer.stored_bytes
