"""This module remembers which documents have been seen, in eight bytes for each."""

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]


class KeySet:
    """The keys are kept in sorted runs. Each is at least twice the size of the next, so there are few."""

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
        """Add the keys and say which of them are new. Of equal keys, only the first is new."""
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
