"""The library, the command line and the client read `s3://` addresses, and the service stores in a bucket."""

import gzip
import io
import os
import tarfile
from pathlib import Path

import pytest
from obstore.store import S3Store

import wholeword
from support.corpora import clinical_notes
from support.inputs.files import RECORD_WRITERS, as_bytes, zip_of
from support.mocks.stand_ins import faulty_s3
from support.servers import SeaweedFS
from support.service import Service
from wholeword.reading import s3
from wholeword.reading.buckets import find_objects
from wholeword_cli.client.multipart import multipart
from wholeword_cli.main import run
from wholeword_service.errors import SetupError, UnavailableError
from wholeword_service.storage.stores import open_storage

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
    with pytest.raises(wholeword.ReadError, match=r"\(SignatureDoesNotMatch\).*AWS_SECRET") as refusal:
        wholeword.dry_run(f"{bucket}/notes")
    assert "mistyped" not in str(refusal.value)


@pytest.fixture
def faulty(bucket, monkeypatch):
    with faulty_s3(os.environ["AWS_ENDPOINT_URL"]) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield server


def storage_in(bucket, **settings):
    """Open the service's storage. It takes the endpoint and the keys from the `AWS_*` variables."""
    return open_storage(Service(Path(), storage_url=f"{bucket}/storage", **settings).settings)


def test_the_region_is_the_services_setting_or_else_that_of_the_variables(bucket, faulty, monkeypatch):
    def regions(use):
        faulty.regions.clear()
        use()
        return faulty.regions

    assert regions(storage_in(bucket).check) == {"us-east-1"}
    for variable, region in (("AWS_DEFAULT_REGION", "eu-west-2"), ("AWS_REGION", "eu-central-1")):
        monkeypatch.setenv(variable, region)
        assert regions(storage_in(bucket).check) == {region}
        assert regions(lambda: find_objects(f"{bucket}/notes")) == {region}
    assert regions(storage_in(bucket, s3_region="eu-north-1").check) == {"eu-north-1"}


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((301, "PermanentRedirect", ""), "another region.*_REGION to the bucket's region"),
        ((400, "AuthorizationHeaderMalformed", "<Region>eu-west-2</Region>"), "_REGION to eu-west-2"),
        ((400, "ExpiredToken", ""), "have expired.*AWS_SESSION_TOKEN"),
        ((403, "RequestTimeTooSkewed", ""), "this machine's clock"),
        ((400, "KMSDisabledException", ""), r"refused \(KMSDisabledException\)"),
    ],
)
def test_a_refusal_is_explained_and_not_taken_for_an_outage(bucket, faulty, answer, said):
    faulty.errors = [answer] * 100
    storage = storage_in(bucket)
    for use in (storage.check, lambda: storage.put("a", b"a"), lambda: storage.get("a")):
        with pytest.raises(SetupError, match=said):
            use()
    for address in (bucket, f"{bucket}/terms.txt"):
        with pytest.raises(wholeword.ReadError, match=said):
            find_objects(address)


def test_a_server_that_asks_to_slow_down_is_waited_for(bucket, faulty):
    storage, slow_down = storage_in(bucket), (503, "SlowDown", "")
    faulty.errors = [slow_down] * 4
    storage.put("waited", b"stored")
    assert storage.get("waited") == b"stored"
    faulty.errors = [slow_down] * 5
    assert [source.name for source in find_objects(f"{bucket}/terms.txt")] == ["terms.txt"]
    faulty.errors = [slow_down] * 4
    with pytest.raises(UnavailableError, match="SlowDown"):
        storage.check()


def test_a_part_may_take_longer_than_a_read_may_pause(bucket, faulty, monkeypatch, tmp_path):
    content, unhurried = bytes(range(256)) * 36_000, storage_in(bucket)
    (tmp_path / "upload").write_bytes(content)
    monkeypatch.setattr(s3, "READ_SECONDS", 0.1)
    faulty.delay_seconds, storage = 0.3, storage_in(bucket)
    storage.move_in("slow", tmp_path / "upload")
    with pytest.raises(UnavailableError, match="does not answer"):
        storage.check()
    assert unhurried.get("slow") == content
