"""These tests cover the term table, and its reasons why a term is not whole."""

import pytest

from support.bases import base, edited
from support.corpora import corpus_of
from support.measuring import facts_of, glossary_of, rows_of, wordpiece
from wholeword.corpus.glossary import Term
from wholeword.evaluation.evaluate import evaluate


def test_a_term_is_measured_after_its_space_without_special_tokens():
    corpus, glossary = corpus_of(["Mild hypertension today"]), glossary_of("hypertension", "insulin")
    rows = rows_of(evaluate([base("gpt2")], [base("roberta")], corpus, glossary=glossary))
    for term, row in rows.items():
        assert [(each.pieces, each.whole) for each in row.cuts] == [([f" {term}"], 1)] * 2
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
    assert [each.pieces for each in rows["heart"].cuts] == [["he", "##art"], ["heart"]]
    assert report.term_changes.worst == [rows["heart"]]
    assert report.term_changes.model_dump(exclude={"worst"}) == {
        "better": 1,
        "same": 1,
        "worse": 1,
        "unseen": {"better": 0, "same": 1, "worse": 0},
    }
    figures = report.corpus.measurements[0].glossary
    assert (figures.whole, figures.pieces) == (4 / 6, 8 / 6)
    assert (figures.whole_by_term, figures.pieces_by_term, figures.seen_terms) == (2 / 4, 7 / 4, 3)
    assert figures.histogram == [2, 1, 1, 0, 0, 0, 0, 0]
    by_category = {
        each.category: (each.figures[0].whole, each.figures[0].terms) for each in report.categories
    }
    assert by_category == {"drug": (1, 2), None: (1 / 3, 2)}


def test_the_pieces_shown_agree_with_the_change():
    ours, theirs = wordpiece("dose", "DO", "##SE"), wordpiece("dose", "DOSE")
    (row,) = evaluate([ours], [theirs], corpus_of(["a dose dose DOSE"]), glossary=glossary_of("dose")).terms
    assert (row.change, [each.pieces for each in row.cuts]) == ("worse", [["DO", "##SE"], ["DOSE"]])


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


@pytest.mark.parametrize("text", ["a", "a sjögren"])
def test_a_term_that_the_normaliser_respells_is_whole(text):
    normalizer = {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}
    subject = edited(wordpiece("sjogren"), lambda document: document.update(normalizer=normalizer))
    (row,) = evaluate([subject], [], corpus_of([text]), glossary=glossary_of("sjögren")).terms
    assert (row.cuts[0].pieces, row.cuts[0].whole, row.reason) == (["sjogren"], 1, None)


def test_a_term_that_the_normaliser_drops_is_not_whole():
    normalizer = {"type": "Replace", "pattern": {"String": "dose"}, "content": ""}
    subject = edited(wordpiece("dose"), lambda document: document.update(normalizer=normalizer))
    (row,) = evaluate([subject], [], corpus_of(["a"]), glossary=glossary_of("dose")).terms
    assert row.cuts[0].whole == 0 and "drops" in row.reason


def test_a_space_is_no_piece_of_a_term_in_a_script_without_spaces():
    terms = ["東京", "糖尿病", "โรงพยาบาล", "สำนักงาน"]
    text = corpus_of(["東京", "a 糖尿病"])
    rows = rows_of(evaluate([base("xlm-r")], [], text, glossary=glossary_of(*terms))).values()
    assert [row.unseen for row in rows] == [False, False, True, True]
    assert [(len(row.cuts[0].pieces), row.cuts[0].whole) for row in rows] == [(1, 1)] * 4


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram", "llama-style"])
def test_an_unseen_term_has_the_pieces_that_it_has_in_a_sentence(kind):
    glossary = glossary_of("naloxone", "heart failure", "zzq", "東京")
    seen, unseen = (
        [
            row.cuts
            for row in rows_of(evaluate([base(kind)], [], corpus_of([text]), glossary=glossary)).values()
        ]
        for text in ("a naloxone for heart failure or zzq in 。東京", "a")
    )
    assert seen == unseen


def test_the_reason_that_training_gave_comes_first():
    subject = wordpiece("dose")
    facts = facts_of(
        subject, spec={"glossary_share": 0}, term_reasons={"HEART": "No room.", "dose": "No room."}
    )
    glossary = glossary_of("heart", "dose", "lung")
    rows = rows_of(evaluate([subject], [], corpus_of(["dose"]), glossary=glossary, training=facts))
    assert (rows["heart"].reason, rows["dose"].reason) == ("No room.", None)
    assert "`glossary_share` 0" in rows["lung"].reason
