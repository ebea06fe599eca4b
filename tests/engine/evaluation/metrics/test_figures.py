"""The figures, against the plain way of working them out and against worked examples."""

import json
import math
from statistics import fmean

import numpy as np
import pytest
import regex

from support.bases import base, edited, ids_of
from support.corpora import clinical_notes, corpus_of
from support.measuring import cuts_at, glossary_of, term_places, wordpiece
from wholeword.corpus.shards import Document
from wholeword.errors import SpecError
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.metrics.figures import renyi_efficiency, saving_interval
from wholeword.evaluation.report import Report
from wholeword.evaluation.text import chunks, sampling

TERMS = ["naloxone", "Heart failure", "heart", "2.5 mg", "Sjögren", "糖尿病", "IL-6", "dose"]
DOCUMENTS = [*clinical_notes(40), "Sjögren's 2型糖尿病 (IL-6)\nheart  failure, ☃ NALOXONE"]


@pytest.mark.parametrize("name", ["gpt2", "bert", "xlm-r", "char-bpe", "llama-style"])
def test_figures_equal_those_of_running_text(name, monkeypatch):
    monkeypatch.setattr(chunks, "SMALL_TEXT", 0)
    subject, judge = base(name), base("bpe")
    report = evaluate([subject], [judge], corpus_of(DOCUMENTS), glossary=glossary_of(*TERMS)).report
    measured, ids = report.corpus.measurements[0], ids_of(subject, DOCUMENTS)
    flat = [each for document in ids for each in document]
    assert measured.tokens == len(flat)
    assert measured.unknown_tokens == flat.count(subject.layout.unknown_id)
    assert measured.entries_used == len(set(flat))
    assert measured.bytes_per_token == pytest.approx(len("".join(DOCUMENTS).encode()) / len(flat))
    assert report.corpus.savings[0].tokens == sum(map(len, ids_of(judge, DOCUMENTS))) - len(flat)

    def jargon(text):
        words = regex.finditer(r"(?<= )[a-z]{4,}\b", text)
        return [word.span() for word in words if len(judge.tokenizer.encode(" " + word[0])) >= 3]

    def terms(text):
        return [(start, end) for start, end, _ in term_places(text, TERMS)]

    for figures, places in ((measured.jargon, jargon), (measured.glossary, terms)):
        pieces, whole = zip(
            *(cut for text in DOCUMENTS for cut in cuts_at(subject, text, places(text))), strict=True
        )
        assert figures.occurrences == len(pieces)
        assert (figures.pieces, figures.whole) == pytest.approx((fmean(pieces), fmean(whole)))


def test_a_worked_example():
    ours, theirs = (
        wordpiece("gave", "naloxone", name="ours"),
        wordpiece("gave", "nal", "##oxone", name="theirs"),
    )
    report = evaluate([ours], [theirs], corpus_of(["gave naloxone.", "gave  µg", "ab " * 300])).report
    first = report.corpus.measurements[0]
    assert (report.corpus.documents, report.corpus.bytes, report.corpus.words) == (3, 923, 304)
    assert (first.tokens, first.unknown_tokens, first.round_trip_failures) == (605, 1, 2)
    assert (first.tokens_per_word, first.words_split) == (605 / 304, 300 / 304)
    assert (first.entries_used, first.rare_entries, first.unused_entries) == (6, 4, 51)
    assert [(fit.length, fit.share) for fit in first.context_fit[:2]] == [(512, 2 / 3), (1024, 1)]
    assert (report.corpus.savings[0].share, report.corpus.savings[0].low) == (1 / 606, None)
    assert report.verdict == (
        "On this corpus, ours needs 0.2% fewer tokens than theirs (57 entries against 58), "
        "though 0.2% of its tokens are unknown."
    )


def test_what_a_normaliser_loses_stands_beside_the_saving():
    lossy = edited(base("bpe"), lambda document: document.update(normalizer={"type": "NFKC"}))
    report = evaluate([lossy], [base("bpe")], corpus_of(["10⁹/L", "dose five"])).report
    assert [each.normalized_share for each in report.corpus.measurements] == [1 / 13, 0]
    assert [each.round_trip_failures for each in report.corpus.measurements] == [1, 0]
    assert "normaliser changes 7.7% of the characters" in report.verdict


def test_more_tokens_are_not_made_up_for_by_beating_the_judge_of_jargon():
    corpus = corpus_of(["the patient was given naloxone"])
    verdict = evaluate([wordpiece("naloxone")], [base("gpt2")], corpus).report.verdict
    assert "more tokens" in verdict
    assert ") and keeps whole" in verdict


def test_round_trip_failures_share_one_note():
    notes = evaluate(
        [wordpiece(name="a")], [wordpiece("xx", name="b")], corpus_of(["x\ny", "z"])
    ).report.notes
    [note] = [note for note in notes if "exactly" in note]
    assert "1 of 2 under a, 1 of 2 under b" in note


def test_the_verdict_does_not_boast():
    ours, corpus = wordpiece("naloxone", "gave", name="ours"), corpus_of(["gave\n\ngave naloxone"])
    assert evaluate([ours], [base("gpt2")], corpus).report.verdict.endswith(
        "keeps whole 100% of the jargon that this baseline cuts up, "
        "though it does not give the text back exactly, as the baseline does."
    )


def test_renyi_efficiency():
    assert renyi_efficiency(np.array([7, 7, 7, 7]), 4) == pytest.approx(1)
    assert renyi_efficiency(np.array([7, 7, 0, 0]), 4) == pytest.approx(0.5)
    assert renyi_efficiency(np.array([3, 1]), 2) == pytest.approx(math.log2(0.75**2.5 + 0.25**2.5) / -1.5)


