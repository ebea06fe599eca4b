"""Each fault meets a job in every stage, on both set-ups. `Ledger.audit` says what must hold afterwards."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from support.gates import IN_A_TRANSACTION, STAGES
from support.resilience import faults
from support.resilience.deployment import SET_UPS, Deployment
from support.resilience.ledger import TIMEOUT_SECONDS, Ledger
from support.servers import wait_for
from wholeword_service.database.rows import JobRow

JOBS = len(STAGES) + 1
"""One job is held at two gates, as a whole and as a part. One more is queued, and one is half uploaded."""


class SharedDeployment:
    """The tests share this deployment. It is replaced if a failed test may have left it broken."""

    def __init__(self, set_up, folders):
        self.set_up, self.folders, self.stack, self.ledger = set_up, folders, ExitStack(), None

    def take(self):
        if self.ledger is None or not self.ledger.is_audited:
            self.stack.close()
            folder = self.folders.mktemp(self.set_up)
            deployment = self.stack.enter_context(Deployment(self.set_up, folder, len(STAGES)))
            self.ledger = self.stack.enter_context(Ledger(deployment))
        return self.ledger


@pytest.fixture(scope="module", params=SET_UPS)
def shared(request, tmp_path_factory):
    with (shared := SharedDeployment(request.param, tmp_path_factory)).stack:
        yield shared


@pytest.fixture
def ledger(shared):
    return shared.take()


@pytest.fixture
def deployment(ledger):
    return ledger.deployment


@pytest.fixture
def held(request, ledger, deployment):
    """Hold a job at every gate. `at` has their ids by gate, and `release` lets them and the upload go on."""
    gates, jobs, at, released = deployment.gates, [], {}, threading.Event()

    def release():
        gates.open_all()
        released.set()

    request.addfinalizer(release)
    # The last gate is closed first, so that no job meets a gate that is meant for another.
    for gate in reversed(STAGES):
        gates.close(gate)
        if not gate.startswith("count"):
            jobs.append(ledger.submit().result())
            at[gate] = gates.job_held_at(gate)
    at["count counting"] = gates.job_held_at("count counting")
    jobs.append(ledger.submit().result())
    scratch = deployment.service.settings.data_dir / "scratch"
    before = set(scratch.glob("*.lock"))
    ledger.submit(halfway=lambda: released.wait(TIMEOUT_SECONDS))
    wait_for(lambda: set(scratch.glob("*.lock")) - before, what="the upload to begin")
    ledger.refusals.clear()
    return SimpleNamespace(jobs=jobs, at=at, release=release)


def wait_for_log(deployment, job_ids, *events):
    def have_all():
        return set(job_ids) <= {
            line.get("job_id") for line in deployment.service.log_lines() if line["event"] in events
        }

    wait_for(have_all, TIMEOUT_SECONDS, f"{events} in the log")


def wait_for_refusal(ledger, code):
    wait_for(lambda: code in ledger.refusals, what=f"the upload to be refused as {code}")


def wait_until_down(deployment, part):
    """On a busy machine a healthy part may miss the check's time limit, and be named too."""
    wait_for(lambda: deployment.http.get("/readyz").json()["message"] == f"Down: {part}.", what=part)


def in_production(test):
    """Run a test only on the production set-up. It is deselected elsewhere, since a skip would fail in CI."""
    test.only_in = "production"
    return test


def test_jobs_go_on_while_the_api_is_dead(ledger, deployment, held):
    with faults.killed_api(deployment):
        held.release()
        wait_for(lambda: not ledger.count(JobRow, JobRow.finished_at.is_(None)), TIMEOUT_SECONDS)
        wait_for_refusal(ledger, "unreachable")
    assert ledger.audit().jobs == JOBS


def test_messages_lost_in_a_flush_are_sent_again(ledger, deployment, held):
    wait_for(lambda: deployment.backend.broker.depth("long"), what="the waiting job's message")
    with faults.flushed_broker(deployment):
        held.release()
    assert ledger.audit().jobs == JOBS


def test_duplicate_messages_run_nothing_twice(ledger, deployment, held):
    with faults.duplicate_messages(deployment):
        held.release()
    wait_for(lambda: not deployment.backend.broker.depth("long"), TIMEOUT_SECONDS, "the queue to empty")
    assert ledger.audit().jobs == JOBS
    lines = deployment.service.log_lines()
    started = [(line["job_id"], line["attempt"]) for line in lines if line["event"] == "job started"]
    assert len(set(started)) == len(started)


@in_production
def test_jobs_are_accepted_while_redis_is_dead(ledger, deployment, held):
    with faults.killed_redis(deployment):
        held.release()
        wait_until_down(deployment, "broker")
        assert ledger.submit().result()["status"] == "queued"
        wait_for_log(deployment, held.at.values(), "job ended")
    assert ledger.audit().jobs == JOBS + 1


@in_production
def test_finished_work_waits_for_postgresql_to_come_back(ledger, deployment, held):
    with faults.killed_postgresql(deployment):
        held.release()
        wait_until_down(deployment, "database")
        wait_for_refusal(ledger, "unavailable")
        finishing = [held.at["read finishing"], held.at["train finishing"]]
        wait_for_log(deployment, finishing, "could not commit; trying again")
    assert ledger.audit().jobs == JOBS


