"""These tests cover the report's verdict, warnings and notes."""

import pytest

from support.bases import base, edited
from support.corpora import corpus_of
from support.measuring import facts_of, report_of, warns, wordpiece
from wholeword.evaluation.evaluate import evaluate


def test_what_a_normaliser_loses_stands_beside_the_saving():
    lossy = edited(base("bpe"), lambda document: document.update(normalizer={"type": "NFKC"}))
    report = evaluate([lossy], [base("bpe")], corpus_of(["10⁹/L", "dose five"])).report
    assert [each.normalized_share for each in report.corpus.measurements] == [1 / 13, 0]
    assert [each.round_trip_failures for each in report.corpus.measurements] == [1, 0]
    assert "normaliser changes 7.7% of the characters" in report.verdict


def test_whole_jargon_is_not_said_to_make_up_for_more_tokens():
    corpus = corpus_of(["the patient was given naloxone"])
    verdict = evaluate([wordpiece("naloxone")], [base("gpt2")], corpus, reference=base("gpt2")).report.verdict
    assert "more tokens" in verdict
    assert "). Of the words that" in verdict


def test_round_trip_failures_share_one_note():
    notes = evaluate(
        [wordpiece(name="a")], [wordpiece("xx", name="b")], corpus_of(["x\ny", "z"])
    ).report.notes
    [note] = [note for note in notes if "exactly" in note]
    assert "1 of 2 under a, 1 of 2 under b" in note


def test_the_verdict_does_not_boast():
    ours, corpus = wordpiece("naloxone", "gave", name="ours"), corpus_of(["gave\n\ngave naloxone"])
    assert evaluate([ours], [base("gpt2")], corpus, reference=base("gpt2")).report.verdict.endswith(
        "though unlike the baseline it does not decode to exactly the original text. "
        f"Of the words that {base('gpt2').name} splits into three or more tokens, 100% are now one token."
    )


def test_a_saving_within_chance_is_called_so():
    corpus = corpus_of([f"{word} {'.' * at}" for at, word in enumerate(["ab"] * 11 + ["cd"] * 10)])
    assert "within chance" in evaluate([wordpiece("ab")], [wordpiece("cd")], corpus).report.verdict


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


def test_a_bad_ratio_run_is_reported():
    ratio = {"merge_rule": "ratio"}
    assert warns(report_of(wordpiece(), ["ab cd"], spec=ratio), "`ratio` rule did badly: 100% of words")
    assert not warns(report_of(wordpiece("ab", "cd"), ["ab cd"], spec=ratio), "`ratio`")
