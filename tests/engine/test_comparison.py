"""These tests cover comparisons: terms alone, the reference for jargon, training text, ranks and names."""

import json

import pytest
from tokenizers import Tokenizer

import wholeword
from support.bases import published, small
from support.commands import wholeword as run
from support.corpora import JARGON, clinical_notes, corpus_of
from support.measuring import wordpiece
from wholeword.corpus.shards import Document
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.names import default_name, distinct
from wholeword.evaluation.terms.lists import listed_terms
from wholeword.presets import GPT2, fill_defaults
from wholeword_reports.html_report import render_report
from wholeword_reports.views.summary import summarize

DRUGS = JARGON.split()
ALONE = {"focus_reference": "none", "baselines": []}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    for name, notes in {"notes": clinical_notes(60), "later": clinical_notes(40, seed=3)}.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps({"text": it}) + "\n" for it in notes))
    (folder / "drugs.txt").write_text("\n".join(DRUGS))
    (folder / "letters.json").write_bytes(wordpiece(*DRUGS[:10]).definition)
    (folder / "spelled.json").write_bytes(wordpiece().definition)
    wholeword.train(folder / "notes.jsonl", folder / "ward", vocab_size=900, **ALONE)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def tokens_after_a_space(path, terms):
    return sum(len(Tokenizer.from_file(path).encode(f" {term}", add_special_tokens=False)) for term in terms)


def test_terms_alone_count_once_each_as_in_a_sentence():
    printed = run(
        "compare", "ward", "letters.json", "--terms", "drugs.txt", "--offline", "--json", "-o", "out"
    ).json
    report = wholeword.Report.model_validate(printed["report"])
    expected = [tokens_after_a_space(path, DRUGS) for path in ("ward/tokenizer.json", "letters.json")]
    assert [each.tokens for each in report.corpus.measurements] == expected
    assert report.corpus.measurements[1].glossary.whole == 10 / len(DRUGS)
    assert (report.corpus.measured_on, report.corpus.documents, report.warnings) == ("terms", len(DRUGS), [])
    assert summarize(report).headline == "Cuts these terms better than letters.json"


def test_a_comparison_needs_text_or_terms():
    with pytest.raises(wholeword.SpecError, match="no text"):
        wholeword.compare("ward")
    assert run("compare", "ward").status == 2


@pytest.mark.parametrize("corpus", ["drugs.txt", wholeword.Texts(DRUGS)])
def test_a_corpus_that_lists_terms_is_measured_as_terms_and_says_so(corpus):
    report = wholeword.compare("ward", corpus, offline=True).report
    assert report.corpus.measurements[0].tokens == tokens_after_a_space("ward/tokenizer.json", DRUGS)
    assert "looks like a list of terms" in report.warnings[-1]


@pytest.mark.parametrize(
    ("lines", "is_list"),
    [
        (["heart failure", "COVID-19", "chronic obstructive pulmonary disease", "eGFR"], True),
        (["糖尿病", "東京", "โรงพยาบาล"], True),
        (["She is well.", "He slept.", "No pain."], False),
        (["她今天感觉好多了。", "他睡得很好。", "没有疼痛。"], False),
        (
            ["the patient was seen in clinic", "she was sent home on oral drugs", "he had no pain at rest"],
            False,
        ),
        (["def dose(weight):", "    return weight", "import math"], False),
        (["yes", "no"] * 5, False),
    ],
)
def test_short_sentences_and_code_are_not_taken_for_terms(lines, is_list):
    assert listed_terms(corpus_of(["\n".join(lines)])) == (lines if is_list else [])


def test_jargon_and_mined_terms_do_not_depend_on_the_order_of_the_tokenizers():
    published(GPT2)
    one, other = (
        wholeword.compare(names, "later.jsonl", language="en")
        for names in (["ward", "letters.json"], ["letters.json", "ward"])
    )
    jargon = [[each.jargon for each in it.report.corpus.measurements] for it in (one, other)]
    assert jargon[0] == jargon[1][::-1] and all(each.whole for each in jargon[0])
    assert [row.term for row in one.terms] == [row.term for row in other.terms] != []
    assert GPT2 in one.report.jargon_rule and any(GPT2 in note for note in one.report.notes)


