"""Test the commands that work in their own process."""

import csv
import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from numba import njit
from tokenizers import Tokenizer

import wholeword as library
from support import bases
from support.commands import NO_DOWNLOADS, clean_environment, command_line, wholeword
from support.corpora import JARGON, clinical_notes

SMALL = ("--vocab-size", 600, *NO_DOWNLOADS)
AGAINST_GENERAL = ("--vocab-size", 900, "--baseline", "general", "--focus-reference", "general")


def test_train_writes_what_the_library_does(workdir):
    printed = wholeword("train", "notes.jsonl", "--terms", "terms.txt", *SMALL, "-o", "out", "--json").json
    result = library.train(
        "notes.jsonl", glossary="terms.txt", vocab_size=600, baselines=[], focus_reference="none"
    )
    assert {name: (workdir / "out" / name).read_bytes() for name in result.files} == result.files
    assert printed["files"] == sorted(os.listdir("out"))
    assert printed["spec"] == result.spec.model_dump(mode="json")
    assert printed["report"] == json.loads((workdir / "out" / "report.json").read_bytes())


def test_the_summary_shows_terms_before_and_after(workdir):
    run = wholeword("train", "notes.jsonl", "--terms", "terms.txt", *AGAINST_GENERAL, "--out", "out")
    report = json.loads((workdir / "out" / "report.json").read_bytes())
    with open("out/report-terms.csv", encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["unseen"] == "False"]
    costliest = max(rows, key=lambda row: int(row["cost"]))
    after, before = (costliest[f"{each['name']}: pieces"].strip() for each in report["tokenizers"])
    assert re.search(rf"{costliest['occurrences']} +{re.escape(before)} +{re.escape(after)}\n", run.output)
    ours, theirs = (each["tokens"] for each in report["corpus"]["measurements"])
    assert re.search(rf"Tokens +{theirs:,} +{ours:,}\n", run.output)
    assert report["verdict"] in " ".join(run.output.split())
    assert "thrombocytopenia" in (workdir / "out" / "report.html").read_text()
    assert re.search(r"Reading.*Counting.*Training.*Evaluating", run.stderr, re.DOTALL)


def test_flags_reach_the_spec_and_the_reader(workdir):
    rows = "".join(f"x;{text.replace(chr(10), ' ')} é\n" for text in clinical_notes(50) * 2)
    (workdir / "notes.csv").write_bytes(f"text;story\n{rows}".encode("cp1252"))
    reading = ("--text-field", "story", "--encoding", "cp1252", "--no-deduplicate", "--language", "fr")
    spec = ("--algorithm", "wordpiece", "--lowercase", "--holdout", 0, "--blend", "other.jsonl:0.25")
    tokens = ("--special-token", "<note>", "--special-tokens", "[A],[B] [C]")
    printed = wholeword("train", "notes.csv", *SMALL, *reading, *spec, *tokens, "-o", "out", "--json").json
    assert printed["spec"]["corpora"][1] == {"id": "other.jsonl", "weight": 0.25}
    assert (printed["report"]["corpus"]["documents"], printed["report"]["languages"][0]["language"]) == (
        100,
        "fr",
    )
    encoded = Tokenizer.from_file("out/tokenizer.json").encode("É <note>[A][B][C]", add_special_tokens=False)
    assert encoded.tokens == ["é", "<note>", "[A]", "[B]", "[C]"]


