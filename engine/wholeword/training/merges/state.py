"""The arrays that the merge loop works on. `docs/kernels.md` explains how they fit together."""

from typing import Any, NamedTuple

import numpy as np

from wholeword.native.kernels import I32, U64, Records, step

UNTRACKED = 0
"""Pair 0 and position 0 take all writes for untracked pairs, which saves a branch."""
TAKEN = -1
"""A pair gets this level when it has been taken as the best, so that it is never taken again."""
BLOCK_BITS = 5
TOP_LEVEL = 4
BEFORE, AFTER = 0, 1
"""A neighbour is a symbol on one side of another symbol. Its id is `2 * symbol + side`."""

WEIGHT_CLASS = np.dtype([("weight", "i8"), ("occurrences", "i8"), ("expected_frequency", "i8")])
SYMBOL = np.dtype(
    [
        ("count", "i8"),
        ("width", "i4"),  # The symbol covers this many cells.
        ("length", "i4"),  # This counts against `max_token_length`.
    ]
)
PAIR = np.dtype(
    [
        ("count", "i8"),
        ("first_position", "i4"),  # The pair's slice of `positions` starts here.
        ("position_count", "i4"),
        ("left", "i4"),
        ("right", "i4"),
        ("heap_index", "i4"),
        ("level", "i4"),  # The pair's key assumes the floors of this level.
    ]
)
NEIGHBOUR = np.dtype([("count", "i8"), ("position_count", "i4"), ("next_position", "i4")])
HEAP_ENTRY = np.dtype(
    [
        ("key", "f8"),  # The key is never below the pair's score.
        ("parts", "i8"),  # This holds the left id above the right id. The lower value wins a tie.
        ("pair", "i4"),
    ],
    align=True,
)
FLOOR = np.dtype([("count", "i8"), ("first_dependent", "i8")])
DEPENDENT = np.dtype([("pair", "i4"), ("next", "i8")])
MERGE = np.dtype(
    [("left", "i4"), ("right", "i4"), ("occurrences", "i8"), ("score", "f8"), ("expected_frequency", "i8")]
)
COUNTERS = np.dtype(
    [
        *((setting, "i8") for setting in ("rule", "min_frequency", "max_length", "alphabet_size")),
        # These say how many items of each array are in use.
        *((used, "i8") for used in ("merges", "pairs", "hashed_pairs", "positions", "heap", "dependents")),
        ("total", "i8"),  # This is the sum of all symbols' counts.
        ("min_tracked_count", "i8"),  # A new pair with a lower count is not tracked.
        ("cutoff", "f8"),  # No pair that is untracked for that reason can score more.
        ("heap_threshold", "f8"),  # Under `frequency`, the heap holds every pair with this count or more.
    ]
)


class MergeState(NamedTuple):
    counters: Records
    """One COUNTERS record holds the settings and the numbers that change."""
    cells: I32
    """The words lie end to end, with one cell for each starting symbol and separators between them.

    A position is an index into this array. A symbol's first cell holds its id. If it covers more cells, they
    are negative, and the last one holds the id's complement.
    """
    block_classes: I32
    """All words in a block of `2 ** BLOCK_BITS` cells have one weight class. This gives its index."""
    weight_classes: Records
    """Words of equal weight, occurrences and expected frequency share a record, to keep this array small."""
    symbols: Records
    """The alphabet comes first, then each merge's result, and last the separator."""
    pairs: Records
    """This holds the pair counts. A pair's id is its index here."""
    pair_slots: I32
    """This hash table finds a pair's id from its two symbols."""
    positions: I32
    """Each pair has an ascending slice of the positions where its right symbol starts. Some are stale."""
    neighbours: Records
    """This counts, by neighbour id, the neighbours of the symbol whose pairs are being added."""
    seen_neighbours: I32
    """This lists the neighbour ids that have been counted."""
    scratch: I32
    heap: Records
    floors: Records
    """Each symbol has a lower bound on its count for each level from 1 to `TOP_LEVEL`."""
    dependents: Records
    """Each floor has a linked list of its dependent pairs, whose keys hold only while the floor does."""
    merges: Records
    barred: U64
    spellings: U64
    """These two are the arrays of `barred.Barred`, with a row of spellings for every symbol."""


@step
def symbol_at(cells: I32, position: int) -> int:
    """Return the symbol that starts or ends at a position."""
    cell = int(cells[np.uint64(position)])
    return max(cell, ~cell)


@step
def weight_class_at(state: MergeState, position: int) -> Any:
    return state.weight_classes[np.uint64(state.block_classes[np.uint64(position >> BLOCK_BITS)])]