def test_a_lead_on_training_text_is_never_headlined():
    ahead, behind = (
        wholeword.compare(names, "notes.jsonl", "drugs.txt", focus_reference="none").report
        for names in (["ward", "letters.json"], ["letters.json", "ward"])
    )
    assert ahead.verdict.startswith("On its own training text, ward needs")
    assert behind.verdict.startswith("On the baseline's training text")
    assert [summarize(each).change for each in (ahead, behind)] == ["same", "same"]
    # This is how release 0.1.0 stored it.
    ahead.corpus.measured_on, ahead.corpus.trained_tokenizers = "corpus", []
    assert "only its own training text" in summarize(ahead).headline


def test_three_tokenizers_are_ranked_and_unknown_tokens_win_nothing():
    tokenizers = [
        wordpiece(name="long"),
        wordpiece("dose", name="short"),
        wordpiece("do", "##se", name="middle"),
    ]
    report = evaluate(tokenizers, [], corpus_of(["dose dose"])).report
    assert report.verdict.startswith("Ranked by tokens: short (2), middle (4), long (8). ")
    assert summarize(report).headline == "Best by tokens: short, then middle, then long"
    report = evaluate([tokenizers[0], small("bpe"), small("bpe")], [], corpus_of(["ö ü"])).report
    assert summarize(report).headline == "Best by tokens: bpe, level with bpe, then long (loses text)"
    assert "long (2, but 100.0% are unknown)" in report.verdict


def test_a_language_that_costs_more_only_in_the_parallel_corpus_is_listed():
    parallel = corpus_of([Document("dose", "en", "1"), Document("dosis", "de", "1")])
    ours, theirs = wordpiece("dose"), wordpiece("dosi", name="other")
    report = evaluate([ours], [theirs], corpus_of(["dose"]), parallel=parallel).report
    assert summarize(report).costlier == [("German in the parallel corpus", "150.0%")]


def test_a_page_counts_seen_and_unseen_terms_apart():
    terms = ["naloxone", "metformin", "atorvastatin"]
    text = wholeword.Texts(["She was given naloxone."])
    evaluation = wholeword.compare(["letters.json", "spelled.json"], text, terms, focus_reference="none")
    page = render_report(evaluation.report, evaluation.terms, name="Notes")
    assert ">1 of 1 term<" in page and "Of 2 unseen terms, which this text lacks, 2 would be better" in page


def test_a_trained_tokenizer_has_a_name_that_its_card_does_not_repeat(folder):
    assert json.loads((folder / "ward/report.json").read_text())["tokenizers"][0]["name"] == "ward"
    result = wholeword.train("notes.jsonl", vocab_size=900, **ALONE)
    assert result.report.tokenizers[0].name == "notes bpe 900" and "notes bpe 900" in result.report.verdict
    assert result.files["README.md"] == (folder / "ward/README.md").read_bytes()


@pytest.mark.parametrize(
    ("corpus", "stem"),
    [
        ("St. Mary notes v1.2", "St. Mary notes v1.2"),
        ("a.jsonl.gz", "a"),
        ("a.txt and 2 more", "a and 2 more"),
    ],
)
def test_a_default_name_drops_only_the_endings_of_a_file(corpus, stem):
    assert default_name(corpus, fill_defaults(wholeword.Spec())) == f"{stem} bpe 32k"


def test_different_tokenizers_never_share_a_name():
    assert distinct(["a", "a", "a (2)", "a"]) == ["a", "a (3)", "a (2)", "a (4)"]
    report = evaluate([wordpiece("ab")], [wordpiece("cd")], corpus_of(["ab"])).report
    assert [each.name for each in report.tokenizers] == ["wordpiece", "wordpiece (2)"]
