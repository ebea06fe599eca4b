"""Generates small vocabularies for the tests of the longest-match and Viterbi kernels."""

import numpy as np

from wholeword.training.algorithms.longest_match import find_matches, flatten

ALPHABET = "abc"


def random_strings(rng, count, lengths, characters=ALPHABET):
    return ["".join(rng.choices(characters, k=rng.choice(lengths))) for _ in range(count)]


def random_vocabulary(rng):
    """Return distinct entries, and a mask of those that are kept. The alphabet is always kept."""
    entries = list(dict.fromkeys([*ALPHABET, *random_strings(rng, rng.randint(0, 30), [2, 2, 3, 3, 4, 6])]))
    return entries, np.array([len(entry) == 1 or rng.random() < 0.7 for entry in entries])


def matches_of(entries, words):
    """Return the matches in the entries and in the words. A character outside the alphabet becomes -1."""

    def symbols(strings):
        return flatten([[ALPHABET.find(character) for character in string] for string in strings])

    return find_matches(symbols(entries), symbols(words))
