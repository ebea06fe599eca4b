"""The arrays that the merge kernel works on. `docs/kernels.md` explains how they fit together."""

from typing import Any, NamedTuple

import numpy as np

from wholeword.native.kernels import I32, Records, step

NONE = -1
UNTRACKED = 0
"""The pair, and the place, that stand in for all that are not tracked. What they hold changes nothing."""
TAKEN = -1
"""The level of a pair that has been offered as the best."""
BLOCK_BITS = 5
TOP_LEVEL = 4
BEFORE, AFTER = 0, 1

KIND = np.dtype([("weight", "i8"), ("occurrences", "i8"), ("worth", "i8")])
SYMBOL = np.dtype(
    [
        ("count", "i8"),
        ("cells", "i4"),
        ("length", "i4"),  # Counts against `max_token_length`.
    ]
)
FLOOR = np.dtype(
    [
        ("count", "i8"),  # Its watchers' keys hold while the symbol's count stays at or above this.
        ("first_watcher", "i8"),  # Head of a list in `watchers`.
    ]
)
NEIGHBOUR = np.dtype([("count", "i8"), ("places", "i4"), ("next_place", "i4")])
PAIR = np.dtype(
    [
        ("count", "i8"),
        ("first_place", "i4"),
        ("places", "i4"),  # Some may be out of date; the cells know.
        ("left", "i4"),
        ("right", "i4"),
        ("heap_index", "i4"),
        ("level", "i4"),  # Of the floors that its key rests on.
    ]
)
HEAP_ENTRY = np.dtype(
    [
        ("key", "f8"),  # Never below the pair's score.
        ("parts", "i8"),  # Left id, then right id: the lower wins a tie.
        ("pair", "i4"),
    ],
    align=True,
)
WATCHER = np.dtype([("pair", "i4"), ("next", "i8")])
MERGE = np.dtype([("left", "i4"), ("right", "i4"), ("occurrences", "i8"), ("score", "f8"), ("worth", "i8")])
TALLY = np.dtype(
    [
        *((setting, "i8") for setting in ("rule", "min_frequency", "max_length", "alphabet")),
        *((used, "i8") for used in ("merges", "pairs", "hashed_pairs", "places", "heap", "watchers")),
        ("total", "i8"),  # The count of all symbols.
        ("least_count", "i8"),  # A new pair with a lower count is not tracked.
        ("band", "f8"),  # Under `frequency`, the heap holds every pair with this count or more.
        ("cutoff", "f8"),  # No pair that is untracked for that reason can score more.
    ]
)


class MergeState(NamedTuple):
    tally: Records
    """One TALLY."""
    cells: I32
    """All words end to end, a cell for each starting symbol, with cells of the edge symbol between them.

    A symbol's first cell holds its id, and its last one the id's complement. Those between are negative.
    """
    blocks: I32
    """For each `2 ** BLOCK_BITS` cells, the kind of their words."""
    kinds: Records
    symbols: Records
    """The alphabet, each merge's result, and last the edge."""
    pairs: Records
    pair_slots: I32
    """A hash table of the pairs by their parts."""
    places: I32
    """For each pair a slice, ascending, of the cells where its right part starts."""
    neighbours: Records
    """At `2 * symbol + side`, how often that symbol stands on that side of the one at hand."""
    met: I32
    """The neighbours in use."""
    scratch: I32
    heap: Records
    floors: Records
    """For each symbol, those of levels 1 to `TOP_LEVEL`."""
    watchers: Records
    """Linked lists of the pairs whose keys rest on a symbol's floor."""
    merges: Records


@step
def symbol_at(cells: I32, at: int) -> int:
    """The symbol that starts or ends in a cell."""
    cell = int(cells[np.uint64(at)])
    return max(cell, ~cell)


@step
def kind_at(state: MergeState, at: int) -> Any:
    return state.kinds[np.uint64(state.blocks[np.uint64(at >> BLOCK_BITS)])]
