"""These tests cover the figures for each language, and parity."""

import pytest

from support.bases import base
from support.corpora import corpus_of
from support.measuring import wordpiece
from wholeword.corpus.shards import Document
from wholeword.evaluation.evaluate import evaluate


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
