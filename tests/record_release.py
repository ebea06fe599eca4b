"""Record what this version promises: `python tests/record_release.py`, before each release.

It writes `tests/service/releases/VERSION/`: the interface, and a data folder with the answers that it gave.
Once a version is released, its record never changes.
"""

import hashlib
import json
import sqlite3
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from support.interface import current_interface
from support.service import Service, notes
from wholeword_service.database.spare_space import SPARE_FILE

RELEASE = Path(__file__).parent / "service" / "releases" / version("wholeword")


def store_variants(api, ids):
    """Store a grouped corpus, an extension and a check, which keep more than the plain kinds do."""
    lines = [json.loads(line) | {"patient": at % 12} for at, line in enumerate(notes(60, 1).splitlines())]
    content = "\n".join(map(json.dumps, lines)).encode()
    corpus = api.upload("corpora", content, "patients.jsonl", group_field="patient")["id"]
    extension = api.train(corpora=[corpus], extend=ids["tokenizers"], new_tokens=20, drop_identifiers=True)
    request = {"tokenizer": ids["tokenizers"], "corpus": corpus}
    check = api.succeeded(api.json("POST", "/v1/checks", json=request))["result_id"]
    return f"/v1/corpora/{corpus}", f"/v1/tokenizers/{extension['id']}", f"/v1/comparisons/{check}"


def fill(service):
    """One resource of each kind, a key, and a job whose upload has not been read yet."""
    api, ids = service.http, service.http.one_of_each()
    grouped, extension, check = store_variants(api, ids)
    service.processes[0].stop()
    service.start("api")
    paths = {collection: f"/v1/{collection}/{each}" for collection, each in ids.items()}
    tokenizer, comparison = paths["tokenizers"], paths["comparisons"]
    routes = [*paths.values(), f"{paths['jobs']}/events", f"{paths['glossaries']}/terms"]
    routes += [f"{owner}/{part}" for owner in (tokenizer, comparison) for part in ("report", "terms")]
    routes += [f"{tokenizer}/vocabulary?offset=300", f"{tokenizer}/merges"]
    routes += [grouped, extension, f"{extension}/report", f"{extension}/audit", check]
    files = [
        f"{owner}/files/{file['name']}"
        for owner in (tokenizer, extension)
        for file in api.json("GET", owner)["files"]
    ]
    recorded = {
        "ids": ids,
        "answers": {route: api.json("GET", route) for route in routes},
        "files": {route: hashlib.sha256(api.get(route).content).hexdigest() for route in files},
        "queued_job": api.submit(notes(20), vocab_size=300)["id"],
        "authorization": service.with_key().headers["Authorization"],
    }
    service.processes[1].stop()
    return recorded


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
    return member


def record_data_folder(folder):
    with Service(folder).serve() as service:
        (folder / "recorded.json").write_text(json.dumps(fill(service)))
    for name in ("wholeword.db", "broker.db"):
        with closing(sqlite3.connect(folder / "data" / name)) as database:
            database.execute("VACUUM")
    (folder / "data" / SPARE_FILE).unlink()
    with tarfile.open(RELEASE / "data.tar.xz", "w:xz") as archive:
        for name in ("recorded.json", "data"):
            archive.add(folder / name, name, filter=anonymous)


def one_entry_a_line(value, depth):
    """JSON that is compact, yet gives a readable diff."""
    if not (depth and isinstance(value, dict)):
        return json.dumps(value, separators=(",", ":"))
    entries = (f"{json.dumps(key)}:{one_entry_a_line(each, depth - 1)}" for key, each in value.items())
    return "{\n" + ",\n".join(entries) + "\n}"


if __name__ == "__main__":
    RELEASE.mkdir(parents=True, exist_ok=True)
    (RELEASE / "interface.json").write_text(one_entry_a_line(current_interface(), 4) + "\n")
    with TemporaryDirectory() as temporary:
        record_data_folder(Path(temporary))
    print(f"Recorded {RELEASE}")
