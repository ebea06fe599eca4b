"""Workspaces take turns in a lane, and uploads count against the queue's limit."""

import pytest
from sqlalchemy import select

from support.service import Service, notes
from wholeword.reading.source import Source
from wholeword_service.access import keys
from wholeword_service.access.quotas import describe_workspace
from wholeword_service.backend import Scope
from wholeword_service.corpora.queries import create_corpus
from wholeword_service.database.rows import CorpusRow
from wholeword_service.errors import QueueFullError
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_new
from wholeword_service.jobs.kinds import training
from wholeword_service.schemas import CorpusOptions, TrainingRequest
from wholeword_service.startup import open_backend
from wholeword_workers.leases import claim


@pytest.fixture
def backend(tmp_path):
    with open_backend(Service(tmp_path, workspace_queued_jobs=2).settings) as backend:
        yield backend


def new_scope(backend, workspace):
    return Scope(
        backend, keys.caller_with_key(backend, keys.create_key(backend, "", workspace).secret).workspace_id
    )


def test_workspaces_take_turns_and_each_keeps_its_own_order(backend):
    scopes = {name: new_scope(backend, name) for name in "abc"}

    def queue(name, count):
        with scopes[name].changing() as session:
            for number in range(count):
                states.create(session, scopes[name], "train", f"{name}{number}", {}, [])
        publish_new(backend)

    def finish(attempt):
        with attempt.fenced() as (session, job):
            states.succeed(session, job, None, [])
        return job.name

    queue("a", 24)
    assert [finish(claim(backend, "short")) for _ in range(3)] == ["a0", "a1", "a2"]
    running = claim(backend, "short")
    queue("b", 3)
    queue("c", 1)
    assert finish(running) == "a3"
    order = [finish(claim(backend, "short")) for _ in range(24)]
    assert order[:8] == ["b0", "c0", "a4", "b1", "a5", "b2", "a6", "a7"]
    assert claim(backend, "short") is None


def test_uploads_count_against_the_queue_unless_a_job_stands_for_them(backend, tmp_path):
    scope = Scope(backend)

    def upload(scope):
        (tmp_path / "upload").write_bytes(notes(20))
        return create_corpus(scope, [Source("notes.jsonl", tmp_path / "upload")], CorpusOptions()).id

    first, _ = upload(scope), upload(scope)
    with pytest.raises(QueueFullError):
        upload(scope)
    with scope.reading() as session:
        assert len(session.scalars(select(CorpusRow)).all()) == len(backend.storage.all_keys()) == 2
    training.submit(scope, request := TrainingRequest(corpora=[first]))
    usage = describe_workspace(scope, keys.Caller(scope.workspace_id, "default"))
    assert (usage.queued_jobs, usage.queued_uploads) == (1, 1)
    with pytest.raises(QueueFullError):
        training.submit(scope, request)
    upload(new_scope(backend, "other"))
    while claim(backend, "short"):
        pass
    upload(scope)
