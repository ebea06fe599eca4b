"""These tests compare the Viterbi kernels with a search through all segmentations."""

import random
from itertools import compress

import numpy as np
import pytest

from support.segmenting import matches_of, random_strings, random_vocabulary
from wholeword.training.algorithms.viterbi import SCORE_STEP, count_uses, favour_whole

pytestmark = pytest.mark.kernel


def segmentations(text, pieces):
    if not text:
        yield []
    for piece in pieces:
        if text.startswith(piece):
            yield from ([piece, *rest] for rest in segmentations(text[len(piece) :], pieces))


def best_segmentation(text, scores, may_stay_whole):
    """Of equal scores, the segmentation with the longest last piece wins, as in `tokenizers`."""
    pieces = [piece for piece in scores if may_stay_whole or len(piece) == 1 or piece != text]
    return max(
        segmentations(text, [*pieces, "?"]),
        key=lambda found: (sum(scores.get(piece, 0) for piece in found), [*map(len, reversed(found))]),
    )


def random_scores(rng, entries):
    """Return scores of so few distinct values that ties are common."""
    return np.array([-rng.randint(1, 16) / 2 for _ in entries])


@pytest.mark.parametrize("may_stay_whole", [True, False])
def test_uses_are_those_of_the_best_of_all_segmentations(may_stay_whole):
    """The alphabet does not cover the question mark, which is skipped."""
    rng = random.Random(0)
    for _ in range(150):
        entries, kept = random_vocabulary(rng)
        words, scores = random_strings(rng, 10, range(10), "aaabbbcc?"), random_scores(rng, entries)
        kept_scores = dict(compress(zip(entries, scores, strict=True), kept))
        frequencies, expected = np.arange(len(words)) / 2, dict.fromkeys([*entries, "?"], 0.0)
        for word, frequency in zip(words, frequencies, strict=True):
            for piece in best_segmentation(word, kept_scores, may_stay_whole):
                expected[piece] += frequency
        uses = count_uses(matches_of(entries, words)[1], frequencies, scores, kept, may_stay_whole)
        assert uses.tolist() == [expected[entry] for entry in entries]


def test_each_kept_entry_is_raised_above_its_best_segmentation():
    rng = random.Random(1)
    for _ in range(150):
        entries, kept = random_vocabulary(rng)
        scores = random_scores(rng, entries)
        before = dict(zip(entries, scores.tolist(), strict=True))
        raised, piece_counts = dict(compress(before.items(), kept)), {}
        for entry in sorted((entry for entry in raised if len(entry) > 1), key=len):
            pieces = best_segmentation(entry, raised, may_stay_whole=False)
            raised[entry] = max(raised[entry], sum(map(raised.get, pieces)) + SCORE_STEP)
            piece_counts[entry] = len(pieces)
        matches, _ = matches_of(entries, [])
        found = favour_whole(matches, np.argsort(matches.lengths), scores, kept)
        assert found.tolist() == [piece_counts.get(entry, 1) for entry in entries]
        assert scores.tolist() == list((before | raised).values())