def test_a_second_run_leaves_no_stale_report(workdir):
    assert "report.html" in wholeword("train", "notes.jsonl", *SMALL, "--out", "out").output
    (workdir / "out" / "terms.csv").write_text("mine")
    run = wholeword("train", "notes.jsonl", *SMALL, "--out", "out", "--no-report", "--quiet")
    assert (run.status, run.stderr) == (0, "")
    assert "were not audited" in run.output
    assert not list((workdir / "out").glob("report*"))
    assert (workdir / "out" / "terms.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["missing.jsonl"], "missing.jsonl does not exist. Check the path."),
        (["notes.jsonl", "--vocab-size", 10], "A --vocab-size of 10 .* smallest size that works is"),
        (["notes.jsonl", "--algorithm", "bep"], "--algorithm: .*'bpe'"),
        (["notes.jsonl", "--focus", "nan"], "--focus"),
        (["notes.jsonl", "--blend", "other.jsonl:0"], "--blend"),
        (["notes.jsonl", "--encoding", "klingon"], "--encoding: use an encoding such as"),
        (["notes.jsonl", "--text-field", "story"], "--text-field"),
        (["notes.jsonl", "--terms", "missing.txt"], "missing.txt"),
        (["notes.jsonl", "--extend", "nobody/nothing", "--offline"], "nobody/nothing"),
        (["cor_" + "0" * 26], "is an id on a service. .*--url"),
        (["."], "out is inside"),
        ([""], "An argument is empty"),
        (["notes.jsonl", "--url", "notes:80"], "not a URL"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(workdir, arguments, expected):
    assert re.search(expected, wholeword("train", *arguments, *NO_DOWNLOADS, "--out", "out").error)
    assert not (workdir / "out").exists()


def test_an_output_that_cannot_be_written_is_refused_before_the_work(workdir):
    run = wholeword("train", "notes.jsonl", *SMALL, "--out", "terms.txt")
    assert "Cannot write to terms.txt" in run.error
    assert "Reading" not in run.stderr


@pytest.mark.parametrize("arguments", [[], ["--no-wait"], ["--out", "out", "--vocab-size", "many"]])
def test_wrong_usage_has_status_two(workdir, arguments):
    run = wholeword("train", "notes.jsonl", *arguments)
    assert (run.status, run.stdout) == (2, "")
    assert "wholeword train --help" in run.stderr


def test_the_variable_that_an_error_names_raises_the_limit(workdir):
    arguments = ("train", "notes.jsonl", "--terms", "terms.txt", *SMALL, "--no-report", "--out", "out")
    assert (
        "raise WHOLEWORD_MAX_GLOSSARY_TERMS" in wholeword(*arguments, WHOLEWORD_MAX_GLOSSARY_TERMS="3").error
    )
    assert "not valid" in wholeword(*arguments, WHOLEWORD_MAX_GLOSSARY_TERMS="many").error
    assert wholeword(*arguments, WHOLEWORD_MAX_GLOSSARY_TERMS="300").status == 0


def test_an_unexpected_error_shows_neither_a_traceback_nor_the_text(workdir, monkeypatch):
    def fail(*_, **__):
        raise KeyError("a patient's name")

    monkeypatch.setattr(library, "train", fail, raising=False)
    run = wholeword("train", "notes.jsonl", "--out", "out")
    assert run.status == 1
    assert "KeyError" in run.stderr and "patient" not in run.stderr
    with pytest.raises(KeyError):
        wholeword("train", "notes.jsonl", "--out", "out", WHOLEWORD_TRACEBACK="1")


def test_compiling_is_announced_once(workdir, monkeypatch):
    def compile_two(*arguments, **fields):
        assert njit(lambda: 1)() + njit(lambda: 2)() == 3
        return train(*arguments, **fields)

    train = library.train
    monkeypatch.setattr(library, "train", compile_two, raising=False)
    assert (
        wholeword("train", "notes.jsonl", *SMALL, "--no-report", "-o", "out").stderr.count("Compiling") == 1
    )


def test_a_name_cannot_send_escape_codes_to_the_terminal(workdir):
    (workdir / "general").rename(name := "\x1b[2Jgeneral")
    run = wholeword("compare", name, "--corpus", "other.jsonl")
    assert "[2Jgeneral" in run.output
    assert "\x1b" not in run.stdout + run.stderr


def test_compare_counts_what_the_tokenizers_give(workdir):
    bases.save({"tokenizer.json": bases.small("bpe").definition}, workdir / "bytes")
    run = wholeword(
        "compare", "bytes", "general", "--corpus", "other.jsonl", "--terms", "terms.txt", "-o", "out"
    )
    ours, theirs = (
        sum(map(len, bases.ids_of(bases.small(kind), clinical_notes(40, seed=7))))
        for kind in ("bpe", "char-bpe")
    )
    assert re.search(rf"Tokens +{theirs:,} +{ours:,}\n", run.output)
    assert sorted(os.listdir("out")) == ["report-terms.csv", "report.html", "report.json"]
    assert (
        "holds a tokenizer" in wholeword("compare", "bytes", "--corpus", "other.jsonl", "-o", "bytes").error
    )


def test_mined_terms_go_back_in_as_a_glossary(workdir):
    assert wholeword(
        "train", "notes.jsonl", "--vocab-size", 258, *NO_DOWNLOADS, "--no-report", "-o", "letters"
    ).output
    mining = ("terms", "notes.jsonl", "--baseline", "letters", "--limit", 30)
    assert wholeword(*mining, "--out", "mined.txt").output == ""
    mined = (workdir / "mined.txt").read_text().splitlines()
    assert len(mined) == 30 and set(mined) & set(JARGON.split())
    priced = wholeword(*mining, "--json").json
    assert [each["term"] for each in sorted(priced, key=lambda each: -each["cost"])] == mined
    assert "may hold your edits" in wholeword(*mining, "--out", "mined.txt").error
    report = wholeword("train", "notes.jsonl", "--terms", "mined.txt", *SMALL, "-o", "out", "--json").json[
        "report"
    ]
    figures = report["corpus"]["measurements"][0]["glossary"]
    assert figures["terms"] == 30 and figures["whole"] > 0.9


def test_an_extended_tokenizer_goes_into_a_model(workdir):
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch")
    config = transformers.GPT2Config(
        vocab_size=600, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    transformers.GPT2LMHeadModel(config).save_pretrained("model")
    base = Tokenizer.from_buffer(bases.small("bpe").definition)
    transformers.PreTrainedTokenizerFast(tokenizer_object=base, eos_token="<|endoftext|>").save_pretrained(
        "model"
    )
    run = wholeword("train", "notes.jsonl", "--extend", "model", "--new-tokens", 50, "-o", "extended")
    assert "wholeword adapt MODEL extended" in run.output
    run = wholeword("adapt", "model", "extended", "--corpus", "other.jsonl", "--out", "adapted")
    assert re.search(
        r"from 600 to 650 rows.*Bits per byte[^\n]*\d\.\d{3} +\d\.\d{3}.*will\snot\sunderstand",
        run.output,
        re.S,
    )
    assert transformers.AutoModelForCausalLM.from_pretrained("adapted").config.vocab_size == 650
    assert "not an empty folder" in wholeword("adapt", "model", "extended", "--out", "adapted").error


def test_a_terminal_gets_bars_and_stdout_stays_json(workdir):
    screen, terminal = pty.openpty()
    command = command_line("train", "notes.jsonl", *SMALL, "--out", "out", "--no-report", "--json")
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=terminal, env=clean_environment(TERM="xterm")
    ) as run:
        os.close(terminal)
        drawn = b""
        with suppress(OSError), open(screen, "rb", buffering=0) as file:
            while chunk := file.read(1 << 16):
                drawn += chunk
        assert json.load(run.stdout)["spec"]["vocab_size"] == 600
    assert re.search(rb"Training [^\n]*100%", drawn)


def test_terms_are_judged_and_listed_by_language(workdir):
    bases.base("xlm-r")
    # These sentences are model-written.
    sentences = {"ru": "Врач сказал: тромбоцитопения, {}.", "de": "Es ist oder war die Pankreatitis, {}."}
    records = [{"text": text.format(at), "lang": code} for code, text in sentences.items() for at in range(9)]
    (workdir / "two.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    run = wholeword("terms", "two.jsonl", "--json")
    listed = [(each["language"], each["term"]) for each in run.json]
    assert listed == [("ru", "тромбоцитопения"), ("de", "Pankreatitis")]
    assert "ru 1, de 1" in run.stderr
    assert wholeword("terms", "two.jsonl", "--only-language", "German").output == "Pankreatitis\n"
