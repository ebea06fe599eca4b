"""Chooses the most valuable merges of a longer list, such that each one's parts are still made.

A kept merge saves a token wherever it applied, whatever else is kept, so values simply add up. The catch is
that a valuable word may need several merges of little value to reach it. Each entry is therefore charged a
price, and passes what it is worth beyond the price to the later of its two parts.
"""

import numpy as np

from wholeword.kernels import F64, I32, Mask, kernel, routine


def choose_merges(parts: I32, alphabet: int, values: F64, costs: F64, room: int) -> Mask:
    """`parts` (n, 2) are symbols. A merge's cost is the entries that it takes: 1, or 0 if it has one anyway.

    Merges of infinite value are kept; the caller has made sure that they fit.
    """
    return _choose(parts - alphabet, values, costs, room)


@kernel
def _choose(parts: I32, values: F64, costs: F64, room: int) -> Mask:
    surplus, kept, too_many = (
        np.empty(len(parts)),
        np.zeros(len(parts), np.bool_),
        np.ones(len(parts), np.bool_),
    )
    cheap, dear = 1e-6, 1e18
    for _ in range(24):
        price = np.sqrt(cheap * dear)
        if _keep_at_price(parts, values, costs, price, surplus, too_many) > room:
            cheap = price
        else:
            dear = price
    _keep_at_price(parts, values, costs, cheap, surplus, too_many)
    used = _keep_at_price(parts, values, costs, dear, surplus, kept)
    # Many merges tie at the last price. They fill what room is left in the order in which they were learned.
    for merge in range(len(parts)):
        left, right = parts[merge, 0], parts[merge, 1]
        has_parts = (left < 0 or kept[left]) and (right < 0 or kept[right])
        if too_many[merge] and not kept[merge] and has_parts and used + costs[merge] <= room:
            kept[merge] = True
            used += costs[merge]
    return kept


@routine
def _keep_at_price(parts: I32, values: F64, costs: F64, price: float, surplus: F64, kept: Mask) -> float:
    """Mark the merges that are worth the price, and their parts. Returns the entries that they take."""
    for merge in range(len(parts)):
        surplus[merge] = values[merge] - price * costs[merge]
    for merge in range(len(parts) - 1, -1, -1):
        later = max(parts[merge, 0], parts[merge, 1])
        if later >= 0:
            surplus[later] += max(surplus[merge], 0.0)
    for merge in range(len(parts)):
        later = max(parts[merge, 0], parts[merge, 1])
        kept[merge] = (surplus[merge] > 0) & (later < 0 or kept[later])
    used = 0.0
    for merge in range(len(parts) - 1, -1, -1):
        if kept[merge]:
            used += costs[merge]
            for side in range(2):
                if parts[merge, side] >= 0:
                    kept[parts[merge, side]] = True
    return used
