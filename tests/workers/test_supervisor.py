"""Lanes, cancelling, deadlines and draining. A job is made to last by freezing its process as it starts."""

import json
import os
import signal
from contextlib import ExitStack

import pytest

from support.servers import Redis, wait_for
from support.service import Service, notes

SHORT, LONG = notes(30), notes(300)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("workers"), short_job_bytes=len(LONG) // 2) as service:
        yield service.api_only()


@pytest.fixture(scope="module")
def api(service):
    return service.http


@pytest.fixture
def start_worker(service):
    yield lambda lane, **settings: service.start("worker", f"[{lane!r}]", **settings)
    for worker in service.processes[1:]:
        worker.kill()


def freeze_next_job(worker, earlier=0):
    """Gives the id of the job's process. It is new and still importing, so it holds no lock."""

    def started():
        lines = [json.loads(line) for line in worker.log.read_text().split("\n")[:-1]]
        return [line["pid"] for line in lines if line["event"] == "job started"][earlier:]

    (pid,) = wait_for(started, what="a job to start")
    os.kill(pid, signal.SIGSTOP)
    return pid


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def status(api, job):
    return api.json("GET", f"/v1/jobs/{job['id']}")["status"]


def test_a_long_job_holds_up_no_short_one_and_dies_alone(api, start_worker):
    worker, _ = start_worker("long"), start_worker("short")
    long = api.submit(LONG)
    pid = freeze_next_job(worker)
    api.succeeded(api.submit(SHORT))
    assert status(api, long) == "queued"
    os.kill(pid, signal.SIGKILL)
    error = api.finished(long)["error"]
    assert (error["code"], "max_distinct_words" in error["fix"]) == ("process_killed", True)
    api.succeeded(api.json("POST", f"/v1/jobs/{long['id']}/retry"))


@pytest.fixture(scope="module")
def corpora(api, service):
    """A corpus that has been read, for the long lane."""
    worker, corpus = service.start("worker", "['long']"), api.upload("corpora", LONG, "notes.jsonl")
    assert api.json("GET", f"/v1/corpora/{corpus['id']}", params={"wait": 60})["status"] == "ready"
    worker.stop()
    return [corpus["id"]]


def test_a_job_that_is_cancelled_or_overdue_is_stopped_though_it_hangs(api, corpora, start_worker):
    tokenizers = api.json("GET", "/v1/tokenizers")
    cancelled, overdue = api.submit(corpora=corpora), api.submit(corpora=corpora)
    worker = start_worker("long", job_deadline_seconds=2)
    first = freeze_next_job(worker)
    assert api.json("POST", f"/v1/jobs/{cancelled['id']}/cancel")["status"] == "cancelled"
    second = freeze_next_job(worker, earlier=1)
    assert is_gone(first)
    assert api.finished(overdue)["error"]["code"] == "deadline_exceeded"
    wait_for(lambda: is_gone(second), what="the overdue job's process to end")
    assert (status(api, cancelled), api.json("GET", "/v1/tokenizers")) == ("cancelled", tokenizers)


def test_a_job_that_outlasts_the_drain_goes_back_to_the_queue(api, corpora, start_worker):
    job, worker = api.submit(corpora=corpora), start_worker("long", drain_seconds=0.1)
    pid = freeze_next_job(worker)
    assert (worker.stop(), is_gone(pid), status(api, job)) == (0, True, "queued")
    assert "shutting down" in api.events(job)[-1]["message"]
    api.json("DELETE", f"/v1/jobs/{job['id']}")


@pytest.mark.parametrize("broker", ["sqlite", "redis"])
def test_on_sigterm_a_worker_finishes_its_job_and_starts_no_other(tmp_path, broker):
    with ExitStack() as stack:
        url = stack.enter_context(Redis()).url if broker == "redis" else None
        service = stack.enter_context(Service(tmp_path, broker_url=url, short_job_bytes=0)).api_only()
        uploaded = [service.http.upload("corpora", SHORT, "notes.jsonl")["id"] for _ in range(2)]
        worker = service.start("worker", "['long']", drain_seconds=120)
        pid = freeze_next_job(worker)
        worker.popen.terminate()
        wait_for(lambda: "draining" in worker.log.read_text(), what="the drain to begin")
        os.kill(pid, signal.SIGCONT)
        assert worker.popen.wait(60) == 0
        statuses = [service.http.json("GET", f"/v1/corpora/{each}")["status"] for each in uploaded]
        assert statuses == ["ready", "reading"]
