"""Compares the choice of merges with a search through all subsets.

The choice is exact only if no merge has two other merges as its parts, so the search uses such lists.
"""

from itertools import product

import numpy as np
import pytest

from wholeword.training.merges import choice
from wholeword.training.merges.choice import MergeValues, Selection, choose_entries

pytestmark = pytest.mark.kernel

MERGES = 9


def random_offers(rng, as_trees, with_words):
    parts = np.array([rng.integers(-2, merge, 2) for merge in range(MERGES)], np.int32)
    if as_trees:
        parts[np.arange(MERGES), rng.integers(0, 2, MERGES)] = -1
    values, bonuses, word_frequencies = rng.exponential(1, (3, MERGES)) * (rng.random((3, MERGES)) < 0.7)
    return MergeValues(parts, values + 0.01, np.ones(MERGES), bonuses, word_frequencies * with_words)


def best_subset(parts, gains):
    """Return the subset with the highest total gain, of those that have all their own parts."""
    subsets = np.array(list(product([False, True], repeat=len(parts))))
    needs = [(merge, part) for merge, both in enumerate(parts) for part in both if part >= 0]
    for merge, part in needs:
        subsets = subsets[subsets[:, part] | ~subsets[:, merge]]
    return subsets[np.argmax(subsets @ gains)]


def chosen_at(offers, price, rounds):
    chosen = Selection(np.zeros(MERGES, bool), np.zeros(MERGES, bool), np.zeros(MERGES))
    used = choice._choose_at_price(offers, price, rounds, chosen, np.empty(MERGES))
    assert used == (chosen.merges | chosen.words).sum()
    return chosen


def token_count(merge, parts, kept):
    """Count the tokens that spell a merge's result when that merge is left out."""
    return sum(1 if part < 0 or kept[part] else token_count(part, parts, kept) for part in parts[merge])


def merges_within(merge, parts):
    return [merge, *(each for part in parts[merge] if part >= 0 for each in merges_within(part, parts))]


def test_the_choice_is_the_best_subset_of_its_size():
    """A subset that is the best at some price for an entry is also the best of its size."""
    rng = np.random.default_rng(0)
    for _ in range(200):
        offers = random_offers(rng, as_trees=True, with_words=False)
        best = best_subset(offers.parts, offers.values + offers.bonuses - rng.uniform(0.2, 3))
        assert choose_entries(offers, int(best.sum())).merges.tolist() == best.tolist()


@pytest.mark.parametrize("as_trees", [True, False])
def test_a_word_is_chosen_for_the_tokens_that_it_saves_and_its_merges_lose_them(as_trees):
    rng = np.random.default_rng(1)
    for _ in range(200):
        offers, price = random_offers(rng, as_trees, with_words=True), rng.uniform(0.2, 3)
        parts, values, _, bonuses, frequencies = offers
        first_round, chosen = chosen_at(offers, price, 1), chosen_at(offers, price, 2)
        saved = np.array([token_count(merge, parts, first_round.merges) - 1 for merge in range(MERGES)])
        words = (frequencies > 0) & (frequencies * saved + bonuses > price)
        assert chosen.words.tolist() == words.tolist()

        remaining = values.copy()
        for word in np.flatnonzero(words):
            np.subtract.at(remaining, merges_within(word, parts), frequencies[word])
        assert chosen.values == pytest.approx(remaining)
        if as_trees:
            best = best_subset(parts, remaining + np.where(words, 0, bonuses - price))
            assert chosen.merges.tolist() == best.tolist()


def test_merges_of_equal_value_fill_the_budget_in_the_order_of_learning():
    rng = np.random.default_rng(2)
    for budget in list(range(MERGES + 2)) * 10:
        offers = random_offers(rng, as_trees=False, with_words=False)
        offers = offers._replace(values=np.ones(MERGES), bonuses=np.zeros(MERGES))
        assert choose_entries(offers, budget).merges.tolist() == [merge < budget for merge in range(MERGES)]
