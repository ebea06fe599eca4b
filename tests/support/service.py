"""Run the real service in real processes, for tests.

    @pytest.fixture(scope="module")
    def service(tmp_path_factory):
        with Service(tmp_path_factory.mktemp("service")).serve() as service:
            yield service

`service.http` is an httpx client for it, `service.url` its address, and `service.backend` opens its database.
"""

import json
import os
import sys
from contextlib import suppress
from functools import cached_property

import httpx
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

from support.corpora import JARGON, clinical_notes
from support.servers import Process, free_ports, wait_for
from wholeword_service.access.keys import create_key
from wholeword_service.backend import Backend
from wholeword_service.settings import PREFIX, Settings
from wholeword_service.startup import migrate

_ENTRY = (
    "from {} import {} as run; from wholeword_service.settings import load_settings; run(load_settings(), {})"
)
_ENTRIES = {
    "serve": ("wholeword_workers.serving", "serve"),
    "api": ("wholeword_service.server", "run_api"),
    "worker": ("wholeword_workers.worker", "run_worker"),
}
TERMS = "\n".join([*JARGON.split(), "heart failure"]).encode()
CATEGORIZED_TERMS = (
    b"term,category\nnaloxone,drug\nmetformin,drug\nheart failure,disease\ntachycardia,disease\n=1+1,=sum\n"
)


def general_tokenizer():
    """Return a small `tokenizer.json` that stands in for a published one."""
    general = ByteLevelBPETokenizer()
    general.train_from_iterator(clinical_notes(20, seed=9), vocab_size=330, show_progress=False)
    return general.to_str().encode()


def small_bert(lowercase=True):
    tokenizer = BertWordPieceTokenizer(lowercase=lowercase)
    tokenizer.train_from_iterator(clinical_notes(20), vocab_size=200, show_progress=False)
    return tokenizer.to_str().encode()


