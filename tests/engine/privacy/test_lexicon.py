"""The lexicon finds in a shard the same words as splitting each document on its own does."""

import numpy as np
import pytest

from support.corpora import clinical_notes, corpus_of
from wholeword.corpus.counting.pre_tokenizer import split_words
from wholeword.corpus.shards import Document, Shard
from wholeword.privacy.lexicon import Lexicon
from wholeword.progress import silent

pytestmark = pytest.mark.kernel

TEXTS = [*clinical_notes(5), "   ", "Dr.   Okafor,  \tC. 糖尿病", "x"]


def test_tokens_are_the_words_without_runs_of_spaces_and_with_a_gap_after_each_document():
    lexicon, shard = Lexicon([corpus_of(TEXTS)], silent), Shard.of(map(Document, [*TEXTS, "unseen"]))
    tokens = lexicon.tokens(shard)
    words = [[it for it in split_words(text, "wholeword") if it.strip(" ")] for text in TEXTS]
    expected = [None] * 3 + [it for own in words for it in [*(w.lstrip(" ") for w in own), None]] + [None] * 5
    assert [None if row < 0 else lexicon.spellings[row] for row in tokens.rows] == expected
    assert (tokens.flags == lexicon.flags[tokens.rows]).all()
    spans = tokens.spans(np.flatnonzero(tokens.rows >= 0))
    assert [shard.text[start:end].decode() for start, end in spans] == [it for own in words for it in own]
