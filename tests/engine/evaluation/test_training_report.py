"""What the report adds when it knows how its subject was trained."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.bases import base, edited
from support.corpora import clinical_notes, corpus_of
from support.measuring import WORDPIECE_ALPHABET, facts_of, glossary_of, wordpiece
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.shards import content_hash
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.privacy.audit import most_documents


def report_of(subject, documents, baselines=(), glossary=None, **facts):
    training = facts_of(subject, **facts)
    return evaluate([subject], baselines, corpus_of(documents), glossary=glossary, training=training).report


def warns(report, text):
    return any(text in warning for warning in report.warnings)


def test_each_corpus_is_measured_on_its_own_held_out_documents():
    notes, others, subject = clinical_notes(100), clinical_notes(50, seed=1), wordpiece()

    def below(documents, threshold):
        return [each for each in documents if content_hash(each.encode()) < threshold]

    facts = facts_of(subject, threshold=2**62, other_corpora=[(corpus_of(others, name="blend"), 2**63)])
    extra = corpus_of([*notes, "unseen"], name="extra")
    report = evaluate([subject], [base("bpe")], corpus_of(notes), training=facts, evaluate_on=[extra]).report
    blend, whole = report.other_corpora
    assert (report.corpus.measured_on, report.corpus.bytes) == ("held_out", len("".join(below(notes, 2**62))))
    assert (blend.name, blend.bytes) == ("blend", len("".join(below(others, 2**63))))
    assert (whole.documents, whole.trained_documents) == (101, 100 - report.corpus.documents)
    assert warns(report, "were trained on")
    assert not warns(report, "training text")


def test_a_cost_on_other_text_is_a_warning():
    ours, theirs = wordpiece("naloxone"), wordpiece("weather", name="general")
    others = [corpus_of(["the weather"], name="news"), corpus_of(["naloxone again"], name="notes")]
    report = evaluate(
        [ours], [theirs], corpus_of(["naloxone"]), training=facts_of(ours), evaluate_on=others
    ).report
    assert warns(report, "On news it needs 150.0% more tokens than general") and not warns(report, "On notes")


@pytest.mark.parametrize(
    ("threshold", "holdout", "cause"), [(0, 0, "is 0"), (0, 0.05, "small"), (1, 0.05, "small")]
)
def test_figures_on_training_text_say_so(threshold, holdout, cause):
    report = report_of(wordpiece(), ["ab", "cd"], threshold=threshold, spec={"holdout": holdout})
    assert (report.corpus.measured_on, report.corpus.documents) == ("training_text", 2)
    assert "its own training text" in report.verdict and warns(report, cause)


def test_a_bad_ratio_run_and_dropped_words_are_reported():
    ratio, counts = {"merge_rule": "ratio"}, replace(WordCounts.of({"ab": 1}), dropped_words=1234)
    assert warns(report_of(wordpiece(), ["ab cd"], spec=ratio), "`ratio` rule did badly: 100% of words")
    assert not warns(report_of(wordpiece("ab", "cd"), ["ab cd"], spec=ratio), "`ratio`")
    assert not warns(report_of(wordpiece(), ["ab cd"]), "`max_distinct_words`")
    assert warns(report_of(wordpiece(), ["ab cd"], counts=counts), "dropped 1,234 times")


def test_the_size_trade_off():
    learned = ["the", "naloxone", "heparin", *(f"unused{at}" for at in range(5))]
    text = "the the naloxone naloxone naloxone heparin"

    def smaller(size):
        return wordpiece(*learned[: size - WORDPIECE_ALPHABET])

    sizes = report_of(
        wordpiece(*learned), [text], [wordpiece()], smaller=smaller, spec={"hidden_size": 10}
    ).sizes
    assert [
        (each.vocab_size, each.extra_tokens, each.jargon_whole, each.parameters) for each in sizes.points
    ] == [
        (57, 1, 0.75, 570),
        (59, 0, 1, 590),
        (61, 0, 1, 610),
        (63, 0, 1, 630),
    ]
    assert sizes.suggested_size == 59 and "save 40 embedding parameters" in sizes.advice


def test_the_audit_flags_rare_words_and_shapes():
    entries = ["Kowal", "hydro", "##czyk", "MRN48213", "jo@mail", "12 Elm Street", "2019", "dose", "IL-6"]
    counts = WordCounts.of({"Kowalczyk": 2, "hydro": 1, "dihydrogen": 9, "MRN48213": 5, "dose": 3})
    subject = wordpiece(*entries)
    evaluation = evaluate([subject], [], corpus_of(["dose dose"]), training=facts_of(subject, counts=counts))
    assert {row.token: (row.flags, row.documents) for row in evaluation.entries if row.flags} == {
        "Kowal": (["few_documents"], 2),
        "##czyk": (["few_documents"], 2),
        "MRN48213": (["number"], None),
        "jo@mail": (["address"], None),
        "12 Elm Street": (["address"], None),
    }
    assert [row.id for row in evaluation.entries] == list(range(WORDPIECE_ALPHABET + len(entries)))
    assert [(row.token, row.kind, row.occurrences) for row in evaluation.entries if row.occurrences] == [
        ("dose", "learned", 2)
    ]
    assert [row.kind for row in evaluation.entries[:2]] == ["special", "alphabet"]
    audit = evaluation.report.audit
    assert (audit.flagged, audit.by_flag["address"]) == (5, 2) and "no privacy guarantee" in audit.caution


@settings(max_examples=50)
@given(st.dictionaries(st.text("abé\0", min_size=1, max_size=6), st.integers(1, 9)), st.data())
def test_documents_are_summed_over_the_words_that_hold_an_entry(counts, data):
    entries = data.draw(st.lists(st.text("abé\0", min_size=1, max_size=3)))
    expected = [sum(documents for word, documents in counts.items() if entry in word) for entry in entries]
    assert most_documents([entry.encode() for entry in entries], WordCounts.of(counts)) == expected


def test_a_glossary_term_is_no_leak():
    subject = wordpiece("Kowal", "Addison")
    counts, glossary = WordCounts.of({"Kowal": 1, "Addison": 1}), glossary_of("addison")
    audit = report_of(subject, ["ab"], glossary=glossary, counts=counts).audit
    assert [row.text for row in audit.examples] == ["Kowal"]


def test_words_inside_which_a_term_fires_are_listed():
    subject = wordpiece("stat", "##ing", "statin")
    report = report_of(
        subject, ["statin stating reinstating"], glossary=glossary_of("statin"), terms=["statin"]
    )
    (word,) = report.disturbed_words.examples
    assert (word.word, word.before, word.after) == ("stating", ["stat", "##ing"], ["statin", "##g"])
    assert report.disturbed_words.checked == 2 and warns(report, "inside other words")


def test_an_extension_is_held_against_its_base():
    old = wordpiece("stat", "##ing", name="old")
    new = wordpiece("stat", "##ing", "statin", "dose")
    extension = report_of(new, ["dose stating statin ab"], [old], base=old, spec={"hidden_size": 8}).extension
    assert (extension.entries_added, extension.ids_moved, extension.parameters_added) == (2, 0, 16)
    assert [word.word for word in extension.other_words.examples] == ["stating"]

    swapped = edited(new, lambda document: document["model"]["vocab"].update(a=2, b=1))
    report = report_of(swapped, ["ab"], [old], base=old)
    assert report.extension.ids_moved == 2 and warns(report, "ids of the base have moved")