def test_jobs_that_need_the_storage_are_queued_until_it_is_back(ledger, deployment, held):
    with faults.storage_down(deployment):
        held.release()
        wait_until_down(deployment, "storage")
        wait_for_refusal(ledger, "unavailable")
        wait_for_log(deployment, held.at.values(), "job ended")
    audit = ledger.audit(may_fail_with=["unavailable"])
    assert audit.jobs == JOBS and audit.reruns >= 2


def test_a_full_disk_fails_jobs_clearly_and_they_can_be_retried(ledger, deployment, held):
    if not deployment.can_fill_disk:
        pytest.skip("this user may not mount a small file system")
    with faults.full_disk(deployment):
        held.release()
        wait_for_refusal(ledger, "disk_full")
        wait_for_log(deployment, [held.at["read reading"]], "job ended", "left a job to the sweeper")
    audit = ledger.audit(may_fail_with=["disk_full"])
    assert audit.jobs == JOBS and (audit.failures or audit.reruns)


def test_a_cancelled_job_stores_nothing(ledger, held):
    for job in held.jobs:
        assert ledger.http.json("POST", f"/v1/jobs/{job['id']}/cancel")["status"] == "cancelled"
    held.release()
    wait_for_log(ledger.deployment, held.at.values(), "job ended")
    assert {ledger.http.json("GET", f"/v1/jobs/{job['id']}")["status"] for job in held.jobs} == {"cancelled"}
    assert ledger.audit().jobs == JOBS


@pytest.mark.parametrize("what", ["corpus", "job"])
def test_nothing_is_made_from_what_was_deleted(ledger, held, what):
    for job in held.jobs:
        assert ledger.delete(job, what).is_success
    held.release()
    wait_for_log(ledger.deployment, held.at.values(), "job ended")
    ledger.wait_until_idle()
    assert len(ledger.http.json("GET", "/v1/tokenizers")["data"]) == 1
    assert ledger.audit().jobs == JOBS


@contextmanager
def racing_a_commit(ledger, request):
    """Yield a job whose result was written but not yet committed during `request(job)`, and the answer."""
    gates = ledger.deployment.gates
    gates.close(IN_A_TRANSACTION)
    job = ledger.submit().result()
    gates.job_held_at(IN_A_TRANSACTION)
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(request, job)
        # This gives the request time to reach the lock. The test must also pass if it comes later.
        time.sleep(0.2)
        gates.open_all()
        yield job, answer.result()


def test_a_cancel_that_loses_the_race_with_a_finish_says_so(ledger):
    def cancel(job):
        return ledger.request_until_answered("POST", f"/v1/jobs/{job['id']}/cancel")

    with racing_a_commit(ledger, cancel) as race:
        job, answer = race
    assert (answer.status_code, ledger.http.finished(job)["status"]) in [
        (409, "succeeded"),
        (200, "cancelled"),
    ]
    ledger.audit()


def test_a_delete_that_races_a_finish_names_the_tokenizer_that_remains(ledger):
    with racing_a_commit(ledger, lambda job: ledger.delete(job, "corpus")) as (job, answer):
        made = ledger.http.finished(job)["tokenizer_id"]
    deletion = answer.json()
    assert [each["id"] for each in deletion["remaining"]] == ([made] if made else [])
    assert deletion["cancelled_jobs"] == ([] if made else [job["id"]])
    ledger.audit()


@in_production
def test_a_worker_that_stalls_inside_a_transaction_loses_its_locks(ledger, deployment):
    deployment.gates.close(IN_A_TRANSACTION)
    ledger.submit()
    deployment.gates.job_held_at(IN_A_TRANSACTION)
    # This needs the workspace's lock, which that transaction holds.
    ledger.http.succeeded(ledger.submit().result())
    deployment.gates.open_all()
    assert ledger.audit().jobs == 2


def test_a_frozen_worker_that_wakes_late_changes_nothing(ledger, deployment, held):
    with ExitStack() as frozen:
        # A worker that was frozen while it held SQLite's one lock would only block everyone until it woke.
        with ExitStack() as locks:
            if deployment.is_embedded:
                locks.enter_context(deployment.backend.database.writing()).connection()
                locks.enter_context(faults.broker_file(deployment))
            frozen.enter_context(faults.frozen_worker(deployment))
        spare = deployment.start_worker(slots=1)
        held.release()
        ledger.wait_until_idle()
        before = ledger.http.json("GET", "/v1/jobs")
    frozen_log = deployment.workers[0].log
    wait_for(
        lambda: all(f'"job ended", "job_id": "{each}"' in frozen_log.read_text() for each in held.at.values())
    )
    assert ledger.http.json("GET", "/v1/jobs") == before
    assert ledger.audit().reruns >= len(STAGES) - 1
    deployment.end_worker(spare)


def test_a_killed_workers_jobs_run_again(ledger, deployment, held):
    # The new worker has one slot, since each slot would start a process.
    (worker,) = deployment.workers
    worker.options["env"]["WHOLEWORD_LONG_JOB_SLOTS"] = "1"
    with faults.killed_worker_parent(deployment):
        held.release()
    assert ledger.audit().reruns >= len(STAGES) - 1
    ledger.is_audited = False
