"""Looking up a text shows all that the vocabulary holds of it, and never gives an all-clear."""

import json

import pytest

import wholeword
from support.measuring import wordpiece
from support.patients import NAME, RECORD
from wholeword.sharing.entries import AuditedTokenizer
from wholeword.sharing.lookup import look_up


def spelled(entries):
    return [entry.text.removesuffix("</w>").strip() for entry in entries]


@pytest.mark.parametrize("algorithm", ["bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram"])
def test_both_halves_of_a_name_are_shown_with_their_counts(train, algorithm):
    found = wholeword.audit(train(algorithm=algorithm), find=NAME).found
    assert (found.held, spelled(found.pieces)) == ("words", NAME.split())
    assert [(piece.documents, piece.flags) for piece in found.pieces] == [(30, ["person"])] * 2


@pytest.mark.parametrize("typed", [NAME.upper(), NAME.lower(), "Kwiatkówczyk, Oriabelle", f" {NAME}\n"])
def test_a_name_is_found_however_it_is_typed(train, typed):
    found = wholeword.audit(train(), find=typed).found
    assert "every word" in found.verdict
    assert set(NAME.split()) <= set(spelled(found.pieces + found.related))


def test_a_name_is_found_inside_a_phrase(train):
    found = wholeword.audit(train(phrases=0.3), find=NAME).found
    holders = [entry for entry in found.pieces + found.related if NAME in entry.text]
    assert found.held == "whole" and {entry.documents for entry in holders} == {30}


def test_a_record_number_and_an_absent_name_get_no_all_clear(train):
    record = wholeword.audit(train(), find=RECORD).found
    assert "".join(spelled(record.pieces)) == RECORD and all(piece.documents for piece in record.pieces)
    absent = wholeword.audit(train(), find="Zyxwv Qqq").found
    assert absent.held == "pieces" and "no all-clear" in absent.verdict


def test_other_entries_match_by_a_word_or_by_a_long_part():
    audited = AuditedTokenizer.without_corpus(
        wordpiece("jkowalski", "##walsk", "Ann", "annual", "##ski", "山田太郎")
    )
    found = look_up(audited, "ann kowalski")
    assert spelled(found.related) == ["jkowalski", "Ann"] and "##walsk" in spelled(found.pieces)
    assert "1 of the 2 words" in found.verdict and "did not check for names" in found.verdict
    assert spelled(look_up(audited, "山田").related) == ["山田太郎"]


@pytest.mark.parametrize("text", [" ", "a" * 1001, "\ud800"])
def test_text_that_cannot_be_looked_up_is_refused(train, text):
    with pytest.raises(wholeword.WholewordError):
        wholeword.audit(train(), find=text)


def test_a_folder_gives_the_findings_of_its_run(train, folder):
    findings = wholeword.audit(folder, find=NAME)
    assert findings == wholeword.audit(train(), find=NAME)
    assert len(findings.entries) == findings.audit.flagged and "Kwiat" not in repr(findings)


def test_a_folder_of_the_first_release_says_what_is_unknown(folder):
    (folder / "report-entries.jsonl").unlink()
    report = json.loads((folder / "report.json").read_bytes())
    report["audit"] = {key: report["audit"][key] for key in ("flagged", "by_flag", "examples", "caution")}
    (folder / "report.json").write_text(json.dumps(report))
    findings = wholeword.audit(folder, find="the")
    assert "did not check for names" in findings.summary and "is missing" in findings.summary
    assert findings.entries and findings.found.pieces[0].documents is None


@pytest.mark.parametrize("name", ["report.json", "report-entries.jsonl"])
def test_a_file_that_was_cut_short_is_refused(folder, name):
    lines = (folder / name).read_bytes().splitlines(keepends=True)
    (folder / name).write_bytes(b"".join(lines[:-5]))
    with pytest.raises(wholeword.TokenizerError, match="is damaged"):
        wholeword.audit(folder)
