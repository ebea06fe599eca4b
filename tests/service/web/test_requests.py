"""The API accepts good requests and refuses bad ones. No worker runs, so jobs stay queued."""

import gzip
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.servers import wait_for
from support.service import TERMS, Service, general_tokenizer, notes, refusal
from wholeword_service.errors import SetupError
from wholeword_service.server import listen

NOTES = notes(20)
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4
COLLECTIONS = ("corpora", "glossaries", "jobs", "tokenizers", "comparisons")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    limits = {"max_upload_bytes": 300_000, "max_glossary_bytes": 10_000}
    with Service(tmp_path_factory.mktemp("api"), **limits) as service:
        yield service.api_only()


@pytest.fixture(scope="module")
def api(service):
    return service.http


@pytest.fixture(scope="module")
def corpus(api):
    return api.upload("corpora", NOTES, "notes.jsonl")["id"]


def everything(service):
    listed = [service.http.json("GET", f"/v1/{each}", params={"limit": 1000})["data"] for each in COLLECTIONS]
    return listed, service.backend.storage.all_keys(), list(service.settings.data_dir.glob("scratch/*"))


def job_form(content=NOTES, filename="notes.jsonl", terms=TERMS, **spec):
    return {
        "files": {"file": (filename, content), "terms": ("t.txt", terms)},
        "data": {"spec": json.dumps(spec)},
    }


