"""This module learns multi-word tokens. They are further merges, learned on runs of words.

A run is words of letters with a space, or a comma and a space, between them. Numbers and every other mark end
it, so no token spans sentences or joins a number to a word.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer, models

from wholeword.corpus.counting.normalizing import prepare_text
from wholeword.corpus.counting.pre_tokenizer import padded, split_segments
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I32, I64, U8
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.algorithms.longest_match import count_containing, find_matches, flatten, spell_merges
from wholeword.training.alphabets import BYTES
from wholeword.training.merges.candidates import merge_candidates
from wholeword.training.merges.learn import Words
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import MergeList, Vocabulary
from wholeword.training.weighting.weights import fixed_point_unit, to_fixed_point

SAMPLE_BYTES = 128 << 20
"""Running text does not collapse into distinct words, so a larger corpus is sampled, by content hash."""
_CANDIDATES_PER_PHRASE = 4


class _Runs(NamedTuple):
    symbols: I32
    """These are the ids of every run's tokens, with -1 before each run."""
    offsets: I64
    """Each document starts at one of these positions."""
    weights: F64


def add_phrases(
    vocabulary: Vocabulary,
    counts: WordCounts,
    texts: Sequence[TrainingText],
    spec: ResolvedSpec,
    budget: int,
    progress: Progress,
) -> Vocabulary:
    """Add up to `budget` phrases to a byte-level vocabulary. Only the words in `counts` can be in them."""
    # 1. Encode the runs of words, and learn merges on their tokens.
    entries = vocabulary.entries[: len(vocabulary.entries) - len(vocabulary.terms)]
    runs = _encode_runs(_RunEncoder(vocabulary, counts), texts, spec, progress)
    unit, lengths = fixed_point_unit(runs.weights), np.array([len(entry) for entry in entries], np.int32)
    weights = to_fixed_point(runs.weights, unit)
    words = Words(runs.symbols, runs.offsets, weights, np.ones_like(weights))
    # Spare merges replace those that a term has an entry for, and those from too few documents.
    limit = budget * (_CANDIDATES_PER_PHRASE if spec.min_documents > 1 else 1) + len(vocabulary.isolated)
    min_frequency = max(spec.min_frequency, spec.min_documents, 2)
    by_count = spec.model_copy(update={"merge_rule": "frequency", "min_frequency": min_frequency})
    alphabet = replace(BYTES, entries=entries)
    learned = merge_candidates(alphabet, lengths, words, unit, limit, by_count, progress)

    # 2. Drop the phrases from too few documents. The parts of a phrase that stays are common enough too.
    is_common = None
    if spec.min_documents > 1 and len(learned):
        spelled = flatten(spell_merges(len(entries), learned.parts))
        _, in_documents = find_matches(spelled, (runs.symbols, runs.offsets))
        is_common = count_containing(in_documents)[len(entries) :] >= spec.min_documents

    # 3. Keep the first ones that fit. A term that they lead to no longer needs an entry of its own.
    merges, merged, known = list(vocabulary.merges), dict.fromkeys(entries), set(vocabulary.entries)
    for merge in learned.merges(is_common):
        if len(known) == len(vocabulary.entries) + budget:
            break
        merges.append(merge)
        merged[merge.result] = None
        known.add(merge.result)
    terms = [term for term in vocabulary.terms if BYTES.spell(term) not in merged]
    return replace(
        vocabulary, entries=[*merged, *map(BYTES.spell, terms)], merges=MergeList.of(merges), terms=terms
    )


def _encode_runs(
    encoder: "_RunEncoder", texts: Sequence[TrainingText], spec: ResolvedSpec, progress: Progress
) -> _Runs:
    share = min(1.0, SAMPLE_BYTES / sum(text.corpus.summary.bytes for text in texts))
    symbols, sizes, weights = [], [], []
    for text in texts:
        last_hash = text.threshold + int((2**64 - 1 - text.threshold) * share) if share < 1 else 2**64 - 1
        for shard in text.corpus.shards():
            prepared, segments = prepare_text(shard, spec.special_tokens, spec.normalization, spec.lowercase)
            hashes, raw = shard.hashes[segments[:, 2]], padded(prepared)
            segments = segments[(hashes >= np.uint64(text.threshold)) & (hashes <= np.uint64(last_hash))]
            spans = split_segments(raw, segments, spec.split_pattern)
            ids, by_word = encoder.encode(raw, spans)
            by_document = np.bincount(segments[spans[:, 2], 2], by_word).astype(np.int64)
            symbols.append(ids)
            sizes.append(by_document[by_document > 0])
            weights.append(np.full(len(sizes[-1]), text.weight))
            progress("training", 0.0)
    return _Runs(np.concatenate(symbols), np.cumsum(np.concatenate([[0], *sizes])), np.concatenate(weights))


class _RunEncoder:
    """This turns running text into the token ids of its runs, with -1 between the runs."""

    def __init__(self, vocabulary: Vocabulary, counts: WordCounts) -> None:
        words, isolated = counts.words(), set(vocabulary.isolated)
        is_comma = np.array([word == "," for word in words])
        # Thai ends its sentences with a space, so it is right that scripts without spaces take no part.
        is_word = (counts.letters() > 0) & np.array([word not in isolated for word in words])
        # Each table has one more row, the last, for words that training does not know.
        self._is_comma, self._is_word = np.append(is_comma, False), np.append(is_word, False)
        self._has_space = np.append(counts.text[counts.offsets[:-1]] == ord(" "), False)
        self._find_rows = counts.row_finder()
        ids = {entry: index for index, entry in enumerate(vocabulary.entries)}
        encoder = Tokenizer(models.BPE(ids, list(vocabulary.merges.pairs())))
        usable = [BYTES.spell(word) if ok else "" for word, ok in zip(words, is_word | is_comma, strict=True)]
        segmentations = [each.ids for each in encoder.encode_batch_fast([*usable, ""])]
        self._lengths = np.array([len(each) for each in segmentations])
        self._ends = np.cumsum(self._lengths)
        self._ids = np.array([*(piece for each in segmentations for piece in each), -1], np.int32)

    def encode(self, text: U8, spans: I64) -> tuple[I32, I64]:
        """Return the ids, and how many each word gave. `spans` has each word's start, end and stretch."""
        rows = self._find_rows(text, np.ascontiguousarray(spans[:, :2]))
        is_word, follows = self._is_word[rows], np.diff(spans[:, 2], prepend=-1) == 0
        continues = is_word & self._has_space[rows] & follows
        is_link = self._is_comma[rows] & follows & np.roll(is_word, 1) & np.roll(continues, -1)
        is_joined = is_link | (continues & np.roll(is_word | is_link, 1))
        is_used = is_word | is_link
        rows, is_joined = rows[is_used], is_joined[is_used]
        lengths = self._lengths[rows]
        ends = np.cumsum(lengths)
        ids = self._ids[np.repeat(self._ends[rows] - ends, lengths) + np.arange(lengths.sum())]
        by_word = np.zeros(len(spans), np.int64)
        by_word[is_used] = lengths + ~is_joined
        return np.insert(ids, (ends - lengths)[~is_joined], -1), by_word
