"""A training job can name other resources in its spec, and its tokenizer can be used again."""

import io
import json
import zipfile

import pytest
from tokenizers import Tokenizer

from support.corpora import clinical_notes
from support.people import NAMES, planted_notes
from support.service import TERMS, Service, general_tokenizer, json_lines, notes, refusal


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")).serve() as service:
        yield service


@pytest.fixture(scope="module")
def api(service):
    return service.http


@pytest.fixture(scope="module")
def corpora(api):
    return [api.upload("corpora", notes(150), "notes.jsonl")["id"]]


def library_of(api, tokenizer):
    return Tokenizer.from_buffer(api.get(f"/v1/tokenizers/{tokenizer['id']}/files/tokenizer.json").content)


def test_a_default_baseline_that_cannot_be_fetched_is_left_out_with_a_warning(api, corpora):
    job = api.succeeded(api.submit(corpora=corpora, algorithm="wordpiece"))
    assert job["name"] == "notes wordpiece 600"
    assert (job["spec"]["baselines"], job["spec"]["focus_reference"]) == ([], "none")
    assert any("bert-base-cased" in each and "POST /v1/tokenizers" in each for each in job["warnings"])


def test_an_imported_zip_is_extended_and_no_id_moves(api, corpora):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("model/tokenizer.json", general_tokenizer())
    base = api.upload("tokenizers", packed.getvalue(), "model.zip")
    glossary = api.upload("glossaries", TERMS, "terms.txt")["id"]
    grown = api.train(corpora=corpora, extend=base["id"], new_tokens=100, glossary=glossary)
    assert grown["name"] == "notes +100"
    assert base["vocab_size"] < grown["vocab_size"] <= base["vocab_size"] + 100
    assert library_of(api, base).get_vocab().items() <= library_of(api, grown).get_vocab().items()
    assert len(library_of(api, grown).encode(" naloxone")) == 1
    assert grown["contenders"][1]["tokenizer_id"] == base["id"]
    path = f"/v1/tokenizers/{grown['id']}"
    assert api.json("GET", f"{path}/report")["extension"] is not None
    assert api.json("GET", f"{path}/vocabulary")["total"] == grown["vocab_size"]
    merges = api.json("GET", f"{path}/merges", params={"limit": 1000})["data"]
    assert merges[0]["occurrences"] is None and any(each["occurrences"] for each in merges)
    assert api.json("GET", "/v1/tokenizers")["data"][0] == grown
    assert grown["id"] in [
        each["id"] for each in api.json("DELETE", f"/v1/tokenizers/{base['id']}")["remaining"]
    ]


def test_an_upload_is_retrained_and_trimmed_with_the_width_of_its_model(api, corpora):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("model/tokenizer.json", general_tokenizer())
        archive.writestr("model/config.json", '{"hidden_size": 48}')
    base = api.upload("tokenizers", packed.getvalue(), "model.zip")
    for field, name in (("like", "notes retrained 300"), ("trim", "notes trimmed to 300")):
        made = api.train(corpora=corpora, vocab_size=300, **{field: base["id"]})
        assert (made["name"], made["vocab_size"], made["spec"]["hidden_size"]) == (name, 300, 48)
        assert made["contenders"][1]["tokenizer_id"] == base["id"]
        assert api.json("GET", f"/v1/tokenizers/{made['id']}/vocabulary")["total"] == 300
    report = api.json("GET", f"/v1/tokenizers/{made['id']}/report")
    assert report["trim"]["parameters_saved"] == (base["vocab_size"] - 300) * 48
    assert "What other text now costs" in api.get(f"/tokenizers/{made['id']}").text
    files = api.get(f"/tokenizers/{made['id']}/files").text
    assert "wholeword adapt" in files and "--train-on" not in files


