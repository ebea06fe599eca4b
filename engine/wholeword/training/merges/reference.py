"""BPE and WordPiece in plain Python, to learn from and to test the kernels against.

It leaves out alphabets, special tokens and pre-tokenization. It is slow, since each step counts everything.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from wholeword.spec import MergeRule
from wholeword.training.merges.scores import RULE_CODES, merge_score

Word = tuple[int, ...]
Pair = tuple[int, int]


class ReferenceMerge(NamedTuple):
    left: int
    right: int
    occurrences: int
    score: float


def train(
    words: Mapping[Word, int],
    alphabet_size: int,
    limit: int,
    rule: MergeRule = "frequency",
    min_frequency: int = 1,
    max_length: int = 512,
) -> list[ReferenceMerge]:
    """Merge the best pair, again and again. Merge `i` makes the symbol `alphabet_size + i`."""
    merges: list[ReferenceMerge] = []
    lengths = [1] * alphabet_size
    while len(merges) < limit:
        candidates = [
            merge
            for merge in score_pairs(words, rule)
            if merge.occurrences >= min_frequency and lengths[merge.left] + lengths[merge.right] <= max_length
        ]
        if not candidates:
            break
        best = min(candidates, key=lambda merge: (-merge.score, merge.left, merge.right))
        words = {replace(word, (best.left, best.right), len(lengths)): count for word, count in words.items()}
        lengths.append(lengths[best.left] + lengths[best.right])
        merges.append(best)
    return merges


def score_pairs(words: Mapping[Word, int], rule: MergeRule) -> list[ReferenceMerge]:
    """Score every pair. A pair counts as often as merging it would shorten the text, so twice in `aaaaa`."""
    symbols: Counter[int] = Counter()
    pairs: Counter[Pair] = Counter()
    for word, count in words.items():
        for symbol in word:
            symbols[symbol] += count
        for pair in set(pairwise(word)):
            pairs[pair] += count * (len(word) - len(replace(word, pair, -1)))
    code, total = RULE_CODES[rule], symbols.total()
    return [
        ReferenceMerge(a, b, count, merge_score(code, count, symbols[a], symbols[b], total, a == b))
        for (a, b), count in pairs.items()
    ]


def replace(word: Word, pair: Pair, new: int) -> Word:
    """Replace the pair with the new symbol, from the left and without overlap."""
    result: list[int] = []
    for symbol in word:
        if result and (result[-1], symbol) == pair:
            result[-1] = new
        else:
            result.append(symbol)
    return tuple(result)
