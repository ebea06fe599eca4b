"""These tests run the real client against a small hub on the loopback address."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from support.bases import ids_of, small
from wholeword.errors import FetchError
from wholeword.formats.exports.bundle import export_bundle
from wholeword.formats.imports import hub
from wholeword.formats.imports.hub import fetch_tokenizer, is_repository_name


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        repository, _, name = self.path[1:].partition("/resolve/")
        self.server.asked.append(repository)
        content = self.server.repositories.get(repository, {}).get(name.partition("/")[2])
        if repository == "team/silent":
            self.server.stopping.wait()
            return b""
        if repository == "team/gated" and self.headers["Authorization"] != "Bearer made-up":
            status, code, content = 401, "GatedRepo", b""
        elif content is None:
            status, content = 404, b""
            code = "EntryNotFound" if repository in self.server.repositories else "RepoNotFound"
        else:
            status, code = 200, ""
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    files = {"tokenizer.json": small("bpe").definition, "tokenizer_config.json": b'{"model_max_length": 9}'}
    older = {"vocab.txt": export_bundle(small("wordpiece"), []).files["vocab.txt"]}
    server.repositories = {"team/open": files, "team/gated": files, "team/older": older, "team/weights": {}}
    server.asked, server.stopping = [], threading.Event()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(hub, "_silent_until", 0.0)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.stopping.set()
    server.shutdown()
    server.server_close()


def test_what_was_fetched_once_works_offline(server):
    with pytest.raises(FetchError, match="downloads are turned off"):
        fetch_tokenizer("team/open", offline=True)
    assert not server.asked
    fetched = fetch_tokenizer("team/open")
    assert (fetched.definition, fetched.config) == (small("bpe").definition, {"model_max_length": 9})
    server.asked.clear()
    assert fetch_tokenizer("team/open", offline=True) == fetched
    assert not server.asked


def test_a_gated_repository_needs_the_token(server):
    with pytest.raises(FetchError, match="HF_TOKEN"):
        fetch_tokenizer("team/gated")
    assert fetch_tokenizer("team/gated", token="made-up").definition == small("bpe").definition


def test_a_repository_without_tokenizer_json(server):
    assert ids_of(fetch_tokenizer("team/older"), ["the dose"]) == ids_of(small("wordpiece"), ["the dose"])
    with pytest.raises(FetchError, match="has no tokenizer files"):
        fetch_tokenizer("team/weights")
    with pytest.raises(FetchError, match="does not exist"):
        fetch_tokenizer("team/absent")


def test_a_silent_hub_is_waited_for_only_once(server, monkeypatch):
    monkeypatch.setattr(hub, "ANSWER_SECONDS", 0.5)
    for repository in ("team/silent", "team/open"):
        with pytest.raises(FetchError, match=r"could not be downloaded.*upload"):
            fetch_tokenizer(repository)
    assert "team/open" not in server.asked


@pytest.mark.parametrize(
    "name", ["/tmp/a", "../a", "./a", "a/b/c", "a/..", "out/tokenizer.json", "x://y", "a\n", ""]
)
def test_paths_and_addresses_are_not_repository_names(server, name):
    assert not is_repository_name(name)
    with pytest.raises(FetchError, match="not a Hugging Face repository name"):
        fetch_tokenizer(name)
    assert not server.asked
