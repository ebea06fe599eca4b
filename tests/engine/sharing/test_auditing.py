"""The audit puts people first, counts by group, and says what it could not check."""

import json

import pytest

import wholeword
from support.bases import small
from support.patients import LOGIN, NAME, RARE_NAME, patient_file

NO_DOWNLOADS = {"baselines": [], "focus_reference": "none"}


@pytest.mark.parametrize("algorithm", ["bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram"])
def test_people_are_flagged_and_come_first(train, algorithm):
    findings = wholeword.audit(train(algorithm=algorithm))
    risks = [entry.risk for entry in findings.entries]
    assert risks == sorted(risks, key=["high", "medium", "low"].index)
    flags = {entry.text.removesuffix("</w>").strip(): entry.flags for entry in findings.entries}
    assert [flags[word] for word in NAME.split()] == [["person"]] * 2
    assert (flags.get(LOGIN) or flags[LOGIN.rstrip("7")]) == ["identifier"] and "naloxone" not in flags
    assert f"and found {risks.count('high')}." in findings.summary


def test_the_list_is_filtered_by_flag(train):
    everything = wholeword.audit(train()).entries
    people = wholeword.audit(train(), flag="person").entries
    assert people == [entry for entry in everything if "person" in entry.flags] != everything
    rare = {entry.text.strip() for entry in people if "few_documents" in entry.flags}
    assert rare == set(RARE_NAME.split())
    with pytest.raises(wholeword.SpecError, match="no such flag"):
        wholeword.audit(train(), flag="people")


def test_a_phrase_with_a_name_is_flagged_and_one_patient_counts_once(train):
    findings = wholeword.audit(train(phrases=0.3, group_field="patient"), flag="person")
    with_name = [entry for entry in findings.entries if NAME in entry.text]
    assert with_name and {(entry.documents, *entry.flags) for entry in with_name} == {
        (1, "person", "few_documents")
    }
    assert findings.audit.unit == "groups" and "at most 2 groups" in findings.summary


def test_a_base_and_a_script_without_capitals_are_said_to_be_unchecked(tmp_path):
    hindi = (json.dumps({"text": f"मरीज़ को सोमवार को छुट्टी मिली {index}"}) + "\n" for index in range(50))
    (tmp_path / "notes.jsonl").write_bytes(patient_file() + "".join(hindi).encode())
    (tmp_path / "tokenizer.json").write_bytes(small("bpe").definition)
    base = tmp_path / "tokenizer.json"
    result = wholeword.train(tmp_path / "notes.jsonl", extend=base, new_tokens=400, **NO_DOWNLOADS)
    findings = wholeword.audit(result, find="zq")
    assert "Devanagari" in findings.summary and "come from the base" in findings.summary
    assert "were not checked" in findings.found.verdict
    assert f" {NAME.split()[1]}" in [entry.text for entry in findings.entries]
