"""This module finds the runs of words in the training text. Every operation learns its phrases from them.

A run is words of letters with a space, or a comma and a space, between them. Numbers and every other mark end
it, so no token spans sentences or joins a number to a word. A word that the counts lack ends it too.
"""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wholeword.corpus.counting.normalizing import prepare_text
from wholeword.corpus.counting.pre_tokenizer import padded, word_spans
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.holdout import is_held_out
from wholeword.native.kernels import F64, I32, I64, U8, U64, Mask
from wholeword.native.threads import reduce_on_threads
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.algorithms.longest_match import count_containing, find_matches, flatten, spell_merges
from wholeword.training.alphabets import BYTES
from wholeword.training.merges.candidates import Candidates, merge_candidates
from wholeword.training.merges.learn import Words
from wholeword.training.text import TrainingText
from wholeword.training.weighting.weights import fixed_point_unit, to_fixed_point

SAMPLE_BYTES = 128 << 20
"""Running text does not collapse into distinct words, so a larger corpus is sampled, by content hash."""


class Runs(NamedTuple):
    symbols: I32
    """These are the symbols of every run, with -1 before each run."""
    offsets: I64
    """Each document starts at one of these positions."""
    weights: F64
    """Each document has a weight."""
    groups: U64 | None
    """With `group_field`, each document has the hash of its group."""


class _Part(NamedTuple):
    """These are one shard's symbols. The other arrays have an item for each document that has any."""

    symbols: I32
    sizes: I64
    weights: F64
    groups: U64


class RunEncoder:
    """This turns running text into the symbols of its runs."""

    def __init__(
        self,
        counts: WordCounts,
        spelled: Sequence[Sequence[int]],
        *,
        hyphens: bool = False,
        whole_words: bool = False,
    ) -> None:
        """`spelled` has the symbols of each counted word, and none for a word that takes no part.

        With `hyphens`, a hyphen joins two words as well. With `whole_words`, a word is left out if more
        letters or a digit follow it at once, as in `CD4`.
        """
        # Each table has one more row, the last, for words that training does not know.
        words = np.array([*counts.words(), ""], object)
        self._lengths = np.array([*map(len, spelled), 0])
        self._ends = np.cumsum(self._lengths)
        self._ids = np.array([*(symbol for each in spelled for symbol in each), -1], np.int32)
        self._find_rows = counts.row_finder()
        first_bytes, is_spelled = np.append(counts.text[counts.offsets[:-1]], 0), self._lengths > 0
        self._has_space, self._has_hyphen = first_bytes == ord(" "), (first_bytes == ord("-")) & hyphens
        # Thai ends its sentences with a space, so it is right that scripts without spaces take no part.
        is_word = np.append(counts.letters() > 0, False)
        is_word[self._has_hyphen] = [word[1:].isalpha() for word in words[self._has_hyphen]]
        self._is_word = is_word & is_spelled
        is_digit = (first_bytes >= ord("0")) & (first_bytes <= ord("9"))
        self._is_tail = (is_digit | (is_word & ~self._has_space & ~self._has_hyphen)) & whole_words
        self._is_comma, self._is_hyphen = (words == ",") & is_spelled, (words == "-") & is_spelled & hyphens

    def encode(self, text: U8, spans: I64, segment: I64) -> tuple[I32, I64]:
        """Return the symbols, and how many each word gave. Each word has a start, an end and a segment."""
        rows = self._find_rows(text, spans)
        is_used, is_joined = self._classify(rows, follows=np.diff(segment, prepend=-1) == 0)
        rows, is_joined = rows[is_used], is_joined[is_used]
        lengths = self._lengths[rows]
        ends = np.cumsum(lengths)
        ids = self._ids[np.repeat(self._ends[rows] - ends, lengths) + np.arange(lengths.sum())]
        by_word = np.zeros(len(spans), np.int64)
        by_word[is_used] = lengths + ~is_joined
        return np.insert(ids, (ends - lengths)[~is_joined], -1), by_word

    def _classify(self, rows: I64, follows: Mask) -> tuple[Mask, Mask]:
        """Say which words are in a run, and which of those continue the run before them."""
        is_word = self._is_word[rows] & ~np.roll(self._is_tail[rows] & follows, -1)
        has_space, has_hyphen = self._has_space[rows], self._has_hyphen[rows]
        next_word, after_word = is_word & follows, np.roll(is_word, 1) & follows
        is_comma = self._is_comma[rows] & after_word & np.roll(next_word & has_space, -1)
        is_hyphen = self._is_hyphen[rows] & after_word & np.roll(next_word & ~has_space & ~has_hyphen, -1)
        continues = (is_word & after_word & (has_space | has_hyphen)) | np.roll(is_comma | is_hyphen, 1)
        return is_word | is_comma | is_hyphen, continues | is_comma | is_hyphen


