"""Test the commands against a real service that has a worker."""

import json
import os
import re
import shutil

import pytest

from support.commands import NO_DOWNLOADS, command_line, run_process, wholeword
from support.corpora import clinical_notes
from support.inputs import files

SMALL = ("--vocab-size", 600, *NO_DOWNLOADS)


@pytest.fixture
def remote(service, workdir):
    return lambda *arguments: wholeword(*arguments, WHOLEWORD_URL=service.url)


def same_bytes(first, second, name="tokenizer.json"):
    return (first / name).read_bytes() == (second / name).read_bytes()


def test_the_service_gives_the_same_result_as_a_local_run(workdir, remote):
    arguments = (
        "train",
        "notes.jsonl",
        "--vocab-size",
        900,
        "--terms",
        "terms.txt",
        "--blend",
        "other.jsonl:0.5",
    )
    arguments += ("--baseline", "general", "--focus-reference", "general", "--evaluate-on", "other.jsonl")
    here, there = (
        wholeword(*arguments, "-o", "here", "--json").json,
        remote(*arguments, "-o", "there", "--json").json,
    )
    assert same_bytes(workdir / "here", workdir / "there")
    assert here["files"] == there["files"] == sorted(os.listdir("there"))
    assert here["report"]["corpus"] == there["report"]["corpus"]
    assert there["spec"]["baselines"] == [there["spec"]["focus_reference"]], "One upload serves both."

    assert "The terms that cost most under general" in remote("show", there["tokenizer_id"]).output
    assert remote("download", there["job_id"], "--out", "again").status == 0
    assert all(same_bytes(workdir / "there", workdir / "again", name) for name in there["files"])
    for index, source in enumerate(("there", there["tokenizer_id"])):
        assert remote("publish", source, "--out", f"copy{index}").status == 0
    assert all(same_bytes(workdir / "copy0", workdir / "copy1", name) for name in os.listdir("copy0"))
    for options in ((), ("--find", "naloxone dose")):
        assert (
            remote("audit", there["tokenizer_id"], *options).output
            == remote("audit", "there", *options).output
        )
    mined = remote("terms", there["tokenizer_id"], "--json").json
    assert mined and not {term["term"] for term in mined} & set(
        (workdir / "terms.txt").read_text().splitlines()
    )
    assert remote("terms", there["tokenizer_id"], "--limit", 3).output.splitlines() == [
        it["term"] for it in mined[:3]
    ]


def test_an_uploaded_folder_is_read_as_a_local_one_is(workdir, remote, service):
    texts, folder = clinical_notes(90), workdir / 'nötes "2024"'
    contents = {
        "b.jsonl": files.jsonl(files.records_of(texts[:40])),
        f"a/{'long' * 40}.txt": texts[40],
        "a/ü.docx": files.docx(texts[41:60]),
        "more.zip": files.zip_of({"c.csv": files.delimited(files.rows_of(texts[60:]))}),
        "scan.png": b"\x89PNG\r\n\x1a\n" + bytes(100),
        "empty.txt": b"",
        ".env": "HIDDEN=1",
        ".git/config": "hidden",
    }
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files.as_bytes(content))
    (folder / "broken.txt").symlink_to("nowhere")
    corpus = remote("upload", "corpus", folder, "other.jsonl").output.strip()
    summary = service.http.json("GET", f"/v1/corpora/{corpus}")["summary"]
    assert summary["litter"] == 0, "Hidden files are never sent."
    assert re.search(r"docx .*ü\.docx", remote("show", corpus).output)
    assert wholeword("train", folder, "other.jsonl", *SMALL, "--no-report", "-o", "here").status == 0
    assert remote("train", corpus, *SMALL, "--no-report", "-o", "there").status == 0
    assert same_bytes(workdir / "here", workdir / "there")
    assert not (workdir / "there" / "report.json").exists()


def test_the_glossarys_column_and_encoding_can_be_set(workdir, remote):
    (workdir / "terms.csv").write_bytes("term,native\nfever,жар\ncough,кашель\n".encode("koi8-r"))
    arguments = ("--terms", "terms.csv", "--term-field", "native", "--term-encoding", "koi8-r")
    for run in (wholeword, remote):
        assert run("compare", "general", "--corpus", "other.jsonl", *arguments, "--out", "out").status == 0
        assert '"кашель"' in (workdir / "out" / "report-terms.csv").read_text()
        shutil.rmtree("out")


def test_text_can_be_piped_in(workdir, service):
    command = command_line("upload", "corpus", "/dev/stdin", "--url", service.url, "--json")
    assert (
        run_process(command, input=(workdir / "other.jsonl").read_text()).json["summary"]["documents"] == 40
    )


