"""`wholeword.train` and `compare`, on files."""

import gc
import io
import json
import re
import subprocess
import sys

import pytest

import wholeword
from support.corpora import JARGON, clinical_notes, corpus_of
from wholeword.corpus.counting.count import count_corpus
from wholeword.corpus.holdout import held_out_documents, holdout_threshold
from wholeword.reading import collecting, local

ALONE = {"focus_reference": "none", "baselines": [], "vocab_size": 700}


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.jsonl"
    path.write_text("".join(json.dumps({"text": note}) + "\n" for note in clinical_notes()))
    return path


@pytest.fixture
def no_hub(monkeypatch):
    def fetch(name, offline):
        raise wholeword.FetchError(f"{name} is out of reach.", "Upload it.")

    monkeypatch.setattr("wholeword.inputs.local.fetch_tokenizer", fetch)


def test_every_public_name_imports():
    assert [getattr(wholeword, name).__name__ for name in wholeword.__all__] == wholeword.__all__
    assert set(dir(wholeword)) == set(wholeword.__all__)


def test_train_writes_the_files_and_the_report_on_held_out_text(notes, tmp_path):
    result = wholeword.train(notes, tmp_path / "out", **ALONE)
    assert (tmp_path / "out/tokenizer.json").read_bytes() == result.files["tokenizer.json"]
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["corpus"]["measured_on"] == "held_out"
    assert 0 < report["corpus"]["documents"] < 40


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"algorithm": "wordpiece", "lowercase": True, "focus": 0},
        {"algorithm": "sentencepiece-bpe", "balance": "equal", "min_documents": 2},
        {"holdout": 0.1},
        {"phrases": 0.1},
        {"glossary": "terms.txt"},
        {"report": True},
    ],
    ids=str,
)
def test_counting_while_reading_changes_no_file(fields, notes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "terms.txt").write_text("\n".join(JARGON))
    monkeypatch.setattr(collecting, "SHARD_BYTES", 20_000)
    fields = {**ALONE, "holdout": 0, "report": False, **fields}
    early = wholeword.train(notes, **fields)
    monkeypatch.setattr("wholeword.inputs.local.LocalOpener.count_while_reading", lambda *_: count_corpus)
    assert wholeword.train(notes, **fields).files == early.files


def test_a_run_that_needs_only_counts_writes_no_text_to_disk(notes, monkeypatch):
    def refuse():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(collecting, "SHARD_BYTES", 20_000)
    monkeypatch.setattr(local, "IN_MEMORY_BYTES", 30_000)
    monkeypatch.setattr(local.tempfile, "TemporaryFile", refuse)
    fields = ALONE | {"focus": 0, "report": False}
    assert wholeword.train(notes, holdout=0, **fields).tokenizer.tokenizer.get_vocab_size() == 700
    with pytest.raises(wholeword.ReadError, match="No space left"):
        wholeword.train(notes, **fields)


def test_a_second_run_removes_its_stale_files_and_nothing_of_the_users(notes, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "README.md").write_text("mine")
    (out / "config.json").write_text("{}")
    wholeword.train(notes, out, **ALONE)
    wholeword.train(notes, out, algorithm="wordpiece", report=False, **ALONE)
    names = {path.name for path in out.iterdir()}
    assert {"vocab.txt", "config.json", "README.wholeword.md"} <= names
    assert not {"merges.txt", "report.json"} & names
    assert (out / "README.md").read_text() == "mine"


def test_compare_measures_folders_with_a_glossary(notes, tmp_path):
    terms = tmp_path / "terms.csv"
    terms.write_text("code,drug\n" + "".join(f"x{word},{word}\n" for word in JARGON.split()))
    wholeword.train(notes, tmp_path / "small", report=False, **{**ALONE, "vocab_size": 270})
    wholeword.train(notes, tmp_path / "large", report=False, glossary=terms, term_field="drug", **ALONE)
    compared = wholeword.compare(
        tmp_path / "large", notes, terms, baselines=tmp_path / "small", term_field="drug"
    )
    assert [each.glossary.whole for each in compared.report.corpus.measurements] == [1, 0]


