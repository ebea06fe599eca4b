"""A backup moves a service from the embedded set-up to PostgreSQL and S3, and back."""

import json
import shutil
import stat
from contextlib import ExitStack

import pytest

from support.servers import PostgreSQL, SeaweedFS
from support.service import Api, Service, notes
from wholeword_service.access.keys import create_key
from wholeword_service.admin.backups import BackupError, back_up, check_backup, restore
from wholeword_service.backend import Scope
from wholeword_service.corpora.queries import delete_corpus
from wholeword_service.startup import migrate
from wholeword_service.storage.stores import FolderStorage
from wholeword_workers.leases import claim


@pytest.fixture(scope="module")
def backup(populated, tmp_path_factory):
    back_up(populated.settings, folder := tmp_path_factory.mktemp("backups") / "first")
    return folder


@pytest.fixture
def empty(tmp_path):
    with Service(tmp_path) as service:
        yield service


@pytest.fixture
def restored(empty, backup):
    restore(empty.settings, backup)
    return empty


def answers(api, ids):
    paths = [f"/v1/{collection}/{each}" for collection, each in ids.items()]
    paths += [
        f"/v1/tokenizers/{ids['tokenizers']}/{part}" for part in ("download", "report", "terms", "merges")
    ]
    paths += [f"/v1/comparisons/{ids['comparisons']}/report", f"/v1/glossaries/{ids['glossaries']}/terms"]
    paths += [f"/v1/jobs/{ids['jobs']}/events"]
    return {path: api.get(path).raise_for_status().content for path in paths}


def test_all_survives_a_move_to_postgresql_and_s3_and_back(populated, backup, tmp_path_factory):
    with ExitStack() as stack:
        postgresql, s3 = stack.enter_context(PostgreSQL()), stack.enter_context(SeaweedFS())
        settings = {"database_url": postgresql.new_database(), **s3.new_bucket()}
        shared = stack.enter_context(Service(tmp_path_factory.mktemp("shared"), **settings))
        restore(shared.settings, backup)
        key = create_key(shared.backend, "kept", "default", False).secret
        api = stack.enter_context(Api(shared.api_only().url, key))
        assert answers(api, populated.ids) == answers(populated.http, populated.ids)
        # One job is running as the backup is taken, and one waits for an upload that has not been read.
        first = api.json("GET", f"/v1/jobs/{populated.ids['jobs']}")
        running, waiting = api.submit(**first["spec"]), api.submit(notes(40, seed=5), vocab_size=400)
        assert claim(shared.backend, "short").job_id == running["id"]
        taken = back_up(shared.settings, second := backup.with_name("second"))
    counts = {"corpora": 2, "glossaries": 1, "jobs": 5, "tokenizers": 2, "comparisons": 1, "advice": 1}
    assert {kind: count for kind, count in taken.resources.items() if count} == counts
    with Service(tmp_path_factory.mktemp("laptop")) as laptop, Api(laptop.url, key) as api:
        assert restore(laptop.settings, second) == taken
        assert laptop.serve().http.get("/v1/jobs").status_code == 401
        assert answers(api, populated.ids) == answers(populated.http, populated.ids)
        api.succeeded(waiting)
        made = [
            f"/v1/tokenizers/{job['tokenizer_id']}/files/tokenizer.json"
            for job in (first, api.succeeded(running))
        ]
        assert api.get(made[0]).content == api.get(made[1]).content


def test_a_corpus_that_is_deleted_during_a_backup_is_left_out(restored, populated, tmp_path, monkeypatch):
    as_file = FolderStorage.as_file

    def delete_first(storage, key, copy_path):
        delete_corpus(Scope(restored.backend), populated.ids["corpora"])
        return as_file(storage, key, copy_path)

    monkeypatch.setattr(FolderStorage, "as_file", delete_first)
    taken = back_up(restored.settings, tmp_path / "backup")
    assert (taken.resources["corpora"], taken.resources["tokenizers"]) == (0, 2)
    assert check_backup(tmp_path / "backup") == taken
    assert {path.name for path in (tmp_path / "backup").rglob("*") if path.is_file()} == {
        "backup.json",
        "wholeword.db",
    }


def test_a_file_that_the_storage_has_lost_fails_the_backup_and_leaves_no_text(restored, populated, tmp_path):
    next(restored.settings.data_dir.glob("storage/corpora/*/shards-*/0")).unlink()
    with pytest.raises(BackupError, match=populated.ids["corpora"]):
        back_up(restored.settings, tmp_path / "backup")
    assert list((tmp_path / "backup").iterdir()) == []


def test_a_backup_is_private_and_replaces_nothing(populated, backup):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o700
    with pytest.raises(BackupError, match="not empty"):
        back_up(populated.settings, backup)
    assert check_backup(backup).resources["corpora"] == 1


def test_a_mistyped_data_folder_is_not_backed_up_as_empty(empty, tmp_path):
    with pytest.raises(BackupError, match="nothing to back up"):
        back_up(empty.settings, tmp_path / "backup")


def change_manifest(folder, **fields):
    manifest = folder / "backup.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | fields))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "backup.json").unlink(), "not a finished backup"),
        (
            lambda folder: (folder / "wholeword.db").write_bytes(b"cut"),
            "wholeword.db is missing or has changed",
        ),
        (lambda folder: next(folder.glob("storage/*/*/*/0")).unlink(), "/0 is missing or has changed"),
        (lambda folder: change_manifest(folder, format=2), "newer version"),
        (lambda folder: change_manifest(folder, sha256={"storage/../outside": ""}), "damaged"),
    ],
)
def test_a_damaged_backup_is_refused_before_anything_is_written(backup, empty, tmp_path, damage, message):
    damage(copy := shutil.copytree(backup, tmp_path / "copy"))
    with pytest.raises(BackupError, match=message):
        restore(empty.settings, copy)
    assert not empty.settings.data_dir.exists()


def test_a_restore_replaces_nothing(restored, backup):
    with pytest.raises(BackupError, match="already has keys or data"):
        restore(restored.settings, backup)


def test_a_restore_leaves_no_file_that_no_row_names(empty, backup):
    migrate(empty.settings)
    empty.backend.storage.put("corpora/cor_later/shards-1/0", b"uploaded after the backup")
    with pytest.raises(BackupError, match="cor_later"):
        restore(empty.settings, backup)


def test_a_restore_that_was_cut_short_can_be_run_again(empty, backup):
    shutil.copytree(backup / "storage", empty.settings.data_dir / "storage")
    (shard := next(empty.settings.data_dir.glob("storage/*/*/*/0"))).write_bytes(b"half")
    assert restore(empty.settings, backup) == check_backup(backup)
    assert shard.read_bytes() == (backup / shard.relative_to(empty.settings.data_dir)).read_bytes()
