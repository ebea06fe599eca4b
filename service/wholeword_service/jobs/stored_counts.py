"""Store word counts: those of a whole corpus for the next job, and those of a part for the job that asked."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from wholeword.corpus.counting.count import CountPlan
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword_service.database.rows import CountsRow, JobRow
from wholeword_service.jobs.running import RunningJob
from wholeword_service.storage.reservations import delete_files, discard, reserve
from wholeword_service.storage.stores import MissingFileError

_FILE = "counts"


@dataclass(frozen=True)
class StoredCounts:
    """Counts are keyed by the corpus's id. With its digest, one workspace could learn what another holds."""

    running: RunningJob
    corpus_id: str
    plan: CountPlan

    def _find(self, session: Session, shards: range) -> CountsRow | None:
        return session.get(CountsRow, (self.corpus_id, self.plan.key, shards.start, shards.stop))

    def has(self, shards: range) -> bool:
        with self.running.scope.reading() as session:
            return self._find(session, shards) is not None

    def load(self, shards: range) -> WordCounts | None:
        with self.running.scope.reading() as session:
            row = self._find(session, shards)
        if row is None:
            return None
        try:
            return WordCounts.from_bytes(self.running.scope.backend.storage.get(f"{row.prefix}/{_FILE}"))
        except MissingFileError:
            # Another job with the same plan has just used this part and deleted it.
            self.drop(shards)
            return None

    def save(self, shards: range, counts: WordCounts) -> None:
        backend, content = self.running.scope.backend, counts.to_bytes()
        with reserve(backend, self.corpus_id, "counts") as reservation:
            backend.storage.put(reservation.key(_FILE), content)

            def record(session: Session, _: JobRow) -> None:
                if self._find(session, shards) is None:
                    row = CountsRow(
                        corpus_id=self.corpus_id, plan_key=self.plan.key, stored_bytes=len(content)
                    )
                    row.first_shard, row.end_shard = shards.start, shards.stop
                    row.prefix = reservation.keep(session)
                    session.add(row)

            self.running.commit(record)

    def drop(self, shards: range) -> None:
        with self.running.scope.changing() as session:
            if row := self._find(session, shards):
                discard(session, row.prefix)
                session.delete(row)
        if row:
            delete_files(self.running.scope.backend, row.prefix)