def test_a_default_that_cannot_be_fetched_is_left_out_with_a_warning(notes, no_hub):
    result = wholeword.train(notes, vocab_size=700)
    assert (result.spec.focus_reference, result.spec.baselines) == ("none", [])
    assert any("POST /v1/tokenizers" in warning for warning in result.warnings)


def test_a_named_baseline_that_cannot_be_fetched_fails(notes, no_hub):
    with pytest.raises(wholeword.FetchError, match="out of reach"):
        wholeword.train(notes, baselines=["openai-community/gpt2"])


def test_baselines_never_change_the_tokenizer(notes, tmp_path):
    alone = wholeword.train(notes, tmp_path / "first", **ALONE)
    compared = wholeword.train(notes, **{**ALONE, "baselines": [tmp_path / "first"]})
    assert compared.files["tokenizer.json"] == alone.files["tokenizer.json"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"vocabsize": 5}, "`vocabsize`.*The fields are: .*vocab_size"),
        ({"focus": 2}, "`focus`.*less than or equal to 1"),
        ({"focus": float("nan")}, "`focus`"),
        ({"vocab_size": 200}, "smallest size that works is 258"),
        ({"new_tokens": 5}, "Set `extend`"),
        ({"extend": "base", "vocab_size": 500}, "Set `new_tokens` instead"),
        ({"algorithm": "wordpiece", "split_pattern": "gpt2"}, "Use wholeword-bert or bert"),
        ({"algorithm": "unigram", "merge_rule": "ratio"}, "makes no merges"),
        ({"algorithm": "wordpiece", "word_entries": True}, "needs bpe"),
        ({"balance": "parity"}, "Set `parallel`"),
        ({"special_tokens": ["[FIRST NAME]"]}, "cannot hold whitespace"),
        ({"glossary": 5}, "path of a file"),
    ],
)
def test_a_wrong_spec_is_refused_before_any_file_is_read(tmp_path, fields, message):
    with pytest.raises(wholeword.SpecError, match=message):
        wholeword.train(tmp_path / "absent.jsonl", tmp_path / "out", **fields)
    assert not (tmp_path / "out").exists()


def test_an_output_that_cannot_be_written_is_refused_at_once(notes):
    with pytest.raises(wholeword.SpecError, match="Cannot write to"):
        wholeword.train(notes.parent / "absent.jsonl", notes / "out")


def test_an_empty_name_does_not_mean_the_working_folder():
    with pytest.raises(wholeword.SpecError, match="no text to read"):
        wholeword.train("")


def test_a_file_name_that_is_not_utf8_is_recorded_readably(notes):
    renamed = notes.rename(notes.with_name("caf\udce9.jsonl"))
    assert "caf" in wholeword.train(renamed, report=False, **ALONE).spec.corpora[0].id


def test_a_guess_at_the_glossarys_encoding_names_its_own_option(notes, tmp_path):
    terms = tmp_path / "terms.txt"
    terms.write_bytes("Sjögren\nMénière\n".encode("cp1252"))
    result = wholeword.train(notes, glossary=terms, report=False, **ALONE)
    assert any("`term_encoding` overrides" in warning for warning in result.warnings)


@pytest.mark.parametrize("files", ["Jane Roe was seen. " * 30, None, io.StringIO("Jane")])
def test_text_in_place_of_a_path_is_refused_and_not_repeated(files):
    with pytest.raises(wholeword.SpecError, match="A path was expected") as refusal:
        wholeword.train(files)
    assert "Jane" not in str(refusal.value)


def test_the_recorded_spec_reproduces_the_run(notes, tmp_path):
    (tmp_path / "more.txt").write_text("Other words, blended in. " * 50)
    first = wholeword.train(
        notes, corpora=[{"id": tmp_path / "more.txt", "weight": 3}], report=False, **ALONE
    )
    again = wholeword.train(notes, report=False, **first.spec.model_dump())
    assert (again.spec, again.files) == (first.spec, first.files)


def test_one_name_does_for_a_list(notes):
    result = wholeword.train(notes, evaluate_on=notes, special_tokens="<PHI>", **ALONE)
    assert (result.spec.evaluate_on, result.spec.special_tokens) == ([str(notes)], ["<PHI>"])