@pytest.mark.parametrize("documents", [400, 20_000])
def test_the_interval_is_as_wide_as_theory_says(documents):
    theirs = np.full(documents, 1000)
    ours = np.random.RandomState(1).normal(900, 50, documents).round().astype(np.int64)
    low, high = saving_interval(ours, theirs)
    assert (low + high) / 2 == pytest.approx(1 - ours.mean() / 1000, abs=0.1 * (high - low))
    assert high - low == pytest.approx(2 * 1.96 * 0.05 / math.sqrt(documents), rel=0.12)


def test_a_saving_within_chance_is_called_so():
    corpus = corpus_of([f"{word} {'.' * at}" for at, word in enumerate(["ab"] * 11 + ["cd"] * 10)])
    assert "within chance" in evaluate([wordpiece("ab")], [wordpiece("cd")], corpus).report.verdict


def test_languages_and_parity():
    rows = [("en", "ab"), ("de", "ab ab ab"), ("ja", "糖尿病")]
    documents = [Document(text, language, str(index)) for index in range(3) for language, text in rows]
    # Neither a sentence with no translations nor a stray language may tilt the costs.
    parallel = corpus_of([*documents, Document("ab " * 99, "en", "lone"), Document("ab", "fr", "0")])
    bytes_only = base("bpe")
    report = evaluate([wordpiece("ab")], [bytes_only], corpus_of(documents), parallel=parallel).report
    languages = {each.language: each.measurements for each in report.languages}
    assert list(languages) == ["ja", "de", "en"]
    assert (languages["de"][0].tokens, languages["de"][0].tokens_per_word) == (9, 1)
    assert (languages["ja"][0].unknown_rate, languages["ja"][0].tokens_per_word) == (1, None)
    assert (languages["ja"][1].byte_fallback_rate, languages["ja"][1].characters_per_token) == (1, 1 / 3)
    assert (languages["en"][1].byte_fallback_rate, languages["en"][0].vocabulary_share) == (0, 1 / 56)
    assert report.corpus.measurements[0].tokens_per_word is None
    parity = report.parity[0]
    assert {each.language: each.relative_cost for each in parity.languages} == {"de": 3, "en": 1, "ja": 1}
    assert (parity.sentences, parity.worst_over_best, parity.gini) == (3, 3, pytest.approx(8 / 30))


def test_a_parallel_corpus_without_ids_is_said_to_be_unusable():
    report = evaluate([wordpiece()], [], corpus_of(["ab"]), parallel=corpus_of(["ab"])).report
    assert not report.parity
    assert any("parity is not measured" in warning for warning in report.warnings)


@pytest.mark.parametrize("documents", [[], [""], [" \n"], ["\0"], ["a"], ["糖"], ["a" * 70_000]])
@pytest.mark.parametrize("baselines", [[], ["bpe"]])
def test_next_to_no_text_still_gives_a_report_that_is_json(documents, baselines):
    corpus, glossary = corpus_of(documents), glossary_of("naloxone")
    evaluation = evaluate([base("wordpiece")], list(map(base, baselines)), corpus, glossary=glossary)
    stored = json.dumps(evaluation.report.model_dump(), allow_nan=False)
    assert Report.model_validate_json(stored) == evaluation.report
    assert ("no baseline" in evaluation.report.verdict) == (not baselines)
    assert evaluation.terms[0].unseen


def test_a_large_corpus_is_sampled_the_same_way_in_any_order(monkeypatch):
    monkeypatch.setattr(sampling, "MEASURED_BYTES", 20_000)
    monkeypatch.setattr(sampling, "SURVEY_BYTES", 30_000)
    documents = [*clinical_notes(320), "é" * 30_000]
    one, other = (
        evaluate([base("bpe")], [], corpus)
        for corpus in (corpus_of(documents, 7), corpus_of(documents[::-1], 100))
    )
    assert one == other
    assert one.report.corpus.sampled and 17_000 < one.report.corpus.bytes <= 20_000
    assert any("sample" in note for note in one.report.notes)


def test_overlap_and_where_merges_part():
    def with_merges(*merges):
        def change(document):
            vocab = {entry: at for entry, at in document["model"]["vocab"].items() if at <= 256}
            vocab |= {left + right: 257 + at for at, (left, right) in enumerate(merges)}
            document["model"].update(vocab=vocab, merges=merges)

        return edited(base("bpe"), change)

    first = with_merges(("Ġ", "t"), ("h", "e"), ("i", "n"), ("Ġt", "he"))
    second, third = with_merges(("Ġ", "t"), ("h", "e"), ("o", "n")), wordpiece("he", "##in")
    merges = {third.sha256: [("h", "##e"), ("##i", "##n"), ("o", "##f")]}
    same_family, across, _ = evaluate(
        [first, second, third], [], corpus_of(["a the"]), merges=merges
    ).report.overlaps
    assert (same_family.shared, same_family.only_first, same_family.only_second) == (259, 2, 1)
    assert (same_family.examples_first, same_family.examples_second) == ([" the", "in"], ["on"])
    assert (same_family.merges.agree_for, same_family.merges.shared) == (2, {3: 2 / 3})
    assert (across.merges.agree_for, across.merges.first, across.merges.second) == (
        2,
        [("t", "he")],
        [("o", "f")],
    )
    assert across.examples_second == ["[UNK]"]


def test_progress_rises_and_can_stop_the_work():
    seen = []
    evaluate([base("bpe")], [], corpus_of(["a"]), progress=lambda _, done: seen.append(done))
    assert seen == sorted(seen) and seen[-1] == 1

    def cancel(_, done):
        if done > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate([base("bpe")], [], corpus_of(["a"]), progress=cancel)
    with pytest.raises(SpecError, match="no tokenizer"):
        evaluate([], [base("bpe")], corpus_of(["a"]))
