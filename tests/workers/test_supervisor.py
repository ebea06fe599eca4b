"""Workers keep lanes apart, and stop, time out and drain jobs. A job at a closed gate is one that hangs."""

import os
import signal
from contextlib import ExitStack

import psutil
import pytest

from support.gates import RUNNER_STARTING, Gates
from support.servers import Redis, wait_for
from support.service import Service, notes

SHORT, LONG = notes(30), notes(300)
READING, TRAINING = "read reading", "train training"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    with Service(folder, Gates(folder / "gates"), short_job_bytes=len(LONG) // 2) as service:
        yield service.api_only()


@pytest.fixture(scope="module")
def api(service):
    return service.http


@pytest.fixture(scope="module")
def corpora(api, service):
    """This corpus has been read, and is large enough for the long lane."""
    worker, corpus = service.start("worker", "['long']"), api.upload("corpora", LONG, "notes.jsonl")
    wait_for(lambda: api.json("GET", f"/v1/corpora/{corpus['id']}")["status"] == "ready", 600, "the corpus")
    worker.stop()
    return [corpus["id"]]


@pytest.fixture
def start_worker(service, api):
    """Each test starts its own workers. It leaves no worker, no closed gate and no job to the next."""
    yield lambda lane, **settings: service.start("worker", f"[{lane!r}]", **settings)
    for worker in service.processes[1:]:
        worker.kill()
    service.gates.open_all()
    for job in api.json("GET", "/v1/jobs")["data"]:
        api.json("DELETE", f"/v1/jobs/{job['id']}")


def runner_held_at(service, gate):
    return service.runner_of(service.gates.job_held_at(gate))


def status(api, job):
    return api.json("GET", f"/v1/jobs/{job['id']}")["status"]


def test_a_long_job_blocks_no_short_one_and_dies_alone(service, api, start_worker):
    start_worker("long"), start_worker("short")
    service.gates.close(READING)
    long = api.submit(LONG)
    pid = runner_held_at(service, READING)
    api.succeeded(api.submit(SHORT))
    assert status(api, long) == "queued"
    os.kill(pid, signal.SIGKILL)
    error = api.finished(long)["error"]
    assert (error["code"], "max_distinct_words" in error["fix"]) == ("process_killed", True)
    api.succeeded(api.json("POST", f"/v1/jobs/{long['id']}/retry"))


def test_a_cancelled_job_is_stopped_though_it_hangs(service, api, corpora, start_worker):
    tokenizers = api.json("GET", "/v1/tokenizers")
    service.gates.close(TRAINING)
    job, _ = api.submit(corpora=corpora), start_worker("long")
    pid = runner_held_at(service, TRAINING)
    assert api.json("POST", f"/v1/jobs/{job['id']}/cancel")["status"] == "cancelled"
    wait_for(lambda: not psutil.pid_exists(pid), what="the cancelled job's process to end")
    assert (status(api, job), api.json("GET", "/v1/tokenizers")) == ("cancelled", tokenizers)


def test_an_overdue_job_is_stopped_though_it_hangs(service, api, corpora, start_worker):
    tokenizers = api.json("GET", "/v1/tokenizers")
    # A job that has not even begun cannot notice its deadline, however slow the machine is.
    service.gates.close(RUNNER_STARTING)
    job, _ = api.submit(corpora=corpora), start_worker("long", job_deadline_seconds=0.1)
    assert api.finished(job)["error"]["code"] == "deadline_exceeded"
    pid = service.runner_of(job["id"])
    wait_for(lambda: not psutil.pid_exists(pid), what="the overdue job's process to end")
    assert api.json("GET", "/v1/tokenizers") == tokenizers


def test_a_job_that_outlasts_the_drain_goes_back_to_the_queue(service, api, corpora, start_worker):
    service.gates.close(TRAINING)
    job, worker = api.submit(corpora=corpora), start_worker("long", drain_seconds=0.1)
    pid = runner_held_at(service, TRAINING)
    assert (worker.stop(), psutil.pid_exists(pid), status(api, job)) == (0, False, "queued")
    assert "shutting down" in api.events(job)[-1]["message"]


@pytest.mark.parametrize("broker", ["sqlite", "redis"])
def test_on_sigterm_a_worker_finishes_its_job_and_starts_no_other(tmp_path, broker):
    gates = Gates(tmp_path / "gates")
    with ExitStack() as stack:
        url = stack.enter_context(Redis()).url if broker == "redis" else None
        service = stack.enter_context(Service(tmp_path, gates, broker_url=url, short_job_bytes=0)).api_only()
        uploaded = [service.http.upload("corpora", SHORT, "notes.jsonl")["id"] for _ in range(2)]
        gates.close(READING)
        worker = service.start("worker", "['long']", drain_seconds=120)
        gates.job_held_at(READING)
        worker.popen.terminate()
        wait_for(lambda: "draining" in worker.log.read_text(), what="the drain to begin")
        gates.open_all()
        assert worker.popen.wait(120) == 0
        statuses = [service.http.json("GET", f"/v1/corpora/{each}")["status"] for each in uploaded]
        assert statuses == ["ready", "reading"]