def test_deleting_a_corpus_lists_the_extension_of_a_tokenizer_that_learned_from_it(api, corpora):
    base = api.train(notes(30, seed=7), vocab_size=300, focus=0)
    grown = api.train(corpora=corpora, extend=base["id"], new_tokens=10, focus=0)
    api.json("DELETE", f"/v1/tokenizers/{base['id']}")
    remaining = api.json("DELETE", f"/v1/corpora/{base['spec']['corpora'][0]['id']}")["remaining"]
    assert [each["id"] for each in remaining] == [grown["id"]]


def test_stored_counts_bring_back_nobody_who_must_stay_out(api, tmp_path):
    content = planted_notes(tmp_path / "notes.jsonl").read_bytes()
    corpus = api.upload("corpora", content, "notes.jsonl", group_field="patient")["id"]
    listed = api.upload("glossaries", "\n".join(NAMES).encode(), "names.txt")["id"]

    def learned(**spec):
        trained = api.train(corpora=[corpus], vocab_size=1200, holdout=0, focus=0, **spec)
        return {name for name in NAMES if f"Ġ{name}" in library_of(api, trained).get_vocab()}

    assert learned() == set(NAMES)
    assert learned(drop_identifiers=True) == learned(exclude=listed) == learned(min_documents=2) == set()
    assert learned() == set(NAMES)


def test_a_pair_of_files_is_imported_with_the_ids_that_it_was_exported_with(api, corpora):
    trained = api.train(corpora=corpora, split_pattern="gpt2")
    path = f"/v1/tokenizers/{trained['id']}"
    parts = [
        ("file", (name, api.get(f"{path}/files/{name}").content)) for name in ("vocab.json", "merges.txt")
    ]
    imported, text = api.json("POST", "/v1/tokenizers", files=parts), clinical_notes(1, seed=5)[0]
    encoded = api.json("POST", f"/v1/tokenizers/{imported['id']}/encode", json={"text": text})
    assert encoded["ids"] == library_of(api, trained).encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize(("algorithm", "wrong"), [("unigram", "dropout"), ("sentencepiece-bpe", "alpha")])
def test_encode_samples_by_a_seed(api, corpora, algorithm, wrong):
    path, text = (
        f"/v1/tokenizers/{api.train(corpora=corpora, algorithm=algorithm)['id']}",
        clinical_notes(1)[0],
    )
    drawn = [
        api.json("POST", f"{path}/encode", json={"text": text, "sample": {"seed": seed}})["ids"]
        for seed in (1, 1, 2)
    ]
    assert drawn[0] == drawn[1] != drawn[2]
    assert api.json("POST", f"{path}/decode", json={"ids": drawn[2]})["text"] == text
    assert refusal(api.post(f"{path}/encode", json={"text": text, "sample": {wrong: 0.5}}))[0] == 422
    assert api.get(f"{path}/files/tokenizer.model").is_success


def test_corpora_are_blended_balanced_and_reported_on_with_their_warnings(api, corpora):
    greek = str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπϙρστθωϝχυζ")
    other = json_lines(note.lower().translate(greek) for note in clinical_notes(60, seed=2)) + b"{broken\n"
    rows = [
        {"id": number, "lang": language, "text": text}
        for number, note in enumerate(clinical_notes(30, seed=4))
        for language, text in (("en", note), ("el", note.lower().translate(greek)))
    ]
    spec = {
        "corpora": [
            api.upload("corpora", notes(100), "english.jsonl", language="en")["id"],
            {"id": api.upload("corpora", other, "greek.jsonl", language="el")["id"], "weight": 2},
        ],
        "parallel": api.upload("corpora", "\n".join(map(json.dumps, rows)).encode(), "parallel.jsonl")["id"],
    }
    tokenizer = api.train(balance="parity", evaluate_on=corpora, **spec)
    report = api.json("GET", f"/v1/tokenizers/{tokenizer['id']}/report")
    assert [each["name"] for each in report["other_corpora"]] == ["greek.jsonl", "notes.jsonl"]
    assert report["parity"]
    assert any(warning.startswith("greek.jsonl") for warning in report["warnings"])
