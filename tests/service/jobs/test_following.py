"""Followers share one watcher, and each still sees every change. No worker runs."""

import asyncio
import json

import httpx
import pytest
from sqlalchemy import update

from support.service import Service, notes
from wholeword_service.app import create_app
from wholeword_service.backend import Scope
from wholeword_service.database.rows import JobRow
from wholeword_service.jobs import queries
from wholeword_service.jobs.following.streaming import stream_events
from wholeword_service.startup import open_backend

STREAM = {"Accept": "text/event-stream"}


@pytest.fixture
def follow(tmp_path):
    """Run `test(app, http, job)` with a job that waits for its corpus."""

    async def run(app, test):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as http:
            job = (await http.post("/v1/jobs?filename=notes.jsonl", content=notes(20))).json()
            await asyncio.wait_for(test(app, http, job), 50)

    with open_backend(Service(tmp_path).settings) as backend:
        yield lambda test: asyncio.run(run(create_app(backend), test))


def test_followers_cause_no_reads_until_their_job_changes(follow, monkeypatch):
    reads, get_job = [], queries.get_job
    monkeypatch.setattr(queries, "get_job", lambda *given: (get_job(*given), reads.append(1))[0])

    async def test(app, http, job):
        path = f"/v1/jobs/{job['id']}"
        waits = asyncio.gather(*(http.get(f"{path}?wait=60") for _ in range(20)))
        streams = asyncio.gather(*(http.get(f"{path}/events", headers=STREAM) for _ in range(20)))
        while len(reads) < 40:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.5)
        await http.post(f"{path}/cancel")
        assert {each.json()["status"] for each in await waits} == {"cancelled"}
        assert {each.text.count("event: log") for each in await streams} == {2}
        # Each follower reads once. So does the cancelling, and the watcher twice for each kind of follower.
        assert len(reads) <= 45

    follow(test)


def test_a_stream_shows_progress_and_a_new_name_and_ends_at_a_deletion(follow):
    async def test(app, http, job):
        stream = stream_events(app.state.watcher, Scope(app.state.backend), job["id"], 0)

        async def next_job():
            return json.loads((await anext(stream)).rpartition(b"data: ")[2])

        assert await next_job() == job
        for done in (0.25, 0.5):
            with app.state.backend.database.writing() as session:
                session.execute(update(JobRow).filter_by(kind="read").values(stage_progress=done))
            while (await next_job())["stage_progress"] != done:
                pass
        await http.patch(f"/v1/jobs/{job['id']}", json={"name": "renamed"})
        assert (await next_job())["name"] == "renamed"
        await http.delete(f"/v1/jobs/{job['id']}")
        assert [message async for message in stream] == []

    follow(test)


def test_waits_end_at_a_deletion_and_when_the_server_stops(follow):
    async def test(app, http, job):
        corpus = f"/v1/corpora/{job['spec']['corpora'][0]['id']}"
        waits = [
            asyncio.create_task(http.get(f"{path}?wait=60")) for path in (f"/v1/jobs/{job['id']}", corpus)
        ]
        await asyncio.sleep(0.2)
        await http.delete(f"/v1/jobs/{job['id']}")
        assert (await waits[0]).status_code == 404
        app.state.watcher.is_stopping = True
        assert (await waits[1]).json()["status"] == "reading"

    follow(test)
