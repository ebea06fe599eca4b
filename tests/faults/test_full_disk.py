import random
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from support.resilience import faults
from support.resilience.deployment import small_disk
from support.service import Service, notes, refusal


@pytest.fixture
def machine():
    with ExitStack() as stack:
        if not (disk := small_disk(stack)).is_mount():
            pytest.skip("this user may not mount a small file system")
        yield SimpleNamespace(disk=disk, can_fill_disk=True)


def test_a_full_disk_is_not_ready_and_deleting_frees_it(machine, tmp_path):
    rng = random.Random(0)
    terms = "\n".join(rng.randbytes(240).hex() for _ in range(36_000)).encode()
    with Service(tmp_path, data_dir=machine.disk / "data").api_only() as service:
        api = service.http
        large, small = (api.upload("glossaries", it, "terms.txt")["id"] for it in (terms, b"Zzyzxperson"))
        corpus = api.upload("corpora", notes(20), "notes.jsonl")["id"]
        api.json("DELETE", f"/v1/glossaries/{api.upload('glossaries', b'naloxone', 'terms.txt')['id']}")
        with faults.full_disk(machine):
            assert refusal(ready := api.get("/readyz")) == (503, "not_ready") and "disk is full" in ready.text
            assert api.post("/v1/corpora?filename=notes.jsonl", content=notes(20)).status_code == 507
            api.json("DELETE", f"/v1/corpora/{corpus}")
            service.processes[0].kill()
            service.start("api")
            api.json("DELETE", f"/v1/glossaries/{small}")
            api.json("DELETE", f"/v1/glossaries/{large}")
            assert api.get("/readyz").status_code == 200
            assert api.upload("corpora", notes(20), "notes.jsonl")["id"]
