"""These tests cover which entries the audit flags."""

from support.corpora import corpus_of
from support.measuring import WORDPIECE_ALPHABET, facts_of, glossary_of, report_of, wordpiece
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.privacy.risk import risk_key


def test_the_audit_flags_rare_words_numbers_and_addresses():
    entries = ["Kowal", "hydro", "##czyk", "MRN48213", "jo@mail", "12 Elm Street", "2019", "dose", "IL-6"]
    counts = WordCounts.of({"Kowalczyk": 2, "hydro": 1, "dihydrogen": 9, "MRN48213": 5, "dose": 3})
    subject = wordpiece(*entries)
    corpus = corpus_of(["dose dose", *"abcdefghijk"])
    evaluation = evaluate([subject], [], corpus, training=facts_of(subject, counts=counts))
    assert {row.token: (row.flags, row.documents) for row in evaluation.entries if row.flags} == {
        "Kowal": (["few_documents"], 2),
        "##czyk": (["few_documents"], 2),
        "MRN48213": (["identifier", "number"], 5),
        "jo@mail": (["identifier", "address"], 0),
        "12 Elm Street": (["identifier", "address"], 0),
    }
    assert [row.id for row in evaluation.entries] == list(range(WORDPIECE_ALPHABET + len(entries)))
    assert [(row.token, row.kind, row.occurrences) for row in evaluation.entries if row.occurrences > 1] == [
        ("dose", "learned", 2)
    ]
    assert [row.kind for row in evaluation.entries[:2]] == ["special", "alphabet"]
    audit = evaluation.report.audit
    assert (audit.flagged, audit.by_flag["address"]) == (5, 2) and "nor a guarantee" in audit.caution


def test_a_name_of_common_words_ranks_below_a_rare_one():
    keys = [risk_key(" Okafor", ["person"]), risk_key(" John Smith", ["person", "common_name"])]
    assert keys[0] > keys[1] > risk_key(" Okaf", ["fragment"])


def test_a_glossary_term_is_no_leak():
    subject = wordpiece("Kowal", "Addison")
    counts, glossary = WordCounts.of({"Kowal": 1, "Addison": 1}), glossary_of("addison")
    audit = report_of(subject, ["ab"], glossary=glossary, counts=counts).audit
    assert [row.text for row in audit.examples] == ["Kowal"]
