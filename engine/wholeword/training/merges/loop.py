"""The merge loop, for every merge rule and alphabet. `reference.py` is its reference implementation.

A pair's count is the number of times that merging would replace it, from the left and without overlap. In
`aaaaa`, that is two. Calls to `prefetch` and casts to `np.uint64` are only for speed.
"""

import numpy as np

from wholeword.native.kernels import I32, kernel, prefetch, routine, step
from wholeword.training.merges.barred import is_barred
from wholeword.training.merges.best_by_count import take_most_frequent
from wholeword.training.merges.best_by_score import init_floors, raise_key, take_best, update_floors
from wholeword.training.merges.pair_index import (
    LOOKAHEAD,
    add_pairs,
    add_position,
    count_neighbour,
    find_pair,
    hash_new_pairs,
    home_slot,
    prefetch_position,
)
from wholeword.training.merges.scores import FREQUENCY
from wholeword.training.merges.state import AFTER, BEFORE, UNTRACKED, MergeState, symbol_at, weight_class_at

_TYPICAL_WIDTH = 4


@kernel
def run_merges(state: MergeState, max_merges: int, max_pairs: int) -> bool:
    """Merge until the merges or the pairs reach their limit. Return False if no pair is above the cutoff."""
    counters = state.counters[0]
    while counters.merges < max_merges and counters.pairs < max_pairs:
        hash_new_pairs(state)

        # 1. Take the best pair. One that is too rare in the text, or excluded, is passed over for good.
        pair_id, score = take_most_frequent(state) if counters.rule == FREQUENCY else take_best(state)
        if score <= counters.cutoff:
            return False
        if counters.min_frequency > 1 and _count_occurrences(state, pair_id) < counters.min_frequency:
            continue
        pair, likely_next = state.pairs[pair_id], state.pairs[state.heap[0].pair]
        next_symbol = counters.alphabet_size + counters.merges
        if len(state.barred) and is_barred(state.barred, state.spellings, pair.left, pair.right, next_symbol):
            continue

        # 2. Record the merge, and create its symbol.
        merge = state.merges[counters.merges]
        merge.left, merge.right, merge.score = pair.left, pair.right, score
        new_symbol = _create_symbol(state, pair_id)

        # 3. Replace the pair at each of its positions, and count the neighbours there.
        replaced, seen, merge.occurrences, merge.expected_frequency = _replace_pair(
            state, pair_id, new_symbol
        )
        prefetch(state.positions, likely_next.first_position)
        prefetch(state.symbols, likely_next.left)
        prefetch(state.symbols, likely_next.right)

        # 4. Lower the counts of the old pairs. Merging `a b` in `x a b y` removes `x a` and `b y`.
        _lower_old_pairs(state, pair.left, pair.right, seen)
        for index in range(min(likely_next.position_count, LOOKAHEAD)):
            prefetch_position(state, likely_next.first_position + index, _TYPICAL_WIDTH, _TYPICAL_WIDTH)
        pair.count = 0

        # 5. Under `likelihood` and `ratio`, update the keys that depend on the counts of `a` and `b`.
        if counters.rule != FREQUENCY:
            update_floors(state, pair.left)
            update_floors(state, pair.right)
            init_floors(state, new_symbol)

        # 6. Add the new pairs, `x ab` and `ab y`. They reuse the merged pair's slice of positions.
        add_pairs(state, new_symbol, seen, pair.first_position, pair.first_position + pair.position_count)
        _add_new_positions(state, new_symbol, replaced)
    return True


@routine
def _count_occurrences(state: MergeState, pair_id: int) -> int:
    """Count the pair in the text itself, without the weights."""
    pair = state.pairs[pair_id]
    occurrences, counted_up_to = 0, 0
    for index in range(pair.first_position, pair.first_position + pair.position_count):
        position = state.positions[index]
        if _is_pair_at(state.cells, position, pair.left, pair.right) and position > counted_up_to:
            occurrences += weight_class_at(state, position).occurrences
            counted_up_to = position + state.symbols[pair.right].width
    return occurrences


@step
def _is_pair_at(cells: I32, position: int, left: int, right: int) -> bool:
    return bool((cells[np.uint64(position)] == right) & (symbol_at(cells, position - 1) == left))


@step
def _create_symbol(state: MergeState, pair_id: int) -> int:
    """Move the pair's count from its two symbols to a new symbol, and return that symbol."""
    counters, pair = state.counters[0], state.pairs[pair_id]
    new_symbol = int(counters.alphabet_size + counters.merges)
    left, right, merged = state.symbols[pair.left], state.symbols[pair.right], state.symbols[new_symbol]
    merged.count = pair.count
    merged.width, merged.length = left.width + right.width, left.length + right.length
    left.count -= pair.count
    right.count -= pair.count
    counters.total -= pair.count
    counters.merges += 1
    return new_symbol


