import random

import pytest

from support.segmenting import random_strings
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.evaluation.privacy.audit import most_documents

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("entry_count", [0, 1, 30, 3000])
def test_the_sums_are_those_of_a_substring_search(entry_count):
    """The largest case makes prefixes compete for the slots of the hash table."""
    rng = random.Random(entry_count)
    documents = {word: rng.randint(1, 9) for word in random_strings(rng, 200, range(1, 20), "abcé\0")}
    entries = random_strings(rng, entry_count, range(1, 8), "abcé\0")
    expected = [sum(count for word, count in documents.items() if entry in word) for entry in entries]
    assert most_documents([entry.encode() for entry in entries], WordCounts.of(documents)) == expected
