import random

import pytest

from support.bases import GENERAL_TEXT, small
from wholeword.operations.bases.segments import segment
from wholeword.operations.trimming.entries import BaseEntries


@pytest.mark.parametrize("kind", ["unigram", "wordpiece"])
@pytest.mark.parametrize("seed", range(3))
def test_segmenting_only_the_words_that_lose_an_entry_equals_segmenting_all(kind, seed):
    base, words = small(kind), sorted({*" ".join(GENERAL_TEXT).split(), "心肌"})
    entries = BaseEntries(base)
    kept = sorted(entries.required("") | set(random.Random(seed).sample(sorted(entries.by_id), 300)))
    smaller = entries.keeping(kept)
    found, expected = segment(base, words).keeping(kept, smaller, words), segment(smaller, words)
    assert (found.ids.tolist(), found.offsets.tolist()) == (expected.ids.tolist(), expected.offsets.tolist())
