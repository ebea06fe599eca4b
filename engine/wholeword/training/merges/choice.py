"""Chooses the most valuable merges of a longer list, such that each one's parts are still made.

A kept merge saves a token wherever it applied, whatever else is kept, so values simply add up. The catch is
that a valuable word may need several merges of little value to reach it. Each entry is therefore charged a
price, and passes what it is worth beyond the price to the later of its two parts.

Where the encoder looks whole words up first, a word can have its entry without the merges that lead to it.
Those merges then lose what that word gave them, so words and merges are chosen in turn.
"""

from typing import NamedTuple

import numpy as np

from wholeword.native.kernels import F64, I32, Mask, kernel, routine

_TURNS = 2


class Offers(NamedTuple):
    """A row for each merge, in the order of learning."""

    parts: I32
    """(n, 2): the merges that made its parts, or a negative number for a letter."""
    values: F64
    """Of the tokens that it saves. Merges of infinite value are kept; the caller has seen that they fit."""
    costs: F64
    """The entries that it takes: 1, or 0 if its result has one anyway."""
    bonuses: F64
    """For having its result as an entry."""
    word_worth: F64
    """Of a token saved in the word that its result spells, if that word can be looked up; else 0."""


class Selection(NamedTuple):
    merges: Mask
    words: Mask
    """The results that are looked up as words."""
    values: F64
    """What each merge is worth in the other words."""


def choose_merges(parts: I32, alphabet: int, values: F64, costs: F64, room: int) -> Mask:
    """The plain case, with no word looked up. `parts` are symbols."""
    nothing = np.zeros(len(parts))
    return choose_entries(Offers(parts - alphabet, values, costs, nothing, nothing), room).merges


def choose_entries(offers: Offers, room: int) -> Selection:
    size = len(offers.parts)
    chosen, too_many = (
        Selection(np.zeros(size, np.bool_), np.zeros(size, np.bool_), np.zeros(size)) for _ in range(2)
    )
    scratch, turns = np.empty(size), _TURNS if offers.word_worth.any() else 0
    cheap, dear = 1e-6, 1e18
    for _ in range(24):
        price = (cheap * dear) ** 0.5
        if _choose_at_price(offers, price, turns, too_many, scratch) > room:
            cheap = price
        else:
            dear = price
    _choose_at_price(offers, cheap, turns, too_many, scratch)
    used = _choose_at_price(offers, dear, turns, chosen, scratch)
    left = _fill(offers, too_many, chosen, room - used)
    too_many.merges[:] = True
    _fill(offers, too_many, chosen, left)
    return chosen


def saved_by(selection: Selection, offers: Offers, lengths: F64) -> float:
    """The worth of all the tokens saved. `lengths` has the letters in each result."""
    in_words = offers.word_worth * (lengths - 1)
    return float(selection.values[selection.merges].sum() + in_words[selection.words].sum())


@kernel
def _choose_at_price(offers: Offers, price: float, turns: int, chosen: Selection, scratch: F64) -> float:
    """Mark what is worth the price. Returns the entries that it takes. With no turns, no word is chosen."""
    if not turns:
        for merge in range(len(offers.parts)):
            chosen.values[merge] = offers.values[merge]
        return _choose_merges(offers, price, chosen, scratch)
    # With every merge kept, a word that lacks its entry is in two pieces.
    chosen.merges[:] = True
    used = 0.0
    for _ in range(turns):
        _choose_words(offers, price, chosen, scratch)
        used = _choose_merges(offers, price, chosen, scratch)
    return used


@routine
def _choose_words(offers: Offers, price: float, chosen: Selection, scratch: F64) -> None:
    parts, pieces, looked_up = offers.parts, scratch, scratch
    for merge in range(len(parts)):
        pieces[merge] = 0.0
        for side in range(2):
            part = parts[merge, side]
            pieces[merge] += 1.0 if part < 0 or chosen.merges[part] else pieces[part]
        gain = offers.word_worth[merge] * (pieces[merge] - 1) + offers.bonuses[merge]
        chosen.words[merge] = (offers.word_worth[merge] > 0) & (gain > price * offers.costs[merge])
    for merge in range(len(parts)):
        looked_up[merge] = offers.word_worth[merge] * chosen.words[merge]
    for merge in range(len(parts) - 1, -1, -1):
        chosen.values[merge] = offers.values[merge] - looked_up[merge]
        for side in range(2):
            if parts[merge, side] >= 0:
                looked_up[parts[merge, side]] += looked_up[merge]


@routine
def _choose_merges(offers: Offers, price: float, chosen: Selection, surplus: F64) -> float:
    parts, kept = offers.parts, chosen.merges
    for merge in range(len(parts)):
        for_entry = 0.0 if chosen.words[merge] else offers.bonuses[merge] - price * offers.costs[merge]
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
        used += offers.costs[merge] * (kept[merge] | chosen.words[merge])
        for side in range(2):
            if kept[merge] and parts[merge, side] >= 0:
                kept[parts[merge, side]] = True
    return used


@kernel
def _fill(offers: Offers, wanted: Selection, chosen: Selection, room: float) -> float:
    """Many tie at the last price. They fill what room is left in the order in which they were learned."""
    for merge in range(len(offers.parts)):
        left, right = offers.parts[merge, 0], offers.parts[merge, 1]
        has_parts = (left < 0 or chosen.merges[left]) and (right < 0 or chosen.merges[right])
        cost = 0.0 if chosen.merges[merge] or chosen.words[merge] else offers.costs[merge]
        if cost > room:
            continue
        if has_parts and (wanted.merges[merge] or wanted.words[merge]):
            chosen.merges[merge] = True
            room -= cost
        elif wanted.words[merge]:
            chosen.words[merge] = True
            room -= cost
    return room
