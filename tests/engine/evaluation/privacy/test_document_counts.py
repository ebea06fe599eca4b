"""These tests check the audit's document counts against a substring search."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.segmenting import random_strings
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.evaluation.privacy.audit import document_upper_bounds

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