@pytest.mark.parametrize(
    ("algorithm", "tokens", "missing"),
    [
        ("bpe", ["<PHI>"], ["<|pad|> or <|endoftext|>"]),
        ("wordpiece", ["<PHI>", "<pad>"], ["[MASK]"]),
        ("bpe", ["<PHI>", "<pad>", "</s>"], []),
    ],
)
def test_special_tokens_that_displace_the_usual_ones_are_warned_of(notes, algorithm, tokens, missing):
    result = wholeword.train(notes, algorithm=algorithm, special_tokens=tokens, report=False, **ALONE)
    assert re.findall(r"none of yours stands for (.*?)\. ", " ".join(result.warnings)) == missing


def test_another_tokenizers_files_in_the_folder_are_warned_of_and_kept(notes, tmp_path):
    (stale := tmp_path / "added_tokens.json").write_text('{"<old>": 700}')
    [warning] = wholeword.train(notes, tmp_path, report=False, **ALONE).warnings
    assert warning.startswith(f"{stale} is not of this run")
    assert stale.exists()


def test_compare_tells_namesakes_apart_and_names_the_one_that_saw_the_text(notes, tmp_path):
    (tmp_path / "other.txt").write_text("Other words altogether. " * 50)
    folders = [tmp_path / "first/tokenizer", tmp_path / "second/tokenizer"]
    wholeword.train(notes, folders[0], report=False, **ALONE)
    wholeword.train(tmp_path / "other.txt", folders[1], report=False, **ALONE)
    report = wholeword.compare(folders, notes).report
    assert [each.name for each in report.tokenizers] == list(map(str, folders))
    assert [warning.split(",")[0] for warning in report.warnings] == [
        f"{folders[0]} was trained on notes.jsonl"
    ]


def test_a_glossary_that_the_text_never_uses_is_warned_of(notes, tmp_path):
    (terms := tmp_path / "terms.txt").write_text("estoppel\nres judicata\n")
    result = wholeword.train(notes, glossary=terms, **ALONE)
    assert any(warning.startswith("No term of the glossary occurs") for warning in result.warnings)


def test_a_result_shows_itself_in_one_line(notes):
    result = wholeword.train(notes, report=False, **ALONE)
    assert repr(result) == "<TrainingResult algorithm=bpe entries=700 warnings=0>"


def test_nothing_is_printed(notes):
    code = (
        f"import wholeword; wholeword.train({str(notes)!r}, algorithm='unigram', lowercase=True, **{ALONE})"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert run.stdout + run.stderr == b""


@pytest.mark.parametrize("seed", range(8))
def test_twenty_documents_always_give_one_to_hold_out(seed):
    corpus = corpus_of(clinical_notes(20, seed))
    assert 1 <= len(list(held_out_documents(corpus, holdout_threshold(corpus, 0.05)))) < 10


def test_a_default_that_cannot_be_loaded_is_left_out_too(notes, monkeypatch):
    def fetch(name, offline):
        raise wholeword.TokenizerError(f"{name} took too long to load.", "Try again.")

    monkeypatch.setattr("wholeword.inputs.local.fetch_tokenizer", fetch)
    result = wholeword.train(notes, vocab_size=700, report=False)
    assert result.spec.focus_reference == "none"
    assert "took too long to load" in result.warnings[0]


def test_transformers_knows_a_special_token_that_has_no_role(notes, tmp_path):
    transformers = pytest.importorskip("transformers")
    wholeword.train(notes, tmp_path / "out", special_tokens=["<|endoftext|>", "<PHI>"], report=False, **ALONE)
    loaded = transformers.AutoTokenizer.from_pretrained(tmp_path / "out")
    assert set(loaded.all_special_tokens) == {"<|endoftext|>", "<PHI>"}


def test_the_library_leaves_the_collector_alone(notes):
    usual, seen = gc.get_threshold(), set()
    wholeword.train(notes, progress=lambda *_: seen.add(gc.get_threshold()), **ALONE)
    assert seen == {usual}
