"""These tests cover the terms that are mined from a corpus."""

import random

import pytest

from support.bases import base, ids_of
from support.corpora import corpus_of
from support.measuring import glossary_of, rows_of
from wholeword.evaluation.evaluate import evaluate

EVERYDAY = "the of the a to court held that claim was not in by and motion under case filed"


def opinions():
    """Return model-written sentences, in which only the jargon is both spread over documents and costly."""
    rng = random.Random(0)
    rest = ["res judicata"] * 4 + ["certiorari"] * 2 + ["estoppel", "ERISA", "Kowalczyk", "www.uscourtz.gov"]
    documents = [
        " ".join(word for _ in range(5) for word in (*rng.choices(EVERYDAY.split(), k=12), rng.choice(rest)))
        for _ in range(60)
    ]
    return [*documents, "the zzyzxology of " * 200]


def test_mined_terms_are_the_jargon_ranked_by_cost():
    documents, gpt2 = opinions(), base("gpt2")
    rows = rows_of(evaluate([base("bpe")], [gpt2], corpus_of(documents)), "mined")
    costs = {
        term: " ".join(documents).count(term) * (len(gpt2.tokenizer.encode(" " + term)) - 1)
        for term in ("res judicata", "certiorari", "estoppel", "ERISA")
    }
    assert {term: row.cost for term, row in rows.items()} == costs
    assert list(rows) == sorted(costs, key=costs.get, reverse=True)


def test_mining_needs_no_baseline_and_leaves_out_the_glossary():
    evaluation = evaluate([base("bpe")], [], corpus_of(opinions()))
    assert "certiorari" in rows_of(evaluation, "mined")
    assert "11 letters" in evaluation.report.jargon_rule
    again = evaluate([base("bpe")], [], corpus_of(opinions()), glossary=glossary_of("Certiorari"))
    assert "certiorari" not in rows_of(again, "mined")


def test_boilerplate_and_halves_of_compounds_are_not_terms():
    rng = random.Random(0)
    parts = ["without abridging the generality hereof", "writ of certiorari", "quasi-judicial estoppel"]
    documents = [
        " ".join(w for part in parts for w in (*rng.choices(EVERYDAY.split(), k=9), part)) for _ in range(40)
    ]
    mined = rows_of(evaluate([base("bpe")], [base("gpt2")], corpus_of(documents)), "mined")
    assert "writ of certiorari" in mined
    assert not {"abridging the generality", "judicial estoppel"} & mined.keys()


def test_terms_are_mined_from_japanese():
    corpus = corpus_of(["この糖尿病はインスリンで治す。", "インスリンと糖尿病について", "高血圧症のみ"])
    assert set(rows_of(evaluate([base("bpe")], [base("gpt2")], corpus), "mined")) == {"糖尿病", "インスリン"}


@pytest.mark.parametrize(
    ("terms", "everyday"),
    [
        (["心肌梗死", "阿司匹林"], "的了是在有和人这中大为上个我以要他时"),
        (["วัคซีน", "เบาหวาน"], "กขงจดตถทปผพมยรลส"),
    ],
)
def test_terms_are_mined_from_inside_runs_without_spaces(terms, everyday):
    rng = random.Random(0)

    def filler():
        return "".join(rng.choices(everyday, k=rng.randint(0, 6)))

    documents = [" ".join(filler() + rng.choice(terms) + filler() for _ in range(4)) for _ in range(30)]
    rows = rows_of(evaluate([base("bpe")], [base("gpt2")], corpus_of(documents)), "mined")
    assert set(list(rows)[:2]) == set(terms)


def test_a_term_without_spaces_is_not_charged_for_a_space():
    corpus = corpus_of(["アメリカのインスリン", "あのアメリカとインスリン"])
    assert set(rows_of(evaluate([base("bpe")], [base("xlm-r")], corpus), "mined")) == {"インスリン"}


def test_a_baseline_that_adds_its_own_space_is_not_charged_for_two():
    reference, corpus = base("llama-style"), corpus_of(["a qzxjv b", "c qzxjv d"])
    (row,) = evaluate([base("bpe")], [reference], corpus).terms
    in_sentence, without = map(len, ids_of(reference, ["a qzxjv", "a"]))
    assert row.cost == 2 * (in_sentence - without - 1)
