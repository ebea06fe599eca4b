"""Follow a job from upload to download, on the embedded set-up and on PostgreSQL, Redis and S3."""

import csv
import hashlib
import io
import json
import re
import zipfile
from contextlib import ExitStack

import pytest

import wholeword
from support.corpora import clinical_notes
from support.gates import Gates
from support.servers import PostgreSQL, Redis, SeaweedFS, wait_for
from support.service import TERMS, Service, general_tokenizer, json_lines, notes
from wholeword_service.startup import migrate

SECRET = "Zebulon Quixotica"
NOTES = json_lines([*clinical_notes(400), *(f"{SECRET} had a NUL\0byte in note {n}." for n in range(40))])
SPEC = {"vocab_size": 700, "holdout": 0.2}


@pytest.fixture(scope="module", params=["embedded", "production"])
def service(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    gates = Gates(folder / "gates")
    with ExitStack() as stack:
        if request.param == "embedded":
            yield stack.enter_context(Service(folder, gates)).serve()
            return
        redis, postgresql, s3 = (stack.enter_context(server()) for server in (Redis, PostgreSQL, SeaweedFS))
        settings = {"database_url": postgresql.new_database(), "broker_url": redis.url, **s3.new_bucket()}
        service = stack.enter_context(Service(folder, gates, **settings))
        migrate(service.settings)
        # The worker shares no disk with the API.
        service.start("worker", data_dir=folder / "worker")
        service.start("api")
        yield service


@pytest.fixture(scope="module")
def api(service):
    return service.http


@pytest.fixture(scope="module")
def baseline(api):
    return api.upload("tokenizers", general_tokenizer(), "tokenizer.json", name="general")


@pytest.fixture(scope="module")
def job(api, baseline):
    return api.succeeded(api.submit(NOTES, TERMS, baselines=[baseline["id"]], **SPEC))


@pytest.fixture(scope="module")
def path(job):
    return f"/v1/tokenizers/{job['tokenizer_id']}"


def test_a_finished_job_shows_its_filled_spec_and_its_history(api, job):
    assert (job["kind"], job["progress"], job["attempt"], job["error"]) == ("train", 1, 1, None)
    assert (job["spec"]["algorithm"], job["spec"]["merge_rule"]) == ("bpe", "frequency")
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    events = api.events(job)
    assert [event["id"] for event in events] == list(range(1, len(events) + 1))
    assert [each["type"] for each in (*events[:2], events[-1])] == ["queued", "running", "succeeded"]
    stages = [event["stage"] for event in events if event["type"] == "stage"]
    assert {"counting", "training", "exporting", "evaluating"} <= set(stages)


def test_the_service_gives_the_bytes_that_the_library_gives(api, path, tmp_path):
    (tmp_path / "notes.jsonl").write_bytes(NOTES)
    (tmp_path / "terms.txt").write_bytes(TERMS)
    options = {"glossary": str(tmp_path / "terms.txt"), "baselines": [], "focus_reference": "none", **SPEC}
    result = wholeword.train([tmp_path / "notes.jsonl"], report=False, **options)
    assert api.get(f"{path}/files/tokenizer.json").content == result.files["tokenizer.json"]


def test_the_download_loads_in_transformers_with_the_services_ids(api, path, tmp_path):
    transformers = pytest.importorskip("transformers")
    zipfile.ZipFile(io.BytesIO(api.get(f"{path}/download").content)).extractall(tmp_path)
    for file in api.json("GET", path)["files"]:
        assert hashlib.sha256((tmp_path / file["name"]).read_bytes()).hexdigest() == file["sha256"]
    text = "Gave naloxone 5 µg\0, 10⁹/L 🙂"
    ids = api.json("POST", f"{path}/encode", json={"text": text})["ids"]
    assert transformers.AutoTokenizer.from_pretrained(tmp_path).encode(text, add_special_tokens=False) == ids
    assert api.json("POST", f"{path}/decode", json={"ids": ids}) == {"text": text}


def test_statistics_describe_the_file_that_is_downloaded(api, path, baseline):
    model = api.json("GET", f"{path}/files/tokenizer.json")["model"]
    tokenizer, report = api.json("GET", path), api.json("GET", f"{path}/report")
    assert [each["sha256"] for each in report["tokenizers"]] == [tokenizer["sha256"], baseline["sha256"]]
    assert [each["tokenizer_id"] for each in tokenizer["contenders"]] == [tokenizer["id"], baseline["id"]]
    entries = api.json("GET", f"{path}/vocabulary", params={"limit": 1000})["data"]
    assert {entry["token"]: entry["id"] for entry in entries} == model["vocab"]
    merges = api.json("GET", f"{path}/merges", params={"limit": 1000})["data"]
    assert [f"{merge['left']} {merge['right']}" for merge in merges] == model["merges"]
    assert merges[0]["occurrences"] > merges[-1]["occurrences"] > 0
    found = api.json("POST", f"{path}/terms/search", json={"text": "NALOX", "source": "glossary"})
    assert [(row["term"], row["cuts"][0]["pieces"]) for row in found["data"]] == [("naloxone", [" naloxone"])]
    explained = api.json("POST", f"{path}/explain", json={"word": " patient"})
    assert "".join(piece["text"] for piece in explained["pieces"]) == " patient"


def test_mined_terms_can_be_sent_back_as_a_glossary(api, path):
    mined = api.json("GET", f"{path}/terms", params={"source": "mined", "limit": 1000})["data"]
    assert mined
    for ending in ("txt", "csv"):
        listed = api.get(f"{path}/terms", params={"source": "mined", "format": ending}).content
        glossary = api.upload("glossaries", listed, f"terms.{ending}")
        terms = api.json("GET", f"/v1/glossaries/{glossary['id']}/terms", params={"limit": 1000})["data"]
        assert [term["text"] for term in terms] == [row["term"] for row in mined]


def test_a_second_job_reuses_the_counts_and_gives_the_same_bytes(api, job, path):
    again = api.succeeded(api.submit(**job["spec"]))
    assert "Used the word counts of an earlier job." in [event["message"] for event in api.events(again)]
    assert (
        api.json("GET", f"/v1/tokenizers/{again['tokenizer_id']}")["sha256"]
        == api.json("GET", path)["sha256"]
    )


def wait_until_runners_are_idle(service):
    """A caller sees a job end a moment before its runner has cleaned up and is free again."""

    def all_have_ended():
        events = [line["event"] for line in service.log_lines()]
        return events.count("job started") == events.count("job ended")

    wait_for(all_have_ended, what="every runner to be idle")


def test_jobs_in_a_row_run_in_the_same_warm_process(service, api, job):
    runners = set()
    for _ in range(3):
        wait_until_runners_are_idle(service)
        runners.add(service.runner_of(api.succeeded(api.submit(**job["spec"]))["id"]))
    assert len(runners) == 1


def test_counting_on_several_workers_gives_the_bytes_of_one_process(service, api, tmp_path, request):
    common = clinical_notes(100) * 400
    content = json_lines(
        f"{note} {letters(number)} {letters(number % 900)}" for number, note in enumerate(common)
    )
    (tmp_path / "many.jsonl").write_bytes(content)
    # Such a low cap makes each shard a part of its own, and drops words as the parts are added up.
    spec = {"vocab_size": 900, "max_distinct_words": 2000, "focus": 0, "holdout": 0.002, "baselines": []}
    # The job is held until another worker has started a part, so that it cannot take every part back.
    gates, held_at = service.gates, ("train counting", "count counting")
    request.addfinalizer(gates.open_all)
    for gate in held_at:
        gates.close(gate)
    job = api.submit(content, **spec)
    for gate in held_at:
        gates.job_held_at(gate)
    gates.open_all()
    job = api.succeeded(job)
    (note,) = [event["message"] for event in api.events(job) if event["message"].startswith("Counted in")]
    assert re.fullmatch(r"Counted in [4-9] parts, [1-9] by other workers\.", note)
    assert any("max_distinct_words" in warning for warning in job["warnings"])
    alone = wholeword.train([tmp_path / "many.jsonl"], report=False, **spec)
    assert api.json("GET", f"/v1/tokenizers/{job['tokenizer_id']}")["sha256"] == alone.tokenizer.sha256


def letters(number):
    return str(number).translate(str.maketrans("0123456789", "qwxzjkvyhc"))


def test_wordpiece_is_compared_with_bpe_and_followed_as_a_stream(api, job):
    corpus, glossary = job["spec"]["corpora"][0]["id"], job["spec"]["glossary"]
    wordpiece = api.train(corpora=[corpus], algorithm="wordpiece", name="pieces")
    assert api.json("GET", f"/v1/tokenizers/{wordpiece['id']}/merges")["total"] > 100
    request = {"tokenizers": [job["tokenizer_id"], wordpiece["id"]], "corpus": corpus, "glossary": glossary}
    started = api.json("POST", "/v1/comparisons", json=request)
    stream = api.get(f"/v1/jobs/{started['id']}/events", headers={"Accept": "text/event-stream"}).text
    messages = [
        dict(line.split(": ", 1) for line in each.splitlines()) for each in stream.strip().split("\n\n")
    ]
    assert [json.loads(each["data"]) for each in messages if each["event"] == "log"] == api.events(started)
    snapshots = [json.loads(each["data"]) for each in messages if each["event"] == "job"]
    assert snapshots[-1]["status"] == "succeeded"
    assert [each["progress"] for each in snapshots] == sorted(each["progress"] for each in snapshots)
    comparison = f"/v1/comparisons/{snapshots[-1]['comparison_id']}"
    assert [each["tokenizer_id"] for each in api.json("GET", comparison)["contenders"]] == request[
        "tokenizers"
    ]
    assert api.json("GET", f"{comparison}/report")["overlaps"][0]["merges"] is not None
    assert any(
        "pieces was trained on notes.jsonl" in each for each in api.json("GET", comparison)["warnings"]
    )
    table = api.get(f"{comparison}/terms", params={"source": "glossary", "format": "csv"})
    rows = list(csv.DictReader(io.StringIO(table.content.decode("utf-8-sig"))))
    assert [row["term"] for row in rows] == TERMS.decode().splitlines()
    assert "pieces: mean pieces" in rows[0]


def test_a_file_that_breaks_late_fails_its_job_and_leaves_nothing(service, api):
    files = {"file": ("late.jsonl", notes(50) * 400 + f'{{"text": "{SECRET}\n'.encode() + notes(5))}
    failed = api.finished(api.json("POST", "/v1/jobs", files=files, data={"strict": "true"}))
    assert (failed["status"], failed["error"]["code"]) == ("failed", "unreadable_file")
    corpus = api.json("GET", f"/v1/corpora/{failed['spec']['corpora'][0]['id']}")
    assert (corpus["status"], corpus["error"], corpus["stored_bytes"]) == ("failed", failed["error"], 0)
    wait_for(lambda: not any(corpus["id"] in key for key in service.backend.storage.all_keys()))
    assert api.post(f"/v1/jobs/{failed['id']}/retry").status_code == 409


def test_a_named_baseline_that_cannot_be_fetched_fails_until_a_file_stands_for_it(api, job, baseline):
    spec = {"corpora": job["spec"]["corpora"], "baselines": ["example/general"]}
    failed = api.finished(api.submit(**spec))
    assert (failed["status"], failed["error"]["code"]) == ("failed", "tokenizer_unavailable")
    definition = api.get(f"/v1/tokenizers/{baseline['id']}/files/tokenizer.json").content
    stand_in = api.upload("tokenizers", definition, "tokenizer.json", repository="example/general")
    retried = api.succeeded(api.json("POST", f"/v1/jobs/{failed['id']}/retry"))
    assert (retried["id"], retried["attempt"], retried["error"]) == (failed["id"], 2, None)
    trained = api.json("GET", f"/v1/tokenizers/{retried['tokenizer_id']}")
    assert trained["contenders"][1]["tokenizer_id"] == stand_in["id"]


def test_deleting_a_corpus_removes_its_files_and_says_what_remains(service, api):
    tokenizer = api.train(json_lines(f"Seen at 12 Harrow Lane. {note}" for note in clinical_notes(60, 3)))
    corpus_id = tokenizer["spec"]["corpora"][0]["id"]
    wait_until_runners_are_idle(service)
    stored = [key for key in service.backend.storage.all_keys() if corpus_id in key]
    assert {key.split("/")[2].partition("-")[0] for key in stored} == {"shards", "counts"}
    deletion = api.json("DELETE", f"/v1/corpora/{corpus_id}")
    assert [each["id"] for each in deletion["remaining"]] == [tokenizer["id"]]
    assert not any(corpus_id in key for key in service.backend.storage.all_keys())
    assert api.get(f"/v1/corpora/{corpus_id}").status_code == 404
    files = [file for file in service.folder.rglob("*") if file.is_file()]
    assert [file for file in files if b"Seen at 12 Harrow Lane" in file.read_bytes()] == []
    assert api.get(f"/v1/tokenizers/{tokenizer['id']}/report").status_code == 200


def test_operators_can_see_what_it_does_but_no_text(service, api, job, path):
    wait_for(lambda: api.json("GET", "/readyz")["workers"] == {"short": 1, "long": 1})
    # Requests are counted from the API's last start, which may have come after the first job.
    api.succeeded(api.submit(**job["spec"]))
    wait_until_runners_are_idle(service)
    api.post(f"{path}/encode", json={"text": SECRET, "misspelt": SECRET})
    api.get(f"/v1/{SECRET}", params={"filename": SECRET})
    metrics = api.get("/metrics").text
    assert 'wholeword_requests_total{method="POST",route="/v1/jobs",status="202"}' in metrics
    assert 'wholeword_jobs{kind="train",status="succeeded"} 0.0' not in metrics
    assert "wholeword_database_up 1.0" in metrics
    lines = [json.loads(line) for line in service.logs().split("\n")[:-1]]
    (posted,) = [line for line in lines if line.get("resource_id") == job["id"]]
    of_the_job = [line for line in lines if line.get("job_id") == job["id"]]
    assert {line["request_id"] for line in of_the_job} == {posted["request_id"]}
    assert [line for line in lines if line["level"] == "error"] == []
    assert not any(word in service.logs() + metrics for word in [*SECRET.split(), "naloxone"])


def test_everything_is_still_there_after_a_clean_restart(service, api, path):
    routes = [path, f"{path}/report", f"{path}/download", f"{path}/terms", "/v1/jobs", "/v1/corpora"]
    before = [api.get(route).content for route in routes]
    try:
        statuses = [process.stop() for process in service.processes]
        scratch = list(service.folder.glob("*/scratch/*"))
    finally:
        # The other tests share this service, so every process is started again.
        for process in service.processes:
            process.start()
        service.processes[-1].wait_until(lambda: api.get("/healthz").is_success)
    assert (set(statuses), scratch) == ({0}, [])
    assert [api.get(route).content for route in routes] == before
