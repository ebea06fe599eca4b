"""These tests check the audit's document counts against a substring search."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.corpora import corpus_of
from support.segmenting import random_strings
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.holdout import held_out_documents, threshold_for
from wholeword.evaluation.privacy.document_counts import (
    MOST_COUNTED,
    count_rare_phrases,
    document_upper_bounds,
)
from wholeword.operations.fresh import resolve
from wholeword.presets import fill_defaults
from wholeword.spec import Spec

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("entry_count", [0, 1, 30, 3000])
def test_the_sums_are_those_of_a_substring_search(entry_count):
    """The largest case makes prefixes compete for the slots of the hash table."""
    rng = random.Random(entry_count)
    documents = {word: rng.randint(1, 9) for word in random_strings(rng, 200, range(1, 20), "abcé\0")}
    entries = random_strings(rng, entry_count, range(1, 8), "abcé\0")
    expected = [sum(count for word, count in documents.items() if entry in word) for entry in entries]
    assert document_upper_bounds([entry.encode() for entry in entries], WordCounts.of(documents)) == expected


@settings(max_examples=50)
@given(st.dictionaries(st.text("abé\0", min_size=1, max_size=6), st.integers(1, 9)), st.data())
def test_documents_are_summed_over_the_words_that_hold_an_entry(counts, data):
    entries = data.draw(st.lists(st.text("abé\0", min_size=1, max_size=3)))
    expected = [sum(documents for word, documents in counts.items() if entry in word) for entry in entries]
    assert document_upper_bounds([entry.encode() for entry in entries], WordCounts.of(counts)) == expected


def test_phrases_are_counted_as_by_a_substring_search_until_they_are_common():
    rng = random.Random(0)
    texts = list({" ".join(random_strings(rng, 12, range(1, 3), "abé")) for _ in range(400)})
    phrases = {" ".join(random_strings(rng, 2, range(1, 4), "abé")) for _ in range(300)}
    corpus, threshold = corpus_of(texts), threshold_for(0.2)
    trained_on = set(texts) - {document.text for document in held_out_documents(corpus, threshold)}
    counts = {phrase.encode(): sum(phrase in text for text in trained_on) for phrase in phrases}
    shards = ((shard, threshold) for shard in corpus.shards())
    rare = {phrase: count for phrase, count in counts.items() if count <= MOST_COUNTED}
    assert count_rare_phrases(counts, shards, resolve(fill_defaults(Spec()))) == rare != counts
