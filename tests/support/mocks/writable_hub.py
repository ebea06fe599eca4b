"""This is a stand-in on the loopback address for the routes of the Hugging Face Hub that publishing uses."""

import base64
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants

TOKEN = "hf_made_up"


@dataclass
class Repository:
    private: bool
    files: dict = field(default_factory=dict)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
        status, answer = (
            self.answer(self.path.partition("?")[0].split("/")[2:], body) if is_allowed else (401, {})
        )
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self):
        self.do_GET()

    def answer(self, route, body):
        repositories = self.server.repositories
        match route:
            case ["whoami-v2"]:
                return 200, {"name": "me"}
            case ["validate-yaml"]:
                return 200, {}
            case ["repos", "create"]:
                asked = json.loads(body)
                name = f"{asked['organization'] or 'me'}/{asked['name']}"
                if name in repositories:
                    return 409, {}
                repositories[name] = Repository(asked.get("private") or asked.get("visibility") == "private")
                return 200, {"url": f"{self.server.url}/{name}"}
            case ["models", owner, name, "preupload", _]:
                mode = {"uploadMode": "regular", "shouldIgnore": False}
                return 200, {"files": [{"path": each["path"], **mode} for each in json.loads(body)["files"]]}
            case ["models", owner, name, "commit", _]:
                files = repositories[f"{owner}/{name}"].files
                for line in map(json.loads, body.splitlines()):
                    if line["key"] == "file":
                        files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                    elif line["key"] == "deletedFile":
                        del files[line["value"]["path"]]
                return 200, {"commitUrl": f"{self.server.url}/{owner}/{name}/commit/0", "commitOid": "0"}
            case ["models", owner, name]:
                found = repositories[f"{owner}/{name}"]
                siblings = [{"rfilename": each} for each in found.files]
                return 200, {"id": f"{owner}/{name}", "private": found.private, "siblings": siblings}
        return 404, {}

    def log_message(self, *_):
        pass


@contextmanager
def stand_in_hub(monkeypatch):
    """Yield the server. It has `repositories` by name, and the paths that were `asked` for."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.repositories, server.asked = f"http://127.0.0.1:{server.server_port}", {}, []
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
