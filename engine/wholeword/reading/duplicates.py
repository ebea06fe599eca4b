"""Remembering which documents have been seen, in eight bytes each."""

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]


class KeySet:
    """Sorted runs, each at least twice the size of the next, so that a look-up searches few of them."""

    def __init__(self) -> None:
        self._runs: list[Keys] = []

    def __len__(self) -> int:
        return sum(map(len, self._runs))

    def holds(self, keys: Keys) -> NDArray[np.bool_]:
        found = np.zeros(len(keys), np.bool_)
        for run in self._runs:
            found |= run.take(run.searchsorted(keys), mode="clip") == keys
        return found

    def add(self, keys: Keys) -> NDArray[np.bool_]:
        """Says which of the keys are new; of equal ones, the first is."""
        distinct, first = np.unique(keys, return_index=True)
        unseen = ~self.holds(distinct)
        is_new = np.zeros(len(keys), np.bool_)
        is_new[first[unseen]] = True
        run = distinct[unseen]
        while self._runs and len(self._runs[-1]) < 2 * len(run):
            run = np.concatenate([self._runs.pop(), run])
            run.sort()
        if len(run):
            self._runs.append(run)
        return is_new