def sampled_share(texts: Sequence[TrainingText]) -> float:
    return min(1.0, SAMPLE_BYTES / sum(text.corpus.summary.bytes for text in texts))


def read_runs(
    encoder: RunEncoder,
    texts: Sequence[TrainingText],
    spec: ResolvedSpec,
    progress: Progress,
    language_weights: dict[str, float] | None = None,
) -> Runs:
    share, by_language = sampled_share(texts), language_weights or {}

    def read_shard(parts: dict[int, _Part], item: tuple[int, tuple[TrainingText, int]]) -> None:
        position, (text, index) = item
        shard = text.corpus.load_shard(index)
        last_hash = text.threshold + int((2**64 - 1 - text.threshold) * share) if share < 1 else 2**64 - 1
        prepared, segments = prepare_text(
            shard, spec.special_tokens, spec.normalization, spec.lowercase, case_rules=spec.case_rules
        )
        is_used = ~is_held_out(shard, text.threshold) & (shard.hashes <= np.uint64(last_hash))
        raw, segments = padded(prepared), segments[is_used[segments[:, 2]]]
        words, per_segment = word_spans(raw, segments, spec.split_pattern)
        segment = np.repeat(np.arange(len(segments)), per_segment)
        ids, by_word = encoder.encode(raw, words.view(np.int64).reshape(-1, 2), segment)
        by_document = np.bincount(segments[segment, 2], by_word, len(shard)).astype(np.int64)
        scale = np.array([text.weight * by_language.get(code, 1.0) for code in shard.languages])
        kept = by_document > 0
        parts[position] = _Part(ids, by_document[kept], scale[kept], shard.holdout_keys[kept])

    items = list(enumerate((text, index) for text in texts for index in range(text.corpus.summary.shards)))
    parts = ChainMap(*reduce_on_threads(items, dict, read_shard, lambda _: progress("training", 0.0)))
    symbols, sizes, weights, keys = map(np.concatenate, zip(*(parts[at] for at, _ in items), strict=True))
    groups = keys if any(text.corpus.summary.groups for text in texts) else None
    return Runs(symbols, np.cumsum(np.append(0, sizes)), weights, groups)


def merge_runs(
    runs: Runs, entries: list[str], lengths: I32, limit: int, spec: ResolvedSpec, progress: Progress
) -> Candidates:
    """Learn up to `limit` merges on the runs, whose symbols index `entries`. Each occurs at least twice."""
    unit = fixed_point_unit(runs.weights)
    weights = to_fixed_point(runs.weights, unit)
    words = Words(runs.symbols, runs.offsets, weights, np.ones_like(weights))
    min_frequency = max(spec.min_frequency, spec.min_documents, 2)
    by_count = spec.model_copy(update={"merge_rule": "frequency", "min_frequency": min_frequency})
    return merge_candidates(replace(BYTES, entries=entries), lengths, words, unit, limit, by_count, progress)


def count_documents(runs: Runs, phrases: Candidates) -> I64:
    """Count the documents, or their groups, that hold each phrase. Its parts are in at least as many."""
    if not len(phrases):
        return np.zeros(0, np.int64)
    alphabet_size = len(phrases.entries) - len(phrases)
    spelled = flatten(spell_merges(alphabet_size, phrases.parts))
    return count_containing(find_matches(spelled, _by_group(runs))[1])[alphabet_size:]


def _by_group(runs: Runs) -> tuple[I32, I64]:
    """Return the symbols and offsets, with the documents of each group joined into one."""
    if runs.groups is None:
        return runs.symbols, runs.offsets
    order, documents = np.argsort(runs.groups, kind="stable"), np.split(runs.symbols, runs.offsets[1:-1])
    offsets = np.cumsum(np.append(0, np.diff(runs.offsets)[order]))
    _, firsts = np.unique(runs.groups[order], return_index=True)
    return np.concatenate([documents[at] for at in order]), offsets[np.append(firsts, len(order))]
