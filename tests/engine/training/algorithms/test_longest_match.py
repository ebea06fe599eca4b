"""These tests compare the longest-match kernels with string operations and with the `tokenizers` library."""

import random
from itertools import compress

import numpy as np
import pytest
from tokenizers import models

from support.segmenting import matches_of, random_strings, random_vocabulary
from wholeword.training.algorithms.longest_match import count_containing, count_replacements, count_uses

pytestmark = pytest.mark.kernel


@pytest.fixture(scope="module")
def cases():
    """Return vocabularies with words to segment. The alphabet does not cover the question mark."""
    rng = random.Random(0)
    return [(*random_vocabulary(rng), random_strings(rng, 12, range(12), "aaabbbcc?")) for _ in range(150)]


def library_ids(word, entries, kept):
    vocabulary = {entry: index for index, entry in compress(enumerate(entries), kept)}
    return [token.id for token in models.WordPiece(vocabulary, continuing_subword_prefix="").tokenize(word)]


def test_the_trie_finds_the_longest_entry_at_every_position(cases):
    for entries, _, words in cases:

        def longest_prefix(text, entries=entries):
            prefixes = [entry for entry in entries if text.startswith(entry)]
            return entries.index(max(prefixes, key=len)) if prefixes else -1

        _, matches = matches_of(entries, words)
        suffixes = [word[start:] for word in words for start in range(len(word))]
        assert matches.longest.tolist() == list(map(longest_prefix, suffixes))
        assert matches.shorter.tolist() == [longest_prefix(entry[:-1]) for entry in entries]


def test_entries_are_used_as_the_tokenizers_library_uses_them(cases):
    for entries, kept, words in cases:
        frequencies, expected = np.arange(len(words)) / 2, np.zeros(len(entries))
        for word, frequency in zip(words, frequencies, strict=True):
            np.add.at(expected, library_ids(word.partition("?")[0], entries, kept), frequency)
        assert count_uses(matches_of(entries, words)[1], frequencies, kept).tolist() == expected.tolist()


def test_the_words_that_contain_an_entry_are_counted(cases):
    for entries, _, words in cases:
        expected = [sum(entry in word for word in words) for entry in entries]
        assert count_containing(matches_of(entries, words)[1]).tolist() == expected


def test_a_dropped_entry_is_replaced_as_the_tokenizers_library_replaces_it(cases):
    for entries, kept, _ in cases:
        expected = [
            len(library_ids(entry, entries, kept & (np.arange(len(kept)) != index)))
            if kept[index] and len(entry) > 1
            else 0
            for index, entry in enumerate(entries)
        ]
        assert count_replacements(matches_of(entries, [])[0], kept).tolist() == expected
