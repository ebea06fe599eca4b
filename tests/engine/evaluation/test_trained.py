"""These tests check the reports of real training runs against the library, run on the trained files."""

import json

import pytest

import wholeword
from support.corpora import JARGON, clinical_notes
from support.measuring import segmentations_at, term_places
from wholeword.corpus.shards import content_hash
from wholeword.evaluation.text import chunks
from wholeword.formats.exports.tokenizer_json import build_tokenizer
from wholeword.operations.fresh import resolve

NOTES = clinical_notes(300)
TERMS = [*JARGON.split(), "heart failure", "2.5 mg", "blood pressure", "Sjögren"]


@pytest.fixture
def train(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "SMALL_TEXT", 0)

    def run(documents, terms=None, **fields):
        rows = [each if isinstance(each, dict) else {"text": each, "lang": "en"} for each in documents]
        (tmp_path / "notes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        if terms:
            fields["glossary"] = tmp_path / "terms.txt"
            fields["glossary"].write_text("\n".join(terms), "utf-8")
        defaults = {"vocab_size": 900, "baselines": [], "focus_reference": "none", "holdout": 0.25}
        return wholeword.train(tmp_path / "notes.jsonl", **defaults | fields)

    return run


def held_out(documents):
    return [each for each in documents if content_hash(each.encode()) < 2**62]


def tokens(loaded, documents):
    return sum(map(len, loaded.tokenizer.encode_batch(documents, add_special_tokens=False)))


@pytest.mark.parametrize(
    "fields", [{}, {"phrases": 0.2}, {"algorithm": "wordpiece"}, {"glossary_share": 0.01}]
)
def test_tokens_and_terms_are_those_of_the_downloaded_file(train, fields):
    result, documents = train(NOTES, TERMS, **fields), held_out(NOTES)
    segmentations = [
        segmentation
        for text in documents
        for segmentation in segmentations_at(
            result.tokenizer, text, [position[:2] for position in term_places(text, TERMS)]
        )
    ]
    measured = result.report.corpus.measurements[0]
    assert measured.tokens == tokens(result.tokenizer, documents)
    assert measured.glossary.occurrences == len(segmentations)
    assert measured.glossary.whole == sum(whole for _, whole in segmentations) / len(segmentations)
    assert measured.glossary.pieces == sum(pieces for pieces, _ in segmentations) / len(segmentations)
    rows = [row for row in result.evaluation.terms if row.source == "glossary"]
    assert [row.reason is None for row in rows] == [row.cuts[0].whole == 1 for row in rows]


@pytest.mark.parametrize("fields", [{}, {"phrases": 0.2}, {"algorithm": "char-bpe"}])
def test_smaller_sizes_equal_the_truncated_files(train, fields):
    result, documents = train(NOTES, **fields), held_out(NOTES)
    points, full = result.report.sizes.points, tokens(result.tokenizer, documents)
    jargon = [word for word in {*" ".join(documents).replace(".", " ").split()} if len(word) >= 11]
    assert len(points) > 4
    for point in points[1::4]:
        smaller = build_tokenizer(result.vocabulary.truncated_to(point.vocab_size), resolve(result.spec))
        whole = [
            is_whole
            for text in documents
            for start, end, _ in term_places(text, jargon)
            if text[start - 1 : start] == " " and text[start:end].islower()
            for _, is_whole in segmentations_at(smaller, text, [(start, end)])
        ]
        assert point.extra_tokens == (tokens(smaller, documents) - full) / full
        assert point.jargon_whole == sum(whole) / len(whole)


@pytest.mark.parametrize("lowercase", [False, True])
def test_a_rare_name_of_two_common_words_is_flagged(train, lowercase):
    documents = [*(f"{note} Rose 1. Saw Rose. A Hill." for note in NOTES[:60]), "Rose Hill. " * 200]
    result = train(documents, phrases=0.1, holdout=0, lowercase=lowercase)
    found = {row.text.lower(): (row.flags, row.documents) for row in result.evaluation.entries}
    assert (found[" rose hill"], found[" rose"]) == ((["person", "few_documents"], 1), (["person"], 61))


def test_min_documents_leaves_no_rare_word_to_flag(train):
    assert train(NOTES, vocab_size=3000).report.audit.by_flag["few_documents"]
    assert not train(NOTES, vocab_size=3000, min_documents=3).report.audit.flagged


def test_a_language_with_nothing_held_out_is_measured_on_training_text(train):
    german = [f"Der Patient bekam {dose} Tabletten gegen seine Kopfschmerzen." for dose in range(20)]
    german = [text for text in german if text not in held_out(german)]
    result = train([*NOTES, *({"text": text, "lang": "de"} for text in german)])
    english, other = result.report.languages
    assert (english.measured_on, other.language, other.measured_on) == ("held_out", "de", "training_text")
    assert other.measurements[0].tokens == tokens(result.tokenizer, german)
    assert any("No document in de" in warning for warning in result.warnings)