@pytest.mark.parametrize(
    ("request_", "status", "said"),
    [
        (job_form(b""), 422, "notes.jsonl"),
        (job_form(PNG, "scan.png"), 422, "image"),
        (job_form(gzip.compress(NOTES)[:30], "notes.jsonl.gz"), 422, "notes.jsonl.gz"),
        (job_form(terms=b""), 422, "t.txt"),
        (job_form(vocab_sise=5), 422, "vocab_sise"),
        (job_form(vocab_size=10), 422, "smallest size"),
        (job_form(baselines=["/srv/tokenizer.json"]), 422, "opens no path"),
        (job_form(baselines=["https://models.example/tokenizer.json"]), 422, "opens no path"),
        (job_form(parallel="cor_" + "0" * 26), 404, "no corpus"),
        ({**job_form(), "params": {"text_field": "body"}}, 422, "body"),
        ({**job_form(), "data": {"vocab_size": "900"}}, 422, "`spec` part"),
        ({**job_form(), "data": {"spec": "{"}}, 422, "JSON"),
        ({"files": {"corpus": ("notes.jsonl", NOTES)}}, 422, "Name the part `file`"),
        ({"files": {"file": (None, "notes.jsonl")}}, 422, "file=@PATH"),
        (job_form(NOTES * 100), 413, "WHOLEWORD_MAX_UPLOAD_BYTES"),
        ({"content": iter([NOTES] * 100), "params": {"filename": "a"}}, 413, "WHOLEWORD_MAX_UPLOAD_BYTES"),
        (
            {"content": b"--b\r\n", "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
            422,
            "stops",
        ),
        ({"content": NOTES}, 422, "?filename="),
        ({"json": {}}, 422, "names no corpus"),
        ({"json": {}, "params": {"vocab_size": 900}}, 422, "`vocab_size` in the query"),
    ],
)
def test_a_job_that_cannot_work_is_refused_and_leaves_nothing(service, api, request_, status, said):
    before = everything(service)
    answer = api.post("/v1/jobs", **request_)
    assert refusal(answer)[0] == status
    assert said in answer.json()["detail"]
    assert everything(service) == before


def test_an_upload_that_is_cut_off_leaves_nothing(service):
    before = everything(service)
    with socket.create_connection(("127.0.0.1", service.settings.port)) as connection:
        head = (
            b"POST /v1/corpora?filename=a.jsonl HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\r\n"
        )
        connection.sendall(head + NOTES)
        wait_for(lambda: everything(service) != before, what="the upload to start")
    wait_for(lambda: everything(service) == before, what="the upload to be deleted")


def test_a_corpus_is_uploaded_raw_or_as_many_parts(api):
    raw = api.post("/v1/corpora", content=NOTES, params={"filename": "../a b.jsonl", "domain": "legal"})
    assert (raw.status_code, raw.json()["status"], raw.json()["domain"]) == (201, "reading", "legal")
    assert api.json("GET", raw.headers["location"]) == raw.json()
    parts = [("file", ("a.jsonl", NOTES)), ("file", ("ü.txt", b"Some text."))]
    many = api.json("POST", "/v1/corpora", files=parts, data={"deduplicate": "false", "language": ""})
    assert many["files"] == [{"name": "a.jsonl", "bytes": len(NOTES)}, {"name": "ü.txt", "bytes": 10}]
    assert (many["name"], many["options"]["deduplicate"]) == ("a.jsonl and 1 more", False)
    job = api.submit(corpora=[raw.json()["id"]])
    assert (job["status"], job["stage"], job["spec"]["preset"]) == ("queued", "reading", "legal")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spec_saved_on_windows_is_read(api, corpus, encoding):
    spec = f'{{\r\n"name": "Sjögren", "corpora": ["{corpus}"]}}'.encode(encoding)
    for request in ({"content": spec}, {"files": {"file": ("a.jsonl", NOTES), "spec": ("spec.json", spec)}}):
        assert api.json("POST", "/v1/jobs", **request)["name"] == "Sjögren"


def test_a_glossary_has_its_own_limit_also_beside_a_job(api):
    terms = b"".join(b"term%d\n" % number for number in range(5000))
    alone = api.post("/v1/glossaries", content=terms, params={"filename": "terms.txt"})
    for answer in (alone, api.post("/v1/jobs", **job_form(terms=terms))):
        assert refusal(answer) == (413, "limit_exceeded")
        assert "WHOLEWORD_MAX_GLOSSARY_BYTES" in answer.json()["fix"]


def test_a_glossary_beside_a_job_takes_its_own_options(api):
    form = job_form(terms='{"code": "Боль", "meaning": "Жар"}\n'.encode("koi8-r"))
    form["files"]["terms"] = ("terms.jsonl", form["files"]["terms"][1])
    options = {"term_field": "meaning", "term_encoding": "koi8-r"}
    glossary = api.json("POST", "/v1/jobs", params=options, **form)["spec"]["glossary"]
    assert api.get(f"/v1/glossaries/{glossary}/terms", params={"format": "txt"}).text == "Жар\n"


def test_a_repository_is_imported_by_a_form_too(api):
    kept = api.upload("tokenizers", general_tokenizer(), "tokenizer.json", repository="our/own")
    assert api.json("POST", "/v1/tokenizers", files={"repository": (None, "our/own")}) == kept


def test_a_field_at_fault_has_one_name_on_every_route(api):
    for route, field in {"jobs": "corpora", "comparisons": "tokenizers"}.items():
        assert api.post(f"/v1/{route}", json={field: 3}).json()["errors"][0]["field"] == field


def test_a_broken_tokenizer_is_refused_and_offline_forbids_a_download(api):
    broken = api.post("/v1/tokenizers", content=b'{"model": 3}', params={"filename": "tokenizer.json"})
    assert refusal(broken)[0] == 422
    fetched = api.post("/v1/tokenizers", json={"repository": "openai-community/gpt2"})
    assert refusal(fetched) == (422, "tokenizer_unavailable")
    assert "turned off" in fetched.json()["message"]
    linked = api.post("/v1/tokenizers", json={"repository": "https://models.example/gpt2"})
    assert "is not a Hugging Face repository name" in linked.json()["message"]


def test_lists_page_past_a_deleted_item(api):
    made = [api.upload("glossaries", TERMS, f"{number}.txt")["id"] for number in range(4)]
    first = api.json("GET", "/v1/glossaries", params={"limit": 2})
    assert ([each["id"] for each in first["data"]], first["has_more"]) == (made[:1:-1], True)
    api.json("DELETE", f"/v1/glossaries/{made[2]}")
    second = api.json("GET", "/v1/glossaries", params={"limit": 2, "after": made[2]})
    assert [each["id"] for each in second["data"]] == made[1::-1]


@pytest.mark.parametrize("collection", ["jobs", "corpora", "glossaries", "tokenizers", "comparisons"])
def test_a_list_refuses_a_misspelt_filter_and_its_page_does_not(api, collection):
    answer = api.get(f"/v1/{collection}", params={"state": "failed"})
    assert refusal(answer) == (422, "invalid_request")
    assert [fault["field"] for fault in answer.json()["errors"]] == ["state"]
    page = "/" if collection == "tokenizers" else f"/{collection}"
    assert api.get(page, params={"utm_source": "mail"}).status_code == 200


def test_a_queued_job_is_renamed_cancelled_retried_and_deleted(api, corpus):
    path = f"/v1/jobs/{api.submit(corpora=[corpus])['id']}"
    assert api.json("PATCH", path, json={"name": "'; DROP TABLE jobs"})["name"] == "'; DROP TABLE jobs"
    assert refusal(api.post(f"{path}/retry")) == (409, "conflict")
    assert [api.json("POST", f"{path}/cancel")["status"] for _ in range(2)] == ["cancelled"] * 2
    assert api.json("POST", f"{path}/retry")["status"] == "queued"
    assert [each["type"] for each in api.json("GET", f"{path}/events")["data"]] == [
        "queued",
        "cancelled",
        "queued",
    ]
    api.json("DELETE", path)
    assert refusal(api.get(path)) == (404, "not_found")


def test_deleting_what_a_job_needs_cancels_it(api):
    job = api.submit(NOTES, TERMS)
    assert api.json("DELETE", f"/v1/glossaries/{job['spec']['glossary']}")["cancelled_jobs"] == [job["id"]]
    assert api.json("GET", f"/v1/jobs/{job['id']}")["status"] == "cancelled"
    assert "was deleted" in api.post(f"/v1/jobs/{job['id']}/retry").json()["message"]


def test_a_post_that_is_sent_again_makes_nothing_new(service, api, corpus):
    requests = [
        ("jobs", job_form()),
        ("jobs", {"json": {"corpora": [corpus]}}),
        ("corpora", {"files": {"file": ("a.jsonl", NOTES)}}),
        ("glossaries", {"content": TERMS, "params": {"filename": "terms.txt"}}),
        ("comparisons", {"json": {"tokenizers": ["example/general"], "corpus": corpus}}),
    ]
    for number, (collection, request) in enumerate(requests):
        request = {**request, "headers": {"Idempotency-Key": f"key-{number}"}}
        with ThreadPoolExecutor(4) as pool:
            sent = [pool.submit(api.json, "POST", f"/v1/{collection}", **request) for _ in range(4)]
        before = everything(service)
        again = api.json("POST", f"/v1/{collection}", **request)
        assert {each.result()["id"] for each in sent} == {again["id"]}
        assert everything(service) == before
    stored = {key.split("/")[1] for key in before[1]}
    assert stored == {each["id"] for each in before[0][0]}
    other = api.post("/v1/jobs", **job_form(vocab_size=999), headers={"Idempotency-Key": "key-0"})
    assert refusal(other) == (422, "invalid_request")


def test_without_a_key_only_this_machines_own_pages_may_call(api, corpus, service):
    path, body = f"/v1/corpora/{corpus}", {"name": "renamed"}
    assert refusal(api.get(path, headers={"Host": "elsewhere.example"})) == (403, "forbidden")
    for foreign in (
        {"Origin": "https://elsewhere.example"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "null"},
    ):
        assert refusal(api.patch(path, json=body, headers=foreign)) == (403, "forbidden")
    for own in ({"Origin": service.url}, {"Sec-Fetch-Site": "same-origin"}, {"Host": "localhost:8000"}):
        assert api.patch(path, json=body, headers=own).status_code == 200


def test_without_a_key_it_refuses_to_listen_beyond_loopback(service, monkeypatch):
    public = Service(service.folder, host="0.0.0.0")
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It opened a port."))
    with public, pytest.raises(SetupError, match="keys create"), listen(public.backend):
        pass


def test_every_error_is_a_problem_with_the_requests_id(api):
    answers = [api.get("/v1/nothing"), api.put("/v1/jobs"), api.get("/v1/jobs", params={"limit": 0})]
    assert [refusal(each)[0] for each in answers] == [404, 405, 422]
    assert all(each.json()["request_id"] == each.headers["x-request-id"] for each in answers)
    assert answers[2].json()["errors"][0]["field"] == "limit"
    assert "curl --json" in api.post("/v1/comparisons", data={"corpus": "a"}).json()["fix"]


def test_the_api_reference_is_whole_and_needs_no_network(api):
    links = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert links and all(link.startswith("/docs/") and api.get(link).is_success for link in links)
    document = api.json("GET", "/openapi.json")
    referred = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document)))
    assert referred <= set(document["components"]["schemas"])
    assert "#/$defs" not in json.dumps(document)


def test_each_workspace_has_its_own_limits(tmp_path):
    limits = {"workspace_storage_bytes": 3 * len(NOTES), "workspace_queued_jobs": 2}
    with Service(tmp_path, workspace_requests_per_minute=12, **limits).api_only() as service:
        busy, other = service.with_key("busy"), service.with_key("other")
        first = busy.submit(NOTES)
        busy.submit(NOTES)
        assert refusal(busy.post("/v1/jobs", json=first["spec"])) == (429, "too_many_jobs")
        busy.json("POST", f"/v1/jobs/{first['id']}/cancel")
        assert refusal(busy.post("/v1/jobs", **job_form(NOTES * 2))) == (413, "storage_quota_exceeded")
        usage = busy.json("GET", "/v1/workspace")
        assert (usage["stored_bytes"], usage["queued_jobs"]) == (2 * len(NOTES), 1)
        # The bucket refills meanwhile, so which request is the first to be refused depends on the machine.
        refused = next(answer for _ in range(100) if not (answer := busy.get("/v1/jobs")).is_success)
        assert refusal(refused) == (429, "too_many_requests")
        assert 1 <= int(refused.headers["retry-after"]) <= 5
        assert other.submit(NOTES * 2)["status"] == "queued"
