import errno
import os
import resource
import stat
from contextlib import contextmanager
from pathlib import Path

import pytest

import wholeword
from support.commands import NO_DOWNLOADS
from support.commands import wholeword as command
from support.corpora import clinical_notes
from support.service import notes

MODEL = {
    "tokenizer.json": b'{"theirs": 1}',
    "tokenizer_config.json": b'{"chat_template": "{{ messages }}"}',
    "merges.txt": b"a b",
    "manifest.json": b'{"files": {}}',
    "report.json": b'{"loss": 0.3}',
}


@pytest.fixture(scope="module")
def results():
    options = {"focus_reference": "none", "baselines": [], "vocab_size": 400}
    texts = clinical_notes(40)
    return [wholeword.train(wholeword.Texts(texts), algorithm=it, **options) for it in ("bpe", "wordpiece")]


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def set_aside(folder):
    return {name: content for name, content in contents(folder).items() if name.endswith(".bak")}


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_models_files_are_set_aside_and_an_earlier_runs_are_not(results, tmp_path):
    for name, content in MODEL.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "README.md").write_text("their card")
    for result in [*results, results[0]]:
        result.save(tmp_path)
        assert set_aside(tmp_path) == {f"{name}.1.bak": content for name, content in MODEL.items()}
        assert wholeword.open_tokenizer(tmp_path).sha256 == result.tokenizer.sha256
    assert any("set aside" in each and "tokenizer_config.json.1.bak" in each for each in results[0].warnings)
    assert (tmp_path / "README.md").read_text() == "their card"


def test_each_edit_of_our_files_is_kept(results, tmp_path):
    for number in (1, 2):
        results[0].save(tmp_path)
        (tmp_path / "tokenizer_config.json").write_text(f"edit {number}")
    results[0].save(tmp_path)
    assert set_aside(tmp_path) == {f"tokenizer_config.json.{it}.bak": b"edit %d" % it for it in (1, 2)}


def test_a_link_into_a_cache_is_not_written_through_and_a_private_file_stays_private(results, tmp_path):
    (blob := tmp_path / "blob").write_text("cached")
    results[0].save(out := tmp_path / "snapshot")
    (out / "tokenizer.json").unlink()
    (out / "tokenizer.json").symlink_to("../blob")
    (out / "report.json").chmod(0o600)
    results[1].save(out)
    assert blob.read_text() == (out / "tokenizer.json.1.bak").read_text() == "cached"
    assert stat.S_IMODE((out / "report.json").stat().st_mode) == 0o600


def test_a_full_disk_leaves_the_old_files(results, tmp_path):
    results[1].save(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(wholeword.SpecError, match="free space"), files_of_at_most(2000):
        results[0].save(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(errno.EIO, "Input/output error")])
def test_a_fault_in_any_rename_brings_the_old_files_back(results, tmp_path, monkeypatch, fault):
    results[1].save(tmp_path)
    (tmp_path / "merges.txt").write_text("mine")
    before, rename = contents(tmp_path), Path.rename

    def failing(source, target):
        nonlocal left
        if (left := left - 1) == -1:
            raise fault
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    for succeeding in range(len(before) + len(results[0].files)):
        left = succeeding
        with pytest.raises((KeyboardInterrupt, wholeword.SpecError)):
            results[0].save(tmp_path)
        assert contents(tmp_path) == before


def test_a_comparison_replaces_its_own_reports_but_keeps_an_edited_one(results, tmp_path):
    results[0].save(tmp_path / "ours")
    out, corpus = tmp_path / "out", tmp_path / "notes.jsonl"

    def compare(seed):
        corpus.write_bytes(notes(20, seed))
        return command("compare", tmp_path / "ours", "--corpus", corpus, "--out", out, *NO_DOWNLOADS[:2])

    assert [compare(seed).status for seed in (1, 2)] == [0, 0] and not set_aside(out)
    before = contents(out)
    corpus.write_bytes(notes(20, 3))
    with files_of_at_most(len(before["report.html"]) // 2):
        failed = command("compare", tmp_path / "ours", "--corpus", corpus, "--out", out, *NO_DOWNLOADS[:2])
    assert "cannot be written" in failed.error and contents(out) == before

    (table := out / "report-terms.csv").write_bytes(edited := before["report-terms.csv"] + b"checked")
    os.utime(table, (later := table.stat().st_mtime + 60, later))
    assert "report-terms.csv.1.bak" in compare(4).stderr
    assert set_aside(out) == {"report-terms.csv.1.bak": edited}
