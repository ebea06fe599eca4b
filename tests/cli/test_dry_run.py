"""A dry run shows what would be read, and does nothing else."""

import json
from pathlib import Path

import pytest

from support.inputs.files import NOTES, RECORD_WRITERS, source_of
from wholeword import Limits, ReadOptions
from wholeword.reading.previewing import Sampler
from wholeword.reading.read import read_corpus
from wholeword_cli.main import run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    Path("notes/a.csv").write_text(RECORD_WRITERS["csv"](NOTES[:2]), "utf-8")
    Path("notes/b.txt").write_text("A letter \x1b[31m to the ward.")
    Path("notes/scan.png").write_bytes(b"\x89PNG")
    Path("drugs.csv").write_text("Drug name,Class\nnaloxone,antidote\nfurosemide,diuretic\n")

    def command(*arguments):
        with pytest.raises(SystemExit) as ended:
            run([*arguments, "--dry-run"])
        return ended.value.code or 0, *capsys.readouterr()

    return command


def test_it_shows_each_file_with_samples_and_the_first_terms(command):
    status, out, err = command(
        "train", "notes", "--terms", "drugs.csv", "--out", "out", "--extend", "no/model"
    )
    assert status == 0 and not Path("out").exists()
    for part in ("a.csv: csv, utf-8, field text, 2 documents", NOTES[0], "b.txt: text", "scan.png: skipped"):
        assert part in out
    assert "field Drug name" in out and "naloxone  [antidote]" in out and "\x1b" not in out
    assert "scan.png is an image" in err


def test_json_lists_every_corpus_that_a_comparison_would_read(command):
    arguments = ["--corpus", "notes/a.csv", "--evaluate-on", "notes/b.txt", "--terms", "drugs.csv", "--json"]
    found = json.loads(command("compare", "no/model", *arguments)[1])
    assert [corpus["name"] for corpus in found["corpora"]] == ["a.csv", "b.txt"]
    assert found["corpora"][0]["files"][0]["samples"] == NOTES[:2]
    assert [term["text"] for term in found["glossaries"][0]["first_terms"]] == ["naloxone", "furosemide"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["notes/a.csv", "--text-field", "body"], "no field `body`"),
        (["notes", "--new-tokens", "5"], "--extend"),
        (["cor_" + "0" * 26], "wholeword show cor_"),
    ],
)
def test_it_fails_as_the_run_would(command, arguments, message):
    status, _, err = command("train", *arguments)
    assert status == 1 and message in err


def test_an_option_for_a_glossary_that_is_not_given_is_warned_of(command):
    status, _, err = command("train", "notes/a.csv", "--term-field", "2")
    assert status == 0 and "No glossary was read" in err


def test_reading_that_runs_out_of_time_says_so(tmp_path):
    source, sampler = source_of(tmp_path, "notes.txt", NOTES[0]), Sampler(seconds=0)
    summary = read_corpus([source, source], ReadOptions(), Limits(), lambda *_: None, watch=sampler.watch)
    preview = sampler.preview("notes", summary)
    assert (preview.complete, [file.samples for file in preview.files]) == (False, [NOTES[:1]])
