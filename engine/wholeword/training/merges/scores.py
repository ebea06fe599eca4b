"""Scores pairs by each merge rule. The kernel and the reference trainer share this, so they round alike."""

from math import inf, log, log1p
from typing import get_args

from numba.extending import register_jitable

from wholeword.spec import MergeRule

RULE_CODES: dict[MergeRule, int] = {name: code for code, name in enumerate(get_args(MergeRule))}
FREQUENCY, LIKELIHOOD, RATIO = RULE_CODES["frequency"], RULE_CODES["likelihood"], RULE_CODES["ratio"]


def merge_score(rule: int, pair: int, left: int, right: int, total: int, equal_parts: bool) -> float:
    """Score a pair from the counts of the pair, its two parts and all symbols. The highest merges first."""
    if rule == FREQUENCY:
        return float(pair)
    if rule == RATIO:
        return float(pair) / (float(left) * float(right))
    parts = (
        _x_log_x_drop(left, 2 * pair)
        if equal_parts
        else _x_log_x_drop(left, pair) + _x_log_x_drop(right, pair)
    )
    return _x_log_x_drop(total, pair) + _x_log_x_drop(pair, pair) - parts


def max_score_per_count(rule: int, total: int) -> float:
    """Return a factor such that no pair scores more than its count times it, now or after any merge."""
    return {FREQUENCY: 1.0, LIKELIHOOD: log(total) + 1, RATIO: inf}[rule]


def _x_log_x_drop(count: int, by: int) -> float:
    """Return f(count) - f(count - by), where f(x) = x ln x, without subtracting two large numbers."""
    rest = count - by
    return by * log(count) + (rest * log1p(by / rest) if rest else 0.0)


register_jitable(merge_score)
register_jitable(_x_log_x_drop)
