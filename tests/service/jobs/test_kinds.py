"""One table describes the job kinds. A toy kind is added to a copy of the service, as a real one would be."""

import sys

import pytest

from support.commands import run_process
from support.service import refusal
from support.toy_kind import service_with_toy_kind  # noqa: F401
from wholeword_service.schemas import Job
from wholeword_service.schemas.job_kinds import JOB_KINDS


def test_a_new_kind_is_one_module_and_one_line_beside_its_schema_and_route(service_with_toy_kind):  # noqa: F811
    service, api = service_with_toy_kind, service_with_toy_kind.http
    corpus = api.upload("corpora", b'{"text": "Naloxone given."}\n{"text": "Heparin held."}\n', "notes.jsonl")
    job = api.json("POST", "/v1/jobs/initials", json={"corpus": corpus["id"]})
    assert (job["kind"], job["stage"], job["spec"]) == ("initials", "reading", {"corpus": corpus["id"]})
    assert api.json("GET", "/v1/workspace")["queued_jobs"] == 1
    short, long = service.start("worker", "['short']"), service.start("worker", "['long']")

    job = api.succeeded(job)
    assert (job["id"] in short.log.read_text(), job["id"] in long.log.read_text()) == (False, True)
    assert (job["tokenizer_id"], job["comparison_id"], job["warnings"]) == (None, None, ["It is only a toy."])
    assert api.get(f"/v1/glossaries/{job['result_id']}/terms?format=txt").text == "Naloxone\nHeparin\n"
    assert "Counting." in [event["message"] for event in api.events(job)]
    listed = [api.json("GET", f"/v1/jobs?kind={kind}")["data"] for kind in ("initials", "compare")]
    assert listed == [[job], []]
    assert refusal(api.get("/v1/jobs?kind=read")) == (422, "invalid_request")
    assert 'wholeword_jobs{kind="initials",status="failed"} 0.0' in api.get("/metrics").text
    page = api.get(f"/jobs/{job['id']}").text
    assert "Toy · submitted" in page and f'href="/glossaries/{job["result_id"]}"' in page
    assert "InitialsSpec" in str(api.json("GET", "/openapi.json")["components"]["schemas"]["Job"])


def test_the_api_process_does_not_import_numba():
    script = "import sys, wholeword_workers.serving; print(*sys.modules)"
    modules = run_process([sys.executable, "-c", script]).stdout.split()
    assert "wholeword_service.jobs.kinds.training" in modules and "numba" not in modules


@pytest.mark.parametrize(
    ("kind", "spec", "corpus_bytes", "lane"),
    [
        ("train", {"algorithm": "bpe"}, 800, "short"),
        ("train", {"algorithm": "bpe"}, 801, "long"),
        ("train", {"algorithm": "unigram"}, 101, "long"),
        ("train", {"parallel": "cor_1"}, 101, "long"),
        ("compare", {"parallel": "cor_1"}, 101, "short"),
        ("count", {}, 0, "long"),
    ],
)
def test_the_lane_follows_from_the_kind_and_the_size_of_the_work(kind, spec, corpus_bytes, lane):
    assert JOB_KINDS[kind].choose_lane(spec, corpus_bytes, short_job_bytes=800) == lane


def test_progress_runs_through_a_kinds_stages_without_a_gap():
    train = JOB_KINDS["train"]
    progress = [train.progress_at(stage, done) for stage in train.stages for done in (0, 1)]
    assert progress == pytest.approx([0, 0.15, 0.15, 0.3, 0.3, 0.55, 0.55, 0.65, 0.65, 0.99])


def test_a_job_from_an_older_service_still_gives_its_label_and_its_result(populated):
    sent = populated.http.json("GET", "/v1/jobs?kind=compare")["data"][0]
    del sent["result_id"]
    job = Job.model_validate(sent)
    assert (job.label, job.stages) == ("Comparison", ("reading", "evaluating"))
    assert job.result_path == f"/comparisons/{populated.ids['comparisons']}"


def test_a_job_from_a_newer_service_may_have_more_fields_in_its_spec(populated):
    sent = populated.http.json("GET", "/v1/jobs?kind=train")["data"][0]
    newer = sent | {"spec": sent["spec"] | {"a_later_field": 1}}
    assert Job.model_validate(newer, extra="ignore") == Job.model_validate(sent)