def test_compare_takes_ids_and_files(workdir, remote):
    general = remote("upload", "tokenizer", "general", "--repository", "someone/general").output.strip()
    glossary = remote("upload", "glossary", "terms.txt").output.strip()
    assert wholeword("train", "notes.jsonl", *SMALL, "--no-report", "-o", "ours").status == 0
    common = ("--corpus", "other.jsonl", "--focus-reference", "general")
    here = wholeword("compare", "ours", "general", *common, "--terms", "terms.txt", "--json").json
    arguments = ("compare", "ours", "someone/general", *common, "--terms", glossary)
    there = remote(*arguments, "--out", "out", "--json").json
    assert here["report"]["corpus"] == there["report"]["corpus"]
    assert there["files"] == sorted(os.listdir("out"))
    assert there["comparison_id"] in remote("list", "comparisons").output
    assert remote("download", general, "--out", "copy").status == 0
    assert same_bytes(workdir / "general", workdir / "copy")


def test_a_failed_job_gives_its_fix_and_succeeds_once_that_is_done(workdir, remote):
    queued = remote(
        "train", "notes.jsonl", "--vocab-size", 600, "--focus", 0, "--baseline", "not/here", "--no-wait"
    )
    job = queued.output.strip()
    assert re.search("not/here .* upload", remote("watch", job).error)
    assert "It failed: " in remote("show", job).output
    assert job in remote("list", "--status", "failed").output
    assert "its status is failed" in remote("download", job, "--out", "out").error
    assert remote("upload", "tokenizer", "general", "--repository", "not/here").status == 0
    assert "not/here" in remote("retry", job, "--out", "out").output
    assert (workdir / "out" / "tokenizer.json").exists()
    assert "already succeeded" in remote("cancel", job).error


def test_delete_says_what_remains_and_checks_every_id_first(remote):
    made = remote("train", "notes.jsonl", *SMALL, "--name", "Kept", "-o", "out", "--json").json
    corpus = made["spec"]["corpora"][0]["id"]
    assert "`wholeword list tokenizers`" in remote("delete", corpus, "tok_" + "0" * 26).error
    assert f"Remains: {made['tokenizer_id']}  Kept" in remote("delete", corpus).output
    assert corpus not in remote("list", "corpora").output


def test_a_check_and_terms_alone_give_the_figures_of_a_local_run(workdir, remote):
    made = remote("train", "notes.jsonl", *SMALL, "--holdout", 0.3, "-o", "out", "--json").json
    (workdir / "new.txt").write_text("They gave zorvatiqumab, and more zorvatiqumab at night.")
    checks = [
        remote("check", each, "--corpus", "new.txt", "--json") for each in ("out", made["tokenizer_id"])
    ]
    here, there = (json.loads(each.stdout) for each in checks)
    assert [each.status for each in checks] == [3, 3] and here["figures"] == there["figures"]
    assert here["new_terms"] == there["new_terms"] and here["new_terms"][0]["term"] == "zorvatiqumab"

    arguments = (
        "compare",
        "out",
        "general",
        "--terms",
        "terms.txt",
        "--evaluate-on",
        "notes.jsonl",
        "--json",
    )
    here, there = (run(*arguments, "--focus-reference", "none").json["report"] for run in (wholeword, remote))
    assert here["corpus"] == there["corpus"] and there["corpus"]["measured_on"] == "terms"
    assert there["other_corpora"][0]["trained_tokenizers"] == [0], (
        "The uploaded manifest tells of its corpus."
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["missing.jsonl", "--terms", "terms.txt", "--baseline", "general"], "missing.jsonl does not exist"),
        (["notes.jsonl", "--evaluate-on", "other.jsonl", "--terms", "glo_" + "0" * 26], "no glossary"),
        (["notes.jsonl", "--vocab-size", 10], "smallest size"),
        (["notes.jsonl", "--text-field", "story", "--terms", "terms.txt"], "--text-field"),
        (["notes.jsonl", "--baseline", "missing.json"], "no tokenizer at missing.json"),
        (["cor_" + "0" * 26, "--encoding", "utf-16"], "--encoding says how to read files"),
    ],
)
def test_a_refused_job_leaves_nothing_on_the_service(remote, arguments, expected):
    def stored():
        kinds = ("corpora", "glossaries", "tokenizers")
        return [each["id"] for kind in kinds for each in remote("list", kind, "--limit", 0, "--json").json]

    before = stored()
    assert expected in remote("train", *arguments, "--out", "out").error
    assert stored() == before
