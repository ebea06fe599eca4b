"""A published copy quotes nothing but its entries, and reaches the Hub only as the user meant it to."""

import json
import re

import pytest
from tokenizers import Tokenizer

import wholeword
from support.bases import small
from support.corpora import JARGON
from support.mocks.writable_hub import Repository, stand_in_hub
from support.patients import NAME, patient_file
from support.service import notes
from wholeword import PublishError, SpecError


@pytest.fixture
def hub(monkeypatch):
    with stand_in_hub(monkeypatch) as server:
        yield server


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "fields", [{"algorithm": "unigram"}, {"phrases": 0.2}, {"extend": "acme/base"}, {"trim": "acme/base"}]
)
def test_a_copy_has_no_term_sample_file_name_or_digest(tmp_path, monkeypatch, fields):
    """Every path has "acme" in it, and some look like a repository's name."""
    monkeypatch.chdir(tmp_path)
    for name, kind in (("acme/base", "bpe"), ("acme-old/out", "bpe"), ("acme-new/out", "wordpiece")):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "tokenizer.json").write_bytes(small(kind).definition)
    (tmp_path / "acme-notes.jsonl").write_bytes(patient_file())
    (tmp_path / "acme-other.jsonl").write_bytes(notes(40, seed=3))
    (tmp_path / "acme-terms.csv").write_text("term,category\nnaloxone,acme drug\nheart failure,acme ill\n")
    inputs = {"glossary": "acme-terms.csv", "evaluate_on": "acme-other.jsonl", "focus_reference": "acme/base"}
    size = {"new_tokens": 200} if "extend" in fields else {"vocab_size": 700}
    if "trim" in fields:
        size, inputs["focus_reference"] = {}, None
    baselines = ["acme-old/out", "acme-new/out"]
    result = wholeword.train("acme-notes.jsonl", "acme-out", baselines=baselines, **inputs, **size, **fields)
    wholeword.publish("acme-out", "copy")

    private, copy = contents(tmp_path / "acme-out"), contents(tmp_path / "copy")
    described = {"README.md", "manifest.json", "report.json"}
    digest = json.loads(private["manifest.json"])["corpora"][0]["digest"]
    for secret in ("acme", digest, *NAME.split(), *JARGON.split()):
        assert [name for name in described if secret.encode() in copy[name]] == [], secret
    assert not any(b"acme" in content for content in copy.values())
    assert {name: copy[name] for name in copy.keys() - described} == {
        name: content for name, content in result.files.items() if name not in described
    }
    published = wholeword.Report.model_validate_json(copy["report.json"])
    assert published.corpus.measurements == result.report.corpus.measurements
    assert f"| {result.report.corpus.measurements[0].tokens:,} |" in copy["README.md"].decode()

    def texts(value, key=None):
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else ((key, each) for each in value)
            return {found for name, each in items for found in texts(each, name)}
        return {key} if isinstance(value, str) else set()

    # Before a new field joins this list, make sure that it cannot hold a user's text.
    assert texts(json.loads(copy["report.json"])) <= {
        *("verdict", "warnings", "notes", "jargon_rule", "advice"),
        *("name", "role", "sha256", "model", "measured_on", "language", "base"),
    }


def test_a_result_and_its_folder_give_the_same_copy(train, folder, tmp_path):
    wholeword.publish(train(), tmp_path / "one")
    wholeword.publish(folder / "tokenizer.json", tmp_path / "two")
    assert contents(tmp_path / "one") == contents(tmp_path / "two")
    assert wholeword.open_tokenizer(tmp_path / "one").definition == train().tokenizer.definition


def test_files_that_describe_a_tokenizer_before_it_was_edited_stay_behind(folder, tmp_path):
    edited = Tokenizer.from_file(str(folder / "tokenizer.json"))
    edited.add_tokens(["added"])
    edited.save(str(folder / "tokenizer.json"))
    publication = wholeword.publish(folder, tmp_path / "copy")
    assert publication.files == ["README.md", "manifest.json", "tokenizer.json", "tokenizer_config.json"]
    assert "could not check for names" in publication.summary


def test_a_copy_replaces_only_an_earlier_copy(train, folder, tmp_path):
    before = contents(folder)
    with pytest.raises(SpecError, match="may quote the corpus"):
        wholeword.publish(folder, folder)
    assert contents(folder) == before
    wholeword.publish(folder, tmp_path / "copy")
    second = wholeword.publish(train(algorithm="wordpiece"), tmp_path / "copy")
    assert sorted(contents(tmp_path / "copy")) == second.files and "merges.txt" not in second.files


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"out": "a", "repo": "a"},
        {"out": "a", "public": True},
        {"repo": "a b"},
        {"repo": "a", "offline": True},
    ],
)
def test_options_that_cannot_work_together_are_refused(train, hub, options):
    with pytest.raises(SpecError):
        wholeword.publish(train(), **options, yes=True)
    assert not hub.asked


def test_findings_need_consent_and_a_new_repository_is_private(train, hub, tmp_path):
    asked = []
    for answer in (False, asked.append):
        with pytest.raises(PublishError, match="Nothing was pushed"):
            wholeword.publish(train(), repo="team/tokens", yes=answer)
    assert not hub.asked and re.search(r"audit checked .* \d+", asked[0])

    assert wholeword.publish(train(), repo="tokens", yes=True).location == f"{hub.url}/me/tokens"
    wholeword.publish(train(), tmp_path / "copy")
    assert hub.repositories == {"me/tokens": Repository(True, contents(tmp_path / "copy"))}
    wholeword.publish(train(), repo="team/open", public=True, yes=True)
    assert not hub.repositories["team/open"].private


def test_a_tokenizer_with_no_audit_needs_consent_too(train, hub):
    with pytest.raises(PublishError, match="could not check for names"):
        wholeword.publish(train(report=False), repo="team/tokens")


def test_a_repository_that_is_public_already_is_refused(train, hub):
    hub.repositories["me/tokens"] = Repository(private=False)
    with pytest.raises(PublishError, match="exists and is public"):
        wholeword.publish(train(), repo="tokens", yes=True)
    assert hub.repositories["me/tokens"].files == {}


def test_pushing_again_removes_our_stale_files_and_keeps_the_models(train, hub):
    model = {"README.md": b"The model's card", "model.safetensors": b"weights"}
    hub.repositories["team/model"] = Repository(True, dict(model))
    assert "merges.txt" in wholeword.publish(train(), repo="team/model", yes=True).files
    second = wholeword.publish(train(algorithm="wordpiece"), repo="team/model", yes=True)
    files = hub.repositories["team/model"].files
    assert model.items() <= files.items() and files.keys() == {*model, *second.files}
    assert "model.safetensors" in second.warnings[0] and "history" in second.warnings[1]


def test_a_refused_token_is_explained(train, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(PublishError, match=r"\(401\).*hf auth login"):
        wholeword.publish(train(), repo="team/tokens", yes=True)
