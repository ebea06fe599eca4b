"""A ledger records what a retrying client has asked of a `Deployment`, and audits what became of it."""

import hashlib
import json
import re
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx
from sqlalchemy import func, select

from support.corpora import clinical_notes
from support.resilience.recipes import BASE, RECIPES
from support.servers import wait_for
from support.service import TERMS, json_lines, refusal
from wholeword_service.database import rows

SECRET = "Quixotica"
# The repeated words give an extension some phrases to learn.
NOTES = json_lines(f"{SECRET}: {note} Seen on the ward by the team." for note in clinical_notes(100))
TIMEOUT_SECONDS = 300

_FINAL_EVENTS = ("succeeded", "failed", "cancelled")
_ID = re.compile(rb"[a-z]{3}_[0-9a-f]{26}")


@dataclass
class Audit:
    jobs: int
    reruns: int
    """This counts the attempts beyond the first, of the jobs and of the reading of their corpora."""
    failures: list[str]
    """These are the error codes of the jobs that failed. Each then succeeded when it was retried."""


class Ledger:
    def __init__(self, deployment, recipes=("bpe",)):
        self.deployment, self.http = deployment, deployment.http
        self.refusals = []
        """These are the codes of the answers that said to try again. `unreachable` means no answer."""
        self._submissions, self._deleted = [], set()
        self._threads, self._closed = ThreadPoolExecutor(16), threading.Event()
        self._result_collections = {RECIPES[name].results for name in recipes}
        self._expected, self._base = {}, ""
        if any(BASE in json.dumps(RECIPES[name].request) for name in recipes):
            self._base = self.http.train(NOTES, name="base", **RECIPES["bpe"].request)["id"]
            self._delete_everything()
        for name in recipes:
            self._expected[name] = self._result_of(self.http.succeeded(self.submit(name).result()))
        self.audit()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._threads.shutdown(wait=False)

    def submit(self, recipe="bpe", halfway=None):
        """Send a job until it is accepted, and return a future of it. `halfway` is called in mid-upload."""
        # The job and its result are named after the recipe.
        request = json.dumps({**RECIPES[recipe].request, "name": recipe}).replace(BASE, self._base)
        notes = {"file": ("notes.jsonl", NOTES)}

        def send():
            if (route := RECIPES[recipe].route) == "jobs":
                files = {**notes, "terms": ("terms.txt", TERMS)}
                return self._post(route, halfway, files=files, data={"spec": request})
            corpus = self._post("corpora", halfway, files=notes)
            return self._post(route, None, json={**json.loads(request), "corpus": corpus["id"]})

        self.is_audited = False
        self._submissions.append(self._threads.submit(send))
        return self._submissions[-1]

    def _post(self, route, halfway, **request):
        built = self.http.build_request("POST", f"/v1/{route}", **request)
        body = built.read()
        headers = {name: built.headers[name] for name in ("Content-Type", "Content-Length")}
        headers["Idempotency-Key"] = secrets.token_hex(8)

        def content():
            yield body[: len(body) // 2]
            if halfway:
                halfway()
            yield body[len(body) // 2 :]

        response = self.request_until_answered("POST", f"/v1/{route}", content, headers)
        assert response.is_success, response.text
        return response.json()

    def request_until_answered(self, method, path, content=lambda: None, headers=None):
        """Repeat a request, and return the first answer that is not an outage."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:
            try:
                response = self.http.request(method, path, content=content(), headers=headers)
                if response.status_code not in (408, 503, 507):
                    return response
                self.refusals.append(refusal(response)[1])
            except httpx.TransportError:
                self.refusals.append("unreachable")
            assert time.monotonic() < deadline and not self._closed.wait(0.3), self.refusals[-1]

    def delete(self, job, what):
        """Delete the `job` or its `corpus`, as `what` says."""
        self._deleted.add((job["id"], what))
        corpus = job["spec"].get("corpus") or job["spec"]["corpora"][0]["id"]
        path = f"jobs/{job['id']}" if what == "job" else f"corpora/{corpus}"
        return self.request_until_answered("DELETE", f"/v1/{path}")

    def count(self, table, *where):
        with self.deployment.backend.database.reading() as session:
            return session.scalar(select(func.count()).select_from(table).where(*where))

    def wait_until_idle(self):
        accepted = [submission.result() for submission in self._submissions]
        assert self.request_until_answered("GET", "/readyz").is_success
        unfinished = rows.JobRow.finished_at.is_(None)
        wait_for(lambda: not self.count(rows.JobRow, unfinished), TIMEOUT_SECONDS, "every job to end")
        return accepted

    def audit(self, may_fail_with=()):
        """Check all that was submitted since the last audit.

        Then delete it, and check that nothing is left.
        """
        accepted = self.wait_until_idle()
        kept = [job["id"] for job in accepted if (job["id"], "job") not in self._deleted]
        jobs = self._list("jobs")
        assert sorted(job["id"] for job in jobs) == sorted(kept), "Each request makes exactly one job."
        reruns = self._reruns()
        failures = [job["error"] for job in jobs if job["status"] == "failed"]
        assert all(error["code"] in may_fail_with and error["fix"] for error in failures), failures
        self._check_final_states(jobs, accepted)
        self._check_final_states(self._retry([job for job in jobs if job["status"] != "succeeded"]), accepted)
        self._wait_for_no_orphans()
        self._delete_everything()
        self._check_logs()
        self._submissions, self._deleted, self.is_audited = [], set(), True
        return Audit(len(accepted), reruns, [error["code"] for error in failures])

    def _list(self, collection):
        listed = self.request_until_answered("GET", f"/v1/{collection}?limit=1000").json()["data"]
        return [each for each in listed if each["id"] != self._base]

    def _reruns(self):
        with self.deployment.backend.database.reading() as session:
            return sum(max(attempt - 1, 0) for attempt in session.scalars(select(rows.JobRow.attempt)))

    def _result_of(self, job):
        """Return checksums of the bytes that are served, and not those that the service says they have."""
        path = f"/v1/{RECIPES[job['name']].results}/{job['result_id']}"
        result = self.http.json("GET", path)
        own = {name: value for name, value in result.items() if name not in ("created_at", "stored_bytes")}
        contents = {"": json.dumps(own).encode()} if job["kind"] != "train" else {}
        routes = [f"files/{file['name']}" for file in result.get("files", ())]
        for route in [*routes, *(["report", "terms?format=csv"] if job["kind"] != "advise" else [])]:
            contents[route] = self.http.get(f"{path}/{route}").raise_for_status().content
        # Each job has its own corpus, so the ids differ.
        return {
            route: hashlib.sha256(_ID.sub(b"", content)).hexdigest() for route, content in contents.items()
        }

    def _check_final_states(self, jobs, accepted):
        results = [each for collection in self._result_collections for each in self._list(collection)]
        makers = [each["job_id"] for each in results]
        assert len(set(makers)) == len(makers) and set(makers) <= {job["id"] for job in accepted}
        for job in jobs:
            events = self.http.json("GET", f"/v1/jobs/{job['id']}/events", params={"limit": 1000})["data"]
            assert [event["id"] for event in events] == list(range(1, len(events) + 1))
            final_events = [event for event in events if event["type"] in _FINAL_EVENTS]
            retries = [event for event in events if event["message"] == "Retried."]
            assert (len(final_events), events[-1]["type"]) == (len(retries) + 1, job["status"]), events
            made = [each["id"] for each in results if each["job_id"] == job["id"]]
            assert made == ([job["result_id"]] if job["status"] == "succeeded" else []), (job, made)
            if made:
                differing = self._result_of(job).items() ^ self._expected[job["name"]].items()
                assert not differing, (job["name"], {route for route, _ in differing})

    def _retry(self, jobs):
        jobs = [job for job in jobs if (job["id"], "corpus") not in self._deleted]
        retried = [self.http.json("POST", f"/v1/jobs/{job['id']}/retry") for job in jobs]
        return list(map(self.http.succeeded, retried))

    def _orphans(self):
        """List stored files that no row names, named files that are missing, and files in transit."""
        backend = self.deployment.backend
        stored = set(backend.storage.all_keys())
        with backend.database.reading() as session:
            named = {f"{prefix}/counts" for prefix in session.scalars(select(rows.CountsRow.prefix))}
            for corpus in session.scalars(select(rows.CorpusRow)):
                assert corpus.status == "ready", corpus.error
                named |= {f"{corpus.shard_prefix}/{index}" for index in range(corpus.summary["shards"])}
            reserved = list(session.scalars(select(rows.ReservationRow.prefix)))
        in_transit = [str(path) for path in self.deployment.disk.glob("*/scratch/*/*")]
        return sorted(stored ^ named) + reserved + in_transit

    def _wait_for_no_orphans(self):
        deadline = time.monotonic() + 120
        while True:
            # A worker may remove a folder while it is being listed.
            try:
                orphans = self._orphans()
            except FileNotFoundError as error:
                orphans = [error]
            if not orphans:
                return
            assert time.monotonic() < deadline, f"Files and rows disagree: {orphans}"
            time.sleep(0.1)

    def _delete_everything(self):
        for collection in ("jobs", *self._result_collections, "corpora", "glossaries"):
            for resource in self._list(collection):
                self.http.json("DELETE", f"/v1/{collection}/{resource['id']}")
        self._wait_for_no_orphans()
        left = {table: self.count(table) for table in (rows.JobRow, rows.EventRow, rows.CountsRow)}
        for table in (rows.ArtifactRow, rows.InputRow):
            left[table] = self.count(table, table.owner_id != self._base)
        assert not any(left.values()), left

    def _check_logs(self):
        assert SECRET not in self.deployment.service.logs()
        lines = self.deployment.service.log_lines()
        assert [line for line in lines if (line["level"], line["logger"]) == ("error", "wholeword")] == []
