"""The merge rules. The kernel and the reference trainer share this arithmetic, so that they round alike."""

from math import inf, log, log1p
from typing import get_args

from numba.extending import register_jitable

from wholeword.spec import MergeRule

RULE_CODES: dict[MergeRule, int] = {name: code for code, name in enumerate(get_args(MergeRule))}
FREQUENCY, LIKELIHOOD, RATIO = RULE_CODES["frequency"], RULE_CODES["likelihood"], RULE_CODES["ratio"]


def merge_score(rule: int, pair: int, left: int, right: int, total: int, equal_parts: bool) -> float:
    """From the counts of a pair, of its two parts and of all symbols. The highest score merges first."""
    if rule == FREQUENCY:
        return float(pair)
    if rule == RATIO:
        return float(pair) / (float(left) * float(right))
    parts = _fall(left, 2 * pair) if equal_parts else _fall(left, pair) + _fall(right, pair)
    return _fall(total, pair) + _fall(pair, pair) - parts


def most_per_count(rule: int, total: int) -> float:
    """No pair scores more than its count times this, now or after any merge."""
    return {FREQUENCY: 1.0, LIKELIHOOD: log(total) + 1, RATIO: inf}[rule]


def _fall(count: int, by: int) -> float:
    """f(count) - f(count - by), where f(x) = x ln x, without subtracting two large numbers."""
    rest = count - by
    return by * log(count) + (rest * log1p(by / rest) if rest else 0.0)


register_jitable(merge_score)
register_jitable(_fall)
