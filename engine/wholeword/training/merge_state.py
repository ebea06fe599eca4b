"""The arrays that the merge kernel works on. `docs/kernels.md` explains how they fit together."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholeword.kernels import I32

Records = NDArray[Any]
NONE = -1

CELL = np.dtype(
    [
        ("symbol", "i4"),  # Right in a symbol's first and last cell; NONE between words.
        ("pair", "i4"),  # The pair that starts here, or NONE.
        ("word", "i4"),  # Index into `words`.
    ]
)
WORD = np.dtype([("weight", "i8"), ("occurrences", "i8"), ("worth", "i8")])
SYMBOL = np.dtype(
    [
        ("count", "i8"),
        ("floor", "i8"),  # The keys in the heap hold while `count` stays at or above this.
        ("cells", "i4"),
        ("length", "i4"),  # Counts against `max_token_length`.
        ("before_new", "i4"),  # The latest pair of this symbol and then a new one.
        ("after_new", "i4"),
        ("first_watcher", "i4"),  # Head of a list in `watchers`.
    ],
    align=True,
)
PAIR = np.dtype(
    [
        ("count", "i8"),
        ("first_place", "i8"),
        ("places", "i4"),  # Some may be out of date; the cell knows.
        ("left", "i4"),
        ("right", "i4"),
        ("heap_index", "i4"),
    ]
)
HEAP_ENTRY = np.dtype(
    [
        ("key", "f8"),  # Never below the pair's score.
        ("parts", "i8"),  # Left id, then right id: the lower wins a tie.
        ("pair", "i4"),
        ("is_tight", "?"),  # Whether the key rests on the floors of the pair's parts.
    ],
    align=True,
)
WATCHER = np.dtype([("pair", "i4"), ("next", "i4")])
MERGE = np.dtype([("left", "i4"), ("right", "i4"), ("occurrences", "i8"), ("score", "f8"), ("worth", "i8")])
TALLY = np.dtype(
    [
        (name, "i8")
        for name in (
            *("rule", "min_frequency", "max_length", "alphabet"),
            *("merges", "pairs", "places", "heap", "watchers", "total"),
        )
    ]
)


class MergeState(NamedTuple):
    tally: Records
    """One TALLY: the settings, how much of each array is in use, and the count of all symbols."""
    cells: Records
    """All words end to end, a cell for each starting symbol, with a boundary cell around each word."""
    words: Records
    symbols: Records
    pairs: Records
    places: I32
    """For each pair, a slice of the cells where it starts, ascending."""
    scratch: I32
    heap: Records
    watchers: Records
    """Linked lists of the pairs whose keys rest on a symbol's floor."""
    merges: Records
