"""These tests check the figures against a reference implementation and against worked examples."""

import math
from statistics import fmean

import numpy as np
import pytest
import regex

from support.bases import base, ids_of
from support.corpora import clinical_notes, corpus_of
from support.measuring import glossary_of, segmentations_at, term_places, wordpiece
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.metrics.figures import renyi_efficiency, saving_interval
from wholeword.evaluation.text import chunks

TERMS = ["naloxone", "Heart failure", "heart", "2.5 mg", "Sjögren", "糖尿病", "IL-6", "dose"]
DOCUMENTS = [*clinical_notes(40), "Sjögren's 2型糖尿病 (IL-6)\nheart  failure, ☃ NALOXONE"]


@pytest.mark.parametrize("name", ["gpt2", "bert", "xlm-r", "char-bpe", "llama-style"])
def test_figures_equal_those_of_running_text(name, monkeypatch):
    monkeypatch.setattr(chunks, "SMALL_TEXT", 0)
    subject, reference = base(name), base("bpe")
    corpus, glossary = corpus_of(DOCUMENTS), glossary_of(*TERMS)
    report = evaluate([subject], [reference], corpus, glossary=glossary, reference=reference).report
    measured, ids = report.corpus.measurements[0], ids_of(subject, DOCUMENTS)
    flat = [each for document in ids for each in document]
    assert measured.tokens == len(flat)
    assert measured.unknown_tokens == flat.count(subject.layout.unknown_id)
    assert measured.entries_used == len(set(flat))
    assert measured.bytes_per_token == pytest.approx(len("".join(DOCUMENTS).encode()) / len(flat))
    assert report.corpus.savings[0].tokens == sum(map(len, ids_of(reference, DOCUMENTS))) - len(flat)

    def jargon(text):
        words = regex.finditer(r"(?<= )[a-z]{4,}\b", text)
        return [word.span() for word in words if len(reference.tokenizer.encode(" " + word[0])) >= 3]

    def terms(text):
        return [(start, end) for start, end, _ in term_places(text, TERMS)]

    for figures, positions in ((measured.jargon, jargon), (measured.glossary, terms)):
        pieces, whole = zip(
            *(
                segmentation
                for text in DOCUMENTS
                for segmentation in segmentations_at(subject, text, positions(text))
            ),
            strict=True,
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
