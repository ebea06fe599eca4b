"""The term table, its reasons, and mined terms."""

import random

import pytest

from support.bases import base, edited, ids_of
from support.corpora import corpus_of
from support.measuring import facts_of, glossary_of, wordpiece
from wholeword.corpus.glossary import Term
from wholeword.evaluation.evaluate import evaluate

EVERYDAY = "the of the a to court held that claim was not in by and motion under case filed"


def rows_of(evaluation, source="glossary"):
    return {row.term: row for row in evaluation.terms if row.source == source}


def test_a_term_is_measured_after_its_space_without_special_tokens():
    corpus, glossary = corpus_of(["Mild hypertension today"]), glossary_of("hypertension", "insulin")
    rows = rows_of(evaluate([base("gpt2")], [base("roberta")], corpus, glossary=glossary))
    for term, row in rows.items():
        assert [(cut.pieces, cut.whole) for cut in row.cuts] == [([f" {term}"], 1)] * 2
        assert (row.change, row.reason, row.unseen) == ("same", None, term == "insulin")


def test_rows_changes_and_categories():
    ours, theirs = wordpiece("naloxone", "dose", "he", "##art"), wordpiece("nal", "##oxone", "dose", "heart")
    drugs = [Term(text=text, category="drug") for text in ("naloxone", "NALOXONE", "abc")]
    corpus = corpus_of(["naloxone dose naloxone", "heart naloxone heart"])
    evaluation = evaluate([ours], [theirs], corpus, glossary=glossary_of(*drugs, "dose", "heart"))
    rows, report = rows_of(evaluation), evaluation.report
    assert [
        (term, row.occurrences, row.change, row.tokens_saved, row.cost) for term, row in rows.items()
    ] == [
        ("naloxone", 3, "better", 3, 3),
        ("abc", 0, "same", 0, 0),
        ("dose", 1, "same", 0, 0),
        ("heart", 2, "worse", -2, 0),
    ]
    assert [cut.pieces for cut in rows["heart"].cuts] == [["he", "##art"], ["heart"]]
    assert report.term_changes.worst == [rows["heart"]]
    assert (report.term_changes.better, report.term_changes.same, report.term_changes.worse) == (1, 2, 1)
    figures = report.corpus.measurements[0].glossary
    assert (figures.whole, figures.pieces) == (4 / 6, 8 / 6)
    assert (figures.whole_by_term, figures.pieces_by_term, figures.seen_terms) == (2 / 4, 7 / 4, 3)
    assert figures.histogram == [2, 1, 1, 0, 0, 0, 0, 0]
    by_category = {
        each.category: (each.figures[0].whole, each.figures[0].terms) for each in report.categories
    }
    assert by_category == {"drug": (1, 2), None: (1 / 3, 2)}


def test_the_pieces_shown_bear_out_the_change():
    ours, theirs = wordpiece("dose", "DO", "##SE"), wordpiece("dose", "DOSE")
    (row,) = evaluate([ours], [theirs], corpus_of(["a dose dose DOSE"]), glossary=glossary_of("dose")).terms
    assert (row.change, [cut.pieces for cut in row.cuts]) == ("worse", [["DO", "##SE"], ["DOSE"]])


def test_an_unknown_token_is_neither_whole_nor_a_gain():
    evaluation = evaluate(
        [wordpiece()], [base("bpe")], corpus_of(["a sjögren"]), glossary=glossary_of("sjögren")
    )
    row = rows_of(evaluation)["sjögren"]
    assert (row.cuts[0].pieces, row.cuts[0].whole, row.change) == (["[UNK]"], 0, "worse")
    assert "unknown token" in row.reason


@pytest.mark.parametrize(
    ("term", "text", "reason"),
    [
        ("dose", "a dose", None),
        ("dose", "a dose\ndose", "start of a line"),
        ("dose", "a dose (dose)", "not straight after “(”"),
        ("dose", "a dose DOSE", "“DOSE” has no entry"),
        ("dose", "a DOSE", "spells it “DOSE”"),
        ("heart failure", "a heart failure", "into 2 words"),
        ("xyzzy", "never seen", "no entry for it"),
    ],
)
def test_every_term_that_is_not_whole_has_its_reason(term, text, reason):
    (row,) = rows_of(evaluate([base("bpe")], [], corpus_of([text]), glossary=glossary_of(term))).values()
    assert (row.reason is None) == (reason is None) == (row.cuts[0].whole == 1)
    assert reason is None or reason in row.reason


def test_a_term_that_the_normaliser_changes_is_not_whole():
    normalizer = {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}
    subject = edited(wordpiece("sjogren"), lambda document: document.update(normalizer=normalizer))
    (row,) = evaluate([subject], [], corpus_of(["a"]), glossary=glossary_of("sjögren")).terms
    assert (row.cuts[0].pieces, row.cuts[0].whole) == (["sjogren"], 0)
    assert "normaliser" in row.reason


def test_the_reason_that_training_gave_comes_first():
    subject = wordpiece("dose")
    facts = facts_of(
        subject, spec={"glossary_share": 0}, term_reasons={"HEART": "No room.", "dose": "No room."}
    )
    glossary = glossary_of("heart", "dose", "lung")
    rows = rows_of(evaluate([subject], [], corpus_of(["dose"]), glossary=glossary, training=facts))
    assert (rows["heart"].reason, rows["dose"].reason) == ("No room.", None)
    assert "`glossary_share` 0" in rows["lung"].reason


def opinions():
    """Model-written sentences, in which only the jargon is both spread over documents and costly."""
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
    judge, corpus = base("llama-style"), corpus_of(["a qzxjv b", "c qzxjv d"])
    (row,) = evaluate([base("bpe")], [judge], corpus).terms
    in_sentence, without = map(len, ids_of(judge, ["a qzxjv", "a"]))
    assert row.cost == 2 * (in_sentence - without - 1)
