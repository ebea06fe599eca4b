"""These tests check new text against the figures that training recorded."""

import json
import shutil
import sqlite3
import tarfile
from pathlib import Path

import pytest
from tokenizers import Tokenizer

import wholeword
from support.commands import wholeword as run
from support.corpora import JARGON, clinical_notes
from support.service import json_lines

NOTES = clinical_notes(900)
LATER = NOTES[600:]
DRIFTED = [f"{note} Then zorvatiqumab and quelzyfiban were added." for note in LATER]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check")
    for name, notes in {"notes": NOTES[:600], "later": LATER, "drifted": DRIFTED}.items():
        (folder / f"{name}.jsonl").write_bytes(json_lines(notes))
    options = ("--baseline", "none", "--focus-reference", "none", "--vocab-size", 900, "--holdout", 0.3)
    assert run("train", folder / "notes.jsonl", "--out", folder / "ward", *options).output
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def figures_of(check):
    return {each.name: each for each in check.figures}


def test_text_like_the_training_text_passes_with_the_librarys_own_counts():
    check = wholeword.check("ward", "later.jsonl")
    tokens = sum(
        map(len, Tokenizer.from_file("ward/tokenizer.json").encode_batch(LATER, add_special_tokens=False))
    )
    recorded = json.loads(Path("ward/report.json").read_text())["corpus"]["measurements"][0]
    figures = figures_of(check)
    assert figures["tokens"].now == pytest.approx(100 * tokens / len("".join(LATER)))
    assert figures["tokens"].recorded == pytest.approx(100 / recorded["characters_per_token"])
    assert figures["jargon_whole"].recorded == recorded["jargon"]["whole"]
    assert check.passed and check.warnings == []


def test_new_terms_are_listed_and_end_the_command_with_3():
    ran = run("check", "ward", "--corpus", "drifted.jsonl", "--out", "new.txt")
    assert ran.status == 3 and "does worse than when it was trained" in ran.stdout
    listed = Path("new.txt").read_text().splitlines()
    assert set(listed[:2]) == {"zorvatiqumab", "quelzyfiban"}
    recorded = {
        line.split(",")[0].strip('"') for line in Path("ward/report-terms.csv").read_text().splitlines()
    }
    assert recorded.isdisjoint(listed)
    assert "may hold your edits" in run("check", "ward", "--corpus", "later.jsonl", "--out", "new.txt").error


@pytest.mark.parametrize(
    ("thresholds", "failed"),
    [
        ({"max_token_increase": 9}, ["jargon_whole"]),
        ({"max_jargon_drop": 1}, ["tokens"]),
        ({"max_token_increase": 9, "max_jargon_drop": 1}, []),
    ],
)
def test_each_threshold_decides_its_own_figure(thresholds, failed):
    check = wholeword.check("ward", wholeword.Texts(DRIFTED), **thresholds)
    assert ([each.name for each in check.figures if not each.passed], check.passed) == (failed, not failed)


def test_unknown_tokens_fail_a_check_although_they_are_few():
    spec = {"algorithm": "wordpiece", "vocab_size": 500, "focus_reference": "none", "baselines": []}
    result = wholeword.train("notes.jsonl", **spec)
    check = wholeword.check(result, wholeword.Texts(f"{note} 糖" for note in LATER))
    assert [each.name for each in check.figures if not each.passed] == ["unknown_rate"]


def test_what_cannot_be_checked_says_what_to_do(tmp_path):
    shutil.copy("ward/tokenizer.json", tmp_path)
    assert "train it again with a report" in run("check", tmp_path, "--corpus", "later.jsonl").error
    assert (
        "--max-jargon-drop is not valid"
        in run("check", "ward", "--corpus", "a", "--max-jargon-drop", 15).error
    )
    with pytest.raises(wholeword.SpecError, match="list of terms"):
        wholeword.check("ward", wholeword.Texts(JARGON.split()))
    assert "was trained on notes.jsonl" in wholeword.check("ward", "notes.jsonl").warnings[0]


def test_the_files_that_the_first_release_wrote_can_be_checked(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "service/releases/0.1.0/data.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    trained = json.loads((tmp_path / "recorded.json").read_text())["ids"]["tokenizers"]
    database = sqlite3.connect(next(tmp_path.rglob("wholeword.db")))
    stored = dict(database.execute("SELECT name, content FROM artifacts WHERE owner_id = ?", [trained]))
    database.close()
    (old := tmp_path / "old").mkdir()
    (old / "tokenizer.json").write_bytes(stored["files/tokenizer.json"])
    (old / "report.json").write_bytes(stored["report"])
    check = wholeword.check(old, "drifted.jsonl", offline=True)
    recorded = json.loads(stored["report"])["corpus"]["measurements"][0]
    assert figures_of(check)["tokens"].recorded == pytest.approx(100 / recorded["characters_per_token"])
    assert not check.passed and any("Jargon is not checked" in note for note in check.notes)