def refusal(response):
    """Return the status and code of an error, which must be problem details that give a fix."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = response.json()
    assert problem["status"] == response.status_code and problem["fix"]
    return response.status_code, problem["code"]


def json_lines(documents):
    return "".join(json.dumps({"text": text}) + "\n" for text in documents).encode()


def notes(count=300, seed=0):
    return json_lines(clinical_notes(count, seed))


class Api(httpx.Client):
    """This httpx client has the steps that many tests take."""

    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False)

    def json(self, method, path, **options):
        response = self.request(method, path, **options)
        assert response.is_success, response.text
        return response.json()

    def upload(self, collection, content, filename, **options):
        return self.json(
            "POST", f"/v1/{collection}", content=content, params={"filename": filename, **options}
        )

    def submit(self, content=None, terms=None, **spec):
        """Queue a small job on generated notes, unless the spec names `corpora`."""
        spec = spec if "extend" in spec else {"vocab_size": 600, **spec}
        if "corpora" in spec:
            return self.json("POST", "/v1/jobs", json=spec)
        files = {
            "file": ("notes.jsonl", content or notes()),
            **({"terms": ("terms.txt", terms)} if terms else {}),
        }
        return self.json("POST", "/v1/jobs", files=files, data={"spec": json.dumps(spec)})

    def finished(self, job):
        def fetch():
            found = self.json("GET", f"/v1/jobs/{job['id']}", params={"wait": 10})
            return found["finished_at"] and found

        # The first job of an installation compiles the kernels.
        return wait_for(fetch, 600, "the job")

    def succeeded(self, job):
        job = self.finished(job)
        assert job["status"] == "succeeded", job["error"]
        return job

    def train(self, content=None, terms=None, **spec):
        """Run a job and return its tokenizer."""
        job = self.succeeded(self.submit(content, terms, **spec))
        return self.json("GET", f"/v1/tokenizers/{job['tokenizer_id']}")

    def one_of_each(self, mark="sample", documents=60):
        """Create a resource of each kind, named `mark`. Return their ids."""
        corpus = self.upload("corpora", notes(documents), "notes.jsonl", name=mark, domain="medical")["id"]
        glossary = self.upload("glossaries", CATEGORIZED_TERMS, "terms.csv", name=mark)["id"]
        general = self.upload("tokenizers", general_tokenizer(), "tokenizer.json", name=f"not {mark}")["id"]
        spec = {"corpora": [corpus], "glossary": glossary, "baselines": [general], "holdout": 0.3}
        tokenizer = self.train(name=mark, vocab_size=400, focus_reference="none", **spec)
        request = {"tokenizers": [tokenizer["id"], general], "corpus": corpus, "glossary": glossary}
        compared = self.succeeded(self.json("POST", "/v1/comparisons", json={"name": mark, **request}))
        request = {"models": [general], "corpus": corpus, "new_tokens": [20], "focus_reference": "none"}
        advised = self.succeeded(self.json("POST", "/v1/advice", json={"name": mark, **request}))
        return {
            "advice": advised["result_id"],
            "corpora": corpus,
            "glossaries": glossary,
            "jobs": tokenizer["job_id"],
            "tokenizers": tokenizer["id"],
            "comparisons": compared["comparison_id"],
        }

    def events(self, job):
        return self.json("GET", f"/v1/jobs/{job['id']}/events")["data"]


class Service:
    """Keyword arguments are settings. Unless `offline=False`, it has no network and no Hugging Face cache.

    If `gates` are given, its jobs stop at those that are closed.
    """

    def __init__(self, folder, gates=None, **settings):
        self.gates = gates
        self.folder, (port,) = folder, free_ports(1)
        self.url = f"http://127.0.0.1:{port}"
        defaults = {
            "data_dir": folder / "data",
            "port": port,
            "offline": True,
            "warm_up": False,
            "job_niceness": 0,
        }
        logging = {"log_level": "info", "log_format": "json"}
        self.settings = _without_environment({**defaults, **logging, **settings})
        self.http = Api(self.url)
        self.processes = []

    def start(self, part, arguments="", **settings):
        """Start `serve`, `api` or `worker`, and return its process.

        `arguments` is Python, such as `['long']`.
        """
        environment = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
        environment |= _without_environment({**dict(self.settings), **settings}).to_environment()
        if self.gates:
            environment |= self.gates.environment
        if self.settings.offline:
            environment["HF_HUB_CACHE"] = str(self.folder / "no-models")
        command = [sys.executable, "-c", _ENTRY.format(*_ENTRIES[part], arguments)]
        process = Process(command, self.folder / f"{part}-{len(self.processes)}.log", env=environment).start()
        self.processes.append(process)
        if part != "worker":
            process.wait_until(lambda: self.http.get("/healthz").is_success)
        return process

    def serve(self, demo=False):
        self.start("serve", f"demo={demo}")
        return self

    def api_only(self):
        """Start the API with no worker, so that jobs stay queued."""
        migrate(self.settings)
        self.start("api")
        return self

    @cached_property
    def backend(self):
        return Backend(self.settings)

    def with_key(self, workspace="default", read_only=False):
        """Return a client with a new key. From now on `http`, which has none, is refused."""
        return Api(self.url, create_key(self.backend, "test", workspace, read_only).secret)

    def logs(self):
        return "".join(process.log.read_text(errors="replace") for process in self.processes)

    def log_lines(self):
        """Return the parsed log. A line that is being written, or whose writer was killed, is left out."""
        lines = []
        for line in self.logs().splitlines():
            with suppress(ValueError):
                lines.append(json.loads(line))
        return lines

    def runner_of(self, job_id):
        """Return the id of the process that ran the job's latest attempt."""
        started = [line for line in self.log_lines() if line["event"] == "job started"]
        return [line["pid"] for line in started if line["job_id"] == job_id][-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in self.processes:
            process.kill()
        if "backend" in vars(self):
            self.backend.close()


def _without_environment(values):
    """Return settings that a developer's own `WHOLEWORD_*` variables cannot point at a real database."""
    defaults = {
        name: field.get_default(call_default_factory=True) for name, field in Settings.model_fields.items()
    }
    return Settings(**defaults | values)
