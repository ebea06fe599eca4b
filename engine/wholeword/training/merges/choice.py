"""Chooses the most valuable merges of a longer list, such that each one's parts are still made.

A kept merge saves a token wherever it applied, whatever else is kept, so values add up. However, a valuable
word may need several merges of little value to reach it. Each entry is therefore charged a price, and passes
its surplus to the later of its two parts. A binary search finds the price at which the entries fit the
budget.

Where the encoder looks whole words up first, a word can have its entry without the merges that lead to it.
Those merges then lose what that word gave them, so words and merges are chosen in turn.
"""

from typing import NamedTuple

import numpy as np

from wholeword.native.kernels import F64, I32, Mask, kernel, routine

_ROUNDS = 2


class MergeValues(NamedTuple):
    """Each array has a row for each merge, in the order of learning."""

    parts: I32
    """The two columns give the merges that made its parts. A negative number stands for a letter."""
    values: F64
    """A merge's value is the tokens that it saves. All of infinite value are kept, so they must fit."""
    costs: F64
    """A merge costs one entry, or none if its result has an entry anyway."""
    bonuses: F64
    """A merge earns its bonus if its result has an entry."""
    word_frequencies: F64
    """This is the expected frequency of the result as a whole word, or 0 if it cannot be looked up."""


class Selection(NamedTuple):
    merges: Mask
    words: Mask
    """These results are looked up as whole words."""
    values: F64
    """This is each merge's value in the words that are not looked up."""


def choose_merges(parts: I32, alphabet_size: int, values: F64, costs: F64, budget: int) -> Mask:
    """Choose merges for an encoder that looks up no whole words. Here, `parts` holds symbol ids."""
    zeros = np.zeros(len(parts))
    return choose_entries(MergeValues(parts - alphabet_size, values, costs, zeros, zeros), budget).merges


def choose_entries(candidates: MergeValues, budget: int) -> Selection:
    size = len(candidates.parts)
    chosen, over_budget = (
        Selection(np.zeros(size, np.bool_), np.zeros(size, np.bool_), np.zeros(size)) for _ in range(2)
    )
    scratch, rounds = np.empty(size), _ROUNDS if candidates.word_frequencies.any() else 0
    low, high = 1e-6, 1e18
    for _ in range(24):
        price = (low * high) ** 0.5
        if _choose_at_price(candidates, price, rounds, over_budget, scratch) > budget:
            low = price
        else:
            high = price
    _choose_at_price(candidates, low, rounds, over_budget, scratch)
    used = _choose_at_price(candidates, high, rounds, chosen, scratch)
    # Many entries can tie at the last price. They get the rest of the budget first, and then any merge does.
    unspent = _fill_budget(candidates, over_budget, chosen, budget - used)
    over_budget.merges[:] = True
    _fill_budget(candidates, over_budget, chosen, unspent)
    return chosen


def tokens_saved(selection: Selection, candidates: MergeValues, lengths: F64) -> float:
    """Return the expected number of tokens saved. `lengths` has the number of letters in each result."""
    in_words = candidates.word_frequencies * (lengths - 1)
    return float(selection.values[selection.merges].sum() + in_words[selection.words].sum())


@kernel
def _choose_at_price(
    candidates: MergeValues, price: float, rounds: int, chosen: Selection, scratch: F64
) -> float:
    """Choose what is worth the price, and return the entries used. With no rounds, no word is chosen."""
    if not rounds:
        for merge in range(len(candidates.parts)):
            chosen.values[merge] = candidates.values[merge]
        return _choose_merges(candidates, price, chosen, scratch)
    # With every merge kept, a word that lacks its entry is in two pieces.
    chosen.merges[:] = True
    used = 0.0
    for _ in range(rounds):
        _choose_words(candidates, price, chosen, scratch)
        used = _choose_merges(candidates, price, chosen, scratch)
    return used


@routine
def _choose_words(candidates: MergeValues, price: float, chosen: Selection, scratch: F64) -> None:
    """Choose the words to look up, given the merges, and take those words' share off the merges' values."""
    parts, pieces, looked_up = candidates.parts, scratch, scratch
    for merge in range(len(parts)):
        pieces[merge] = 0.0
        for side in range(2):
            part = parts[merge, side]
            pieces[merge] += 1.0 if part < 0 or chosen.merges[part] else pieces[part]
        gain = candidates.word_frequencies[merge] * (pieces[merge] - 1) + candidates.bonuses[merge]
        chosen.words[merge] = (candidates.word_frequencies[merge] > 0) & (
            gain > price * candidates.costs[merge]
        )
    for merge in range(len(parts)):
        looked_up[merge] = candidates.word_frequencies[merge] * chosen.words[merge]
    for merge in range(len(parts) - 1, -1, -1):
        chosen.values[merge] = candidates.values[merge] - looked_up[merge]
        for side in range(2):
            if parts[merge, side] >= 0:
                looked_up[parts[merge, side]] += looked_up[merge]


@routine
def _choose_merges(candidates: MergeValues, price: float, chosen: Selection, surplus: F64) -> float:
    """Choose the merges, given the words, and return the entries used."""
    parts, kept = candidates.parts, chosen.merges
    for merge in range(len(parts)):
        for_entry = (
            0.0 if chosen.words[merge] else candidates.bonuses[merge] - price * candidates.costs[merge]
        )
        surplus[merge] = chosen.values[merge] + for_entry
    for merge in range(len(parts) - 1, -1, -1):
        later = max(parts[merge, 0], parts[merge, 1])
        if later >= 0:
            surplus[later] += max(surplus[merge], 0.0)
    for merge in range(len(parts)):
        earlier, later = min(parts[merge, 0], parts[merge, 1]), max(parts[merge, 0], parts[merge, 1])
        owed = 0.0 if earlier < 0 or kept[earlier] else min(surplus[earlier], 0.0)
        kept[merge] = (surplus[merge] + owed > 0) & (later < 0 or kept[later])
    used = 0.0
    for merge in range(len(parts) - 1, -1, -1):
        used += candidates.costs[merge] * (kept[merge] | chosen.words[merge])
        for side in range(2):
            if kept[merge] and parts[merge, side] >= 0:
                kept[parts[merge, side]] = True
    return used


@kernel
def _fill_budget(candidates: MergeValues, wanted: Selection, chosen: Selection, budget: float) -> float:
    """Spend the budget on wanted entries in the order of learning, and return what is left of it."""
    for merge in range(len(candidates.parts)):
        left, right = candidates.parts[merge, 0], candidates.parts[merge, 1]
        has_parts = (left < 0 or chosen.merges[left]) and (right < 0 or chosen.merges[right])
        cost = 0.0 if chosen.merges[merge] or chosen.words[merge] else candidates.costs[merge]
        if cost > budget:
            continue
        if has_parts and (wanted.merges[merge] or wanted.words[merge]):
            chosen.merges[merge] = True
            budget -= cost
        elif wanted.words[merge]:
            chosen.words[merge] = True
            budget -= cost
    return budget