@routine
def _replace_pair(state: MergeState, pair_id: int, new_symbol: int) -> tuple[int, int, int, int]:
    """Write the new symbol wherever the pair stands, and list each start and its two neighbours in `scratch`.

    Return the counts of replacements and of distinct neighbours, the occurrences and the expected frequency.
    """
    cells, scratch, pair = state.cells, state.scratch, state.pairs[pair_id]
    left, right = pair.left, pair.right
    left_width, right_width = state.symbols[left].width, state.symbols[right].width
    first, last = pair.first_position, pair.first_position + pair.position_count
    replaced = seen = occurrences = expected_frequency = counted_up_to = 0
    for index in range(first, min(first + LOOKAHEAD, last)):
        prefetch_position(state, index, left_width + 1, right_width)
    for index in range(first, last):
        prefetch_position(state, min(index + LOOKAHEAD, last - 1), left_width + 1, right_width)
        position = state.positions[np.uint64(index)]
        if not _is_pair_at(cells, position, left, right):
            continue  # An earlier merge has changed this position.
        start, stop, word = position - left_width, position + right_width, weight_class_at(state, position)

        before, after = symbol_at(cells, start - 1), symbol_at(cells, stop)
        if (before == left) | (after == right) | (after == left):
            after = _correct_for_repeats(state, position, left, right, word.weight)
        # In a run of the new symbol, every second pair overlaps the one before it and does not count.
        overlaps = (before == new_symbol) & (start <= counted_up_to)
        if before == new_symbol and not overlaps:
            counted_up_to = stop
        before_id, after_id = 2 * before + BEFORE, 2 * after + AFTER
        seen = count_neighbour(state, before_id, 0 if overlaps else word.weight, seen)
        seen = count_neighbour(state, after_id, word.weight, seen)

        cells[np.uint64(position)] = cells[np.uint64(stop - 1)] = ~new_symbol
        cells[np.uint64(start)] = new_symbol
        row = 3 * replaced
        scratch[row], scratch[row + 1], scratch[row + 2] = start, before_id, after_id
        replaced += 1
        occurrences += word.occurrences
        expected_frequency += word.expected_frequency
    return replaced, seen, occurrences, expected_frequency


@routine
def _correct_for_repeats(state: MergeState, position: int, left: int, right: int, weight: int) -> int:
    """Handle the cases that `_lower_old_pairs` would get wrong. Return the symbol to count as following."""
    cells, left_width, right_width = state.cells, state.symbols[left].width, state.symbols[right].width
    after = symbol_at(cells, position + right_width)
    # A run of equal symbols of odd length keeps its count when it loses one end, so the weight is given back.
    if symbol_at(cells, position - left_width - 1) == left and _run_is_odd(cells, position - 1, -left_width):
        state.pairs[find_pair(state, left, left)].count += weight
    if after == left and cells[position + right_width + left_width] == right:
        # The pair stands here twice in a row. Its second position will count the pair of new symbols, so this
        # one counts the separator, which forms no pairs.
        _lower_pair_count(state, right, left, weight)
        return len(state.symbols) - 1
    if after == right and _run_is_odd(cells, position, right_width):
        state.pairs[find_pair(state, right, right)].count += weight
    return after


@step
def _run_is_odd(cells: I32, position: int, stride: int) -> bool:
    symbol, is_odd = symbol_at(cells, position), False
    while symbol_at(cells, position) == symbol:
        position += stride
        is_odd = not is_odd
    return is_odd


@step
def _lower_old_pairs(state: MergeState, left: int, right: int, seen: int) -> None:
    """Subtract each neighbour's count from the pair that it formed with `left` or `right`."""
    neighbour_ids, slots = state.seen_neighbours, state.pair_slots
    for index in range(seen):
        prefetch(slots, home_slot(state, *_old_pair(neighbour_ids[index], left, right)))
    for index in range(seen):
        prefetch(state.pairs, slots[home_slot(state, *_old_pair(neighbour_ids[index], left, right))])
    for index in range(seen):
        old_left, old_right = _old_pair(neighbour_ids[index], left, right)
        _lower_pair_count(state, old_left, old_right, state.neighbours[neighbour_ids[index]].count)


@step
def _old_pair(neighbour_id: int, left: int, right: int) -> tuple[int, int]:
    return (neighbour_id >> 1, left) if neighbour_id & 1 == BEFORE else (right, neighbour_id >> 1)


@step
def _lower_pair_count(state: MergeState, left: int, right: int, amount: int) -> None:
    pair_id = find_pair(state, left, right)
    state.pairs[pair_id].count -= amount
    if state.counters[0].rule != FREQUENCY and pair_id != UNTRACKED:
        raise_key(state, pair_id)


@step
def _add_new_positions(state: MergeState, new_symbol: int, replaced: int) -> None:
    """Give the new pairs the positions that `_replace_pair` listed."""
    scratch, width = state.scratch, state.symbols[new_symbol].width
    for index in range(replaced):
        start, before_id, after_id = scratch[3 * index], scratch[3 * index + 1], scratch[3 * index + 2]
        add_position(state, before_id, start)
        add_position(state, after_id, start + width)
