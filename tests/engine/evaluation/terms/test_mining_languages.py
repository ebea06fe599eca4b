"""Mined terms are listed by language, without function words and scraps. The sentences are model-written."""

import random

import pytest

from support.bases import base
from support.corpora import corpus_of
from support.measuring import rows_of
from wholeword.corpus.shards import Document
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.terms import mining

EVERYDAY = "the of the a to court held that claim was not in by and motion under case filed"


def mined(parts_by_language, everyday=EVERYDAY):
    """Mine under GPT-2, from documents that have each part between everyday words."""
    rng = random.Random(0)
    documents = [
        Document(" ".join(w for part in parts for w in (*rng.choices(everyday.split(), k=9), part)), code)
        for code, parts in parts_by_language.items()
        for _ in range(30)
    ]
    return rows_of(evaluate([base("bpe")], [base("gpt2")], corpus_of(documents)), "mined")


def test_function_words_are_no_terms_whatever_the_baseline_splits():
    german = ["oder", "werden", "infolgedessen", "vollstreckbar"]
    rows = mined({"de": german, "th": ["การ", "ที่", "ในการ", "สำหรับ", "วัคซีน"], "nb": ["hvordan", "kjernen"]})
    assert {term: row.language for term, row in rows.items()} == {
        "vollstreckbar": "de",
        "วัคซีน": "th",
        "kjernen": "nb",
    }


def test_each_language_gets_its_share_of_the_list(monkeypatch):
    monkeypatch.setattr(mining, "MOST_TERMS", 4)
    costly = ["тромбоцитопения", "холецистэктомия", "бронхоэктазия", "гиперкалиемия"]
    rows = mined({"en": ["estoppel", "certiorari", "replevin"], "ru": costly})
    assert [row.language for row in rows.values()] == ["ru", "ru", "en", "en"]


def test_a_term_of_two_languages_is_listed_once_with_its_whole_cost():
    alone, shared = mined({"fr": ["dpkg"]}), mined({"fr": ["dpkg"] * 2, "es": ["dpkg"], "und": ["dpkg"]})
    assert (shared["dpkg"].language, shared["dpkg"].cost) == ("fr", 4 * alone["dpkg"].cost)


@pytest.mark.parametrize(
    ("parts", "terms"),
    [
        (["as soon as practicable", *["as"] * 4], set()),
        (["an affected person inherits the mutation", *["affected", "affected,"] * 9], set()),
        (["coats the esophagus"], set()),
        (["polymerase chain reaction", *["reaction"] * 99], {"polymerase chain reaction"}),
        (["the writ of certiorari", "of habeas corpus"], {"writ of certiorari", "habeas corpus"}),
    ],
)
def test_a_phrase_is_a_term_only_if_it_is_complete(parts, terms):
    assert {term for term in mined({"en": parts}) if " " in term} == terms
