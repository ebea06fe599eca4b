"""Count a corpus once, on as many workers as are free.

A job offers parts of its corpus as `count` jobs. When it needs a part that no worker has started, it takes
the part back. So it never waits for a slot, and it adds the parts up in order, as one process would.
"""

import time
from collections.abc import Iterator

from sqlalchemy.orm import Session

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import (
    CountPlan,
    combine_counts,
    count_corpus,
    count_shards,
    shard_groups,
)
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.progress import Progress, part_of
from wholeword_service.database import resources
from wholeword_service.database.rows import JobRow, Json
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_new
from wholeword_service.jobs.opening import WorkspaceOpener
from wholeword_service.jobs.running import RunningJob
from wholeword_service.jobs.stored_counts import StoredCounts

_PARTS_AHEAD = 64
"""This bounds the parts that are counted but not yet added up, and so the storage that they take."""


def count_once(
    running: RunningJob, opener: WorkspaceOpener, corpus: Corpus, plan: CountPlan, progress: Progress
) -> WordCounts:
    corpus_id = opener.id_of(corpus)
    if corpus_id is None:
        return count_corpus(corpus, plan, progress)
    stored, whole = StoredCounts(running, corpus_id, plan), range(corpus.summary.shards)
    progress("counting", 0)
    if (counts := stored.load(whole)) is not None:
        _note(running, "Used the word counts of an earlier job.")
        return counts
    counts = combine_counts(_FanOut(stored, corpus, progress).parts(), plan)
    stored.save(whole, counts)
    return counts


def _note(running: RunningJob, message: str) -> None:
    running.commit(lambda session, job: states.record(session, job, "note", message))


class _FanOut:
    def __init__(self, stored: StoredCounts, corpus: Corpus, progress: Progress) -> None:
        self._stored, self._running, self._corpus, self._progress = stored, stored.running, corpus, progress
        self._groups = shard_groups(corpus.summary.shards, stored.plan)
        self._offered: dict[int, str] = {}
        """This maps the index of each part that is on offer to the id of its job."""
        self._next_to_offer = 1
        self._counted_here = 0

    def parts(self) -> Iterator[WordCounts]:
        for index in range(len(self._groups)):
            self._offer(min(index + 1 + _PARTS_AHEAD, len(self._groups)))
            yield self._obtain(index, part_of(self._progress, index, len(self._groups)))
        if (parts := len(self._groups)) > 1:
            _note(self._running, f"Counted in {parts} parts, {parts - self._counted_here} by other workers.")

    def _offer(self, end: int) -> None:
        def add_jobs(session: Session, job: JobRow) -> dict[int, str]:
            return {index: self._add_job(session, job, index) for index in range(self._next_to_offer, end)}

        if self._next_to_offer < end:
            self._offered |= self._running.commit(add_jobs)
            self._next_to_offer = end
            publish_new(self._running.scope.backend)

    def _add_job(self, session: Session, parent: JobRow, index: int) -> str:
        corpus_id, group = self._stored.corpus_id, self._groups[index]
        request = {
            "corpus": corpus_id,
            "plan": self._stored.plan.to_json(),
            "shards": [group.start, group.stop],
        }
        scope, name = self._running.scope, f"part {index}"
        return states.create(session, scope, "count", name, request, [corpus_id], parent_id=parent.id).id

    def _take_back(self, index: int) -> bool:
        """Withdraw a part's job. Return False if another worker is counting the part."""

        def remove_unless_running(session: Session, _: JobRow) -> bool:
            part = session.get(JobRow, self._offered[index], with_for_update=True)
            if part is not None and part.status == "running":
                return False
            if part is not None:
                resources.remove(session, part)
            return True

        if index in self._offered and not self._running.commit(remove_unless_running):
            return False
        self._offered.pop(index, None)
        return True

    def _obtain(self, index: int, progress: Progress) -> WordCounts:
        while not self._take_back(index):
            progress("counting", 0)
            self._count_later_part(index, progress)
        group = self._groups[index]
        if (counts := self._stored.load(group)) is None:
            return self._count(group, progress)
        self._stored.drop(group)
        return counts

    def _count_later_part(self, awaited: int, progress: Progress) -> None:
        """Count a part that is needed later, while another worker finishes the awaited one."""
        later = next(
            (index for index in list(self._offered) if index > awaited and self._take_back(index)), None
        )
        if later is None:
            time.sleep(0.1)
        elif not self._stored.has(group := self._groups[later]):
            self._stored.save(group, self._count(group, lambda stage, _: progress(stage, 0)))

    def _count(self, group: range, progress: Progress) -> WordCounts:
        self._counted_here += 1
        return count_shards(self._corpus, group, self._stored.plan, progress)


def run(running: RunningJob, request: Json) -> None:
    """Count one part for the job that offered it."""
    plan, group = CountPlan.from_json(request["plan"]), range(*request["shards"])
    corpus = WorkspaceOpener(running.scope).corpus(request["corpus"])
    counts = count_shards(corpus, group, plan, running.progress)
    StoredCounts(running, request["corpus"], plan).save(group, counts)
    running.finish(lambda *_: None, [])
