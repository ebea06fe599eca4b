"""Test the Python client against a real service, and through a proxy that loses or corrupts responses."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from tokenizers import Tokenizer

import wholeword
import wholeword_cli
from support.service import Service
from wholeword_cli import Client, RemoteError
from wholeword_cli.client import collection, connection

SMALL = {"vocab_size": 600, "baselines": [], "focus_reference": "none"}
DOCS = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture
def client(service, workdir):
    with Client(service.url) as client:
        yield client


@pytest.fixture(scope="module")
def trained(service):
    return service.http.train(vocab_size=1300)["id"]


class Relay(BaseHTTPRequestHandler):
    """This handler forwards a request to the service.

    `server.intercept(request, answer)` returns the response to send, or `None` to close the connection.
    """

    def relay(self):
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        answer = self.server.service.http.request(self.command, self.path, content=content, headers=headers)
        self.server.requests.append((self.command, self.path))
        if answer := self.server.intercept(self, answer):
            self.send_response(answer.status_code)
            if "retry-after" in answer.headers:
                self.send_header("Retry-After", answer.headers["retry-after"])
            self.end_headers()
            self.wfile.write(answer.content)

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(service, workdir):
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.service, server.requests, server.intercept = service, [], lambda request, answer: answer
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_tokenizer_can_be_tried_and_downloaded(client, trained, workdir):
    client.tokenizers.download(trained, "out")
    library, text = Tokenizer.from_file("out/tokenizer.json"), "Gave naloxone 5 µg."
    ids = library.encode(text, add_special_tokens=False).ids
    assert client.tokenizers.encode(trained, text).ids == ids
    assert client.tokenizers.decode(trained, ids) == text
    assert client.tokenizers.explain(trained, " naloxone").steps[-1].pieces == [" naloxone"]
    assert {entry.token: entry.id for entry in client.tokenizers.vocabulary(trained)} == library.get_vocab()
    assert [merge.id for merge in client.tokenizers.merges(trained, limit=1001)] == list(range(1001))
    assert client.tokenizers.rename(trained, "Ward 4").name == client.tokenizers.get(trained).name == "Ward 4"


def test_text_and_terms_in_memory_give_the_librarys_tokenizer(client, workdir):
    records = list(map(json.loads, Path("notes.jsonl").read_text().splitlines()))
    terms = Path("terms.txt").read_text().splitlines()
    job = client.jobs.wait(client.train(iter(records), glossary=terms, **SMALL).id)
    local = wholeword.train("notes.jsonl", glossary="terms.txt", **SMALL)
    assert client.tokenizers.file(job.tokenizer_id, "tokenizer.json") == local.tokenizer.definition
    texts = wholeword.Texts([record["text"] for record in records[:20]], name="ward 3")
    compared = client.jobs.wait(client.compare(job.tokenizer_id, texts, terms, baselines=["general"]).id)
    assert client.comparisons.report(compared.result_id).corpus.name.startswith("ward 3 in memory")
    with pytest.raises(wholeword.SpecError, match=r"wholeword\.Texts"):
        client.train(["She was seen today.", "She is well."])


def test_a_dry_run_is_the_same_on_the_service_and_stores_nothing(client, service, workdir):
    Path("drugs.csv").write_text("Code,Drug name\nN01,naloxone\nC03,furosemide\n")
    before = client.workspace()
    parts = {"file": "notes.jsonl", "terms": "drugs.csv"}
    files = {part: (name, Path(name).read_bytes()) for part, name in parts.items()}
    answer = service.http.post("/v1/dry-runs", files=files)
    assert answer.json() == wholeword.dry_run("notes.jsonl", glossary="drugs.csv").model_dump(mode="json")
    assert client.workspace() == before


def test_lists_follow_their_pages(client, monkeypatch):
    monkeypatch.setattr(collection, "MAX_PAGE_SIZE", 2)
    made = [client.glossaries.upload("terms.txt").id for _ in range(5)]
    assert [each.id for each in client.glossaries.list(limit=5)] == made[::-1]
    assert [term.text for term in client.glossaries.terms(made[0])] == Path(
        "terms.txt"
    ).read_text().splitlines()


@pytest.mark.parametrize(
    "fault", [None, httpx.Response(502, text="<h1>Bad Gateway</h1>")], ids=["lost", "502"]
)
def test_a_request_whose_answer_is_lost_takes_effect_once(client, proxy, fault):
    def counts():
        return [len(list(each.list())) for each in (client.corpora, client.glossaries, client.jobs)]

    before = counts()
    proxy.intercept = lambda request, answer: fault if len(proxy.requests) % 2 else answer
    with Client(proxy.url) as retrying:
        job = retrying.jobs.wait(retrying.train("notes.jsonl", glossary=Path("terms.txt"), **SMALL).id)
        assert proxy.requests.count(("POST", "/v1/corpora")) == 2
        assert counts() == [count + 1 for count in before]
        assert retrying.tokenizers.delete(job.tokenizer_id).deleted


def test_retrying_ends_and_a_refusal_is_not_retried(proxy, monkeypatch):
    delays = []
    clock = SimpleNamespace(monotonic=lambda: sum(delays), sleep=delays.append)
    monkeypatch.setattr(connection, "time", clock)
    with Client(proxy.url, retry_seconds=10) as client:
        with pytest.raises(RemoteError) as refusal:
            client.jobs.get("job_" + "0" * 26)
        assert (refusal.value.code, refusal.value.status, len(proxy.requests)) == ("not_found", 404, 1)
        proxy.intercept = lambda request, answer: httpx.Response(429, headers={"Retry-After": "3600"})
        with pytest.raises(RemoteError, match="429"):
            client.workspace()
        assert len(proxy.requests) == 2, "The wait that was asked for is longer than `retry_seconds`."
        proxy.intercept = lambda request, answer: None
        with pytest.raises(RemoteError, match="cannot be reached"):
            client.workspace()
        assert len(proxy.requests) == 3 + len(delays) and 5 < sum(delays) <= 10


def test_a_damaged_download_writes_nothing(proxy, trained, workdir):
    proxy.intercept = lambda request, answer: (
        httpx.Response(200, content=answer.content[:-1]) if request.path.endswith("/vocab.json") else answer
    )
    with Client(proxy.url) as client, pytest.raises(RemoteError, match=r"vocab\.json did not arrive"):
        client.tokenizers.download(trained, "out")
    assert not list(workdir.glob("out/*"))


def test_fields_of_a_newer_service_are_ignored_and_another_site_is_named(proxy, trained):
    def add_a_field(request, answer):
        return httpx.Response(200, json=(it := answer.json()) | {"spec": it["spec"] | {"novelty": 1}})

    with Client(proxy.url) as client:
        proxy.intercept = add_a_field
        assert client.tokenizers.get(trained).spec.vocab_size == 1300
        proxy.intercept = lambda request, answer: httpx.Response(
            200, text="<h1>Sign in to the guest network</h1>"
        )
        with pytest.raises(RemoteError, match="Check the address"):
            client.tokenizers.get(trained)


def test_text_and_file_names_stay_out_of_urls(proxy, trained):
    with Client(proxy.url) as client:
        client.corpora.upload("notes.jsonl", name="naloxone")
        assert [entry.text for entry in client.tokenizers.vocabulary(trained, text="naloxone")]
    assert len(proxy.requests) == 2
    assert not re.search("naloxone|notes", json.dumps(proxy.requests))


def test_an_upload_reads_the_file_while_it_sends_it(client, workdir):
    """The last line is rewritten once sending has begun, so only a streamed upload has the new line."""
    padding, shares = b"\n" * (8 << 20), []
    (workdir / "large.jsonl").write_bytes(padding + b'{"text": "before"}\n')

    def rewrite_last_line(name, share):
        if not shares:
            with open("large.jsonl", "r+b") as file:
                file.seek(len(padding))
                file.write(b'{"text": "during"}\n')
        shares.append(share)

    corpus = client.corpora.wait(client.corpora.upload("large.jsonl", on_upload=rewrite_last_line).id)
    assert [sample.text for sample in corpus.summary.samples] == ["during"]
    assert corpus.files[0].bytes == (workdir / "large.jsonl").stat().st_size
    steps = [later - earlier for earlier, later in pairwise([0, *shares])]
    assert min(steps) > 0 and max(steps) < 0.2 and shares[-1] == 1


def test_a_file_that_changes_on_the_way_is_not_stored(client, workdir):
    def append(name, share):
        with open("other.jsonl", "ab") as file:
            file.write(b"\n")

    before = [corpus.id for corpus in client.corpora.list()]
    with pytest.raises(wholeword.ReadError, match="changed while it was being sent"):
        client.corpora.upload("other.jsonl", on_upload=append)
    assert [corpus.id for corpus in client.corpora.list()] == before


def test_an_empty_path_does_not_send_the_working_folder(proxy):
    with Client(proxy.url) as client, pytest.raises(wholeword.SpecError, match="empty"):
        client.train("")
    assert proxy.requests == []


def test_waiting_can_time_out_and_go_on(workdir):
    with Service(workdir).api_only() as service, Client(service.url) as client:
        job = client.train("notes.jsonl", **SMALL)
        with pytest.raises(RemoteError) as waited:
            client.jobs.wait(job.id, timeout=0)
        assert waited.value.code == "timeout"
        service.start("worker", "lanes=['short']")
        assert client.jobs.wait(job.id).tokenizer_id
        assert [event.type for event in client.jobs.events(job.id)][-1] == "succeeded"


def test_the_examples_in_the_docs_run(workdir, service, monkeypatch):
    monkeypatch.setenv("WHOLEWORD_URL", service.url)
    examples = "\n".join(re.findall(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL))
    # A local tokenizer stands in for GPT-2, so that nothing is downloaded.
    examples = examples.replace("openai-community/gpt2", "general")
    monkeypatch.setattr("wholeword.presets.GPT2", "general")
    exec(examples, {})
    assert Tokenizer.from_file("my-tokenizer/tokenizer.json").token_to_id("Ġnaloxone")
    assert (workdir / "from-the-service" / "report.html").exists()


def test_the_docs_name_everything_public(client):
    methods = [
        name
        for owner in (client, *vars(client).values())
        if "wholeword_cli" in type(owner).__module__ and owner is not client._connection
        for name in dir(owner)
        if not name.startswith("_")
    ]
    page = DOCS.read_text()
    names = [*wholeword.__all__, *wholeword_cli.__all__, *methods]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", page)] == []


def test_a_dry_run_shows_what_the_service_reads_and_stores_nothing(client):
    before = list(client.corpora.list())
    found = client.dry_run(iter([{"body": "She took naloxone."}]), glossary=["naloxone"], text_field="body")
    assert found.corpora[0].files[0].samples == ["She took naloxone."]
    assert [term.text for term in found.glossaries[0].first_terms] == ["naloxone"]
    assert list(client.corpora.list()) == before
