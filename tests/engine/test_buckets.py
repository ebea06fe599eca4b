"""The library, the command line and the client read `s3://` addresses, here from SeaweedFS."""

import gzip
import io
import os
import tarfile
from pathlib import Path

import pytest
from obstore.store import S3Store

import wholeword
from support.corpora import clinical_notes
from support.files import RECORD_WRITERS, as_bytes, zip_of
from support.servers import SeaweedFS
from wholeword_cli.client.multipart import multipart
from wholeword_cli.main import run

NOTES = clinical_notes(80)
FILES = {
    "notes/a/first.jsonl.gz": gzip.compress(as_bytes(RECORD_WRITERS["jsonl"](NOTES[:30]))),
    "notes/a b.parquet": RECORD_WRITERS["parquet"](NOTES[30:60]),
    "notes/last.zip": zip_of({"last.csv": RECORD_WRITERS["csv"](NOTES[60:])}),
    "notes/.DS_Store": b"\0",
    "notes-old/other.txt": b"This is not under the prefix.",
    "terms.txt": b"naloxone\nheart failure\n",
}
ALONE = {"focus_reference": "none", "baselines": [], "vocab_size": 500, "report": False}


@pytest.fixture(scope="module")
def bucket():
    with SeaweedFS() as server, pytest.MonkeyPatch.context() as patch:
        settings = server.new_bucket()
        keys = {name: settings[f"s3_{name}"] for name in ("access_key_id", "secret_access_key")}
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        # With an endpoint and keys, nothing looks for Amazon or for a metadata service.
        for name, value in {"endpoint_url": server.endpoint, **keys}.items():
            patch.setenv(f"AWS_{name.upper()}", value)
        address = settings["storage_url"]
        store = S3Store.from_url(
            address, endpoint=server.endpoint, client_options={"allow_http": True}, **keys
        )
        for name, content in FILES.items():
            store.put(name, content)
        yield address


def test_a_prefix_gives_the_tokenizer_that_its_folder_gives(bucket, tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    local = wholeword.train(tmp_path / "notes", glossary=tmp_path / "terms.txt", **ALONE)
    remote = wholeword.train(f"{bucket}/notes/", glossary=f"{bucket}/terms.txt", **ALONE)
    assert (remote.tokenizer.definition, remote.warnings) == (local.tokenizer.definition, local.warnings)
    assert remote.spec.corpora[0].id == f"{bucket}/notes"


def test_the_command_reads_one_object(bucket, capsys):
    with pytest.raises(SystemExit) as ended:
        run(["train", f"{bucket}/notes/a b.parquet", "--dry-run"])
    assert not ended.value.code
    assert "a b.parquet: parquet, field text, 30 documents" in capsys.readouterr().out


def test_the_client_sends_the_objects_and_not_their_address(bucket):
    with multipart([Path(f"{bucket}/notes")], {}, None) as body:
        sent = b"".join(body)
    assert bucket.removeprefix("s3://").encode() not in sent
    with tarfile.open(fileobj=io.BytesIO(sent.partition(b"\r\n\r\n")[2])) as archive:
        members = {f"notes/{member.name}": archive.extractfile(member).read() for member in archive}
    assert members == {name: FILES[name] for name in list(FILES)[:3]}


def test_refusals_name_the_cause(bucket, monkeypatch):
    with pytest.raises(wholeword.ReadError, match=f"{bucket}/note does not exist"):
        wholeword.dry_run(f"{bucket}/note")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    with pytest.raises(wholeword.ReadError, match=r"cannot be read: (403|Signature).*AWS_SECRET") as refusal:
        wholeword.dry_run(f"{bucket}/notes")
    assert "mistyped" not in str(refusal.value)
