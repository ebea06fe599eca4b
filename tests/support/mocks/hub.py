"""This module is a small stand-in for the Hugging Face hub, which the real client reaches on loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from huggingface_hub import constants

from wholeword.formats.imports import hub_files


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = urlsplit(self.path).path[1:]
        is_listing = path.startswith("api/models/")
        repository, _, place = path.removeprefix("api/models/").partition(
            "/tree/" if is_listing else "/resolve/"
        )
        revision, _, name = map(unquote, place.partition("/"))
        self.server.asked.append(repository)
        if repository == "team/silent":
            self.server.stopping.wait()
            return b""
        status, code, content = self.answer(repository, revision, name, is_listing)
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", hashlib.sha1(revision.encode()).hexdigest())
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def answer(self, repository, revision, name, is_listing):
        repositories = self.server.repositories
        files = repositories.get(repository if revision == "main" else f"{repository}@{revision}")
        if faults := self.server.faults.get(name):
            return faults.pop(), "", b""
        if repository == "team/gated" and self.headers["Authorization"] != "Bearer made-up":
            return 401, "GatedRepo", b""
        if files is None:
            return 404, "RevisionNotFound" if repository in repositories else "RepoNotFound", b""
        inside = [it for it in files if PurePosixPath(it).parent == PurePosixPath(name)]
        if is_listing and inside:
            return (
                200,
                "",
                json.dumps([{"type": "file", "path": it, "size": 1, "oid": "0"} for it in inside]).encode(),
            )
        return (200, "", files[name]) if name in files else (404, "EntryNotFound", b"")

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@contextmanager
def local_hub(monkeypatch, cache):
    """Yield the server. `repositories` holds the files, and `faults` the statuses that a file gives first."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.repositories, server.faults, server.asked, server.stopping = {}, {}, [], threading.Event()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(cache / "assets"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(hub_files, "_silent_until", 0.0)
    monkeypatch.setattr(hub_files, "RETRY_WAITS", (0.01, 0.01, 0.01))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    try:
        yield server
    finally:
        server.stopping.set()
        server.shutdown()
        server.server_close()
