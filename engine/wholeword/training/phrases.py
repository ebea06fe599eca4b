"""Multi-word tokens: more merges, learned after the ordinary ones on runs of words.

A run is words of letters with a space, or a comma and a space, between them. Numbers and every other mark end
it, so no token spans sentences or joins a number to a word.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer, models

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.normalizing import prepare_text
from wholeword.corpus.counting.pre_tokenizer import padded, scan_stretches
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I32, I64, U8
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.algorithms.longest_match import count_holders, end_to_end, find_matches, spell_merges
from wholeword.training.alphabets import BYTES
from wholeword.training.merges.learn import Words, learn_merges
from wholeword.training.vocabulary import Merge, MergeList, Vocabulary
from wholeword.training.weighting.weights import to_whole_numbers, unit_for

SAMPLE_BYTES = 128 << 20
"""Running text does not collapse into distinct words, so a larger corpus is sampled, by content hash."""
_CANDIDATES_PER_PHRASE = 4


class _Runs(NamedTuple):
    symbols: I32
    """The ids of every run's tokens, with -1 before each run."""
    offsets: I64
    """Where each document starts."""
    weights: F64


def add_phrases(
    vocabulary: Vocabulary,
    counts: WordCounts,
    corpora: Sequence[tuple[Corpus, int, float]],
    spec: ResolvedSpec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    """Each corpus comes with its holdout threshold and its weight; `counts` has the words to learn from."""
    entries = vocabulary.entries[: len(vocabulary.entries) - len(vocabulary.terms)]
    runs = _runs(_RunMaker(vocabulary, counts), corpora, spec, progress)
    unit = unit_for(runs.weights)
    # Some will be passed over: those that a term has an entry for, and those from too few documents.
    limit = room * (_CANDIDATES_PER_PHRASE if spec.min_documents > 1 else 1) + len(vocabulary.isolated)
    records = learn_merges(
        Words(
            runs.symbols, runs.offsets, to_whole_numbers(runs.weights, unit), np.ones_like(runs.offsets[1:])
        ),
        np.array([len(entry) for entry in entries], np.int32),
        limit,
        min_frequency=max(spec.min_frequency, spec.min_documents, 2),
        max_length=spec.max_token_length,
        progress=progress,
    )
    parts = np.stack([records["left"], records["right"]], axis=1)
    is_common = _in_enough_documents(parts, len(entries), runs, spec.min_documents)
    merges, merged, known = list(vocabulary.merges), dict.fromkeys(entries), set(vocabulary.entries)
    for (left, right, occurrences, score, _), is_kept in zip(records.tolist(), is_common, strict=True):
        entries.append(entries[left] + entries[right])
        if len(known) == len(vocabulary.entries) + room:
            break
        if is_kept:
            merges.append(Merge(entries[left], entries[right], entries[-1], occurrences, score / unit))
            merged[entries[-1]] = None
            known.add(entries[-1])
    terms = [term for term in vocabulary.terms if BYTES.spell(term) not in merged]
    return replace(
        vocabulary, entries=[*merged, *map(BYTES.spell, terms)], merges=MergeList.of(merges), terms=terms
    )


def _runs(
    maker: "_RunMaker", corpora: Sequence[tuple[Corpus, int, float]], spec: ResolvedSpec, progress: Progress
) -> _Runs:
    symbols, sizes, weights = [], [], []
    for text, stretches, weight in _training_text(corpora, spec):
        spans = scan_stretches(text, stretches, spec.split_pattern)
        ids, by_word = maker.symbols(text, spans)
        by_document = np.bincount(stretches[spans[:, 2], 2], by_word).astype(np.int64)
        symbols.append(ids)
        sizes.append(by_document[by_document > 0])
        weights.append(np.full(len(sizes[-1]), weight))
        progress("training", 0.0)
    return _Runs(np.concatenate(symbols), np.cumsum(np.concatenate([[0], *sizes])), np.concatenate(weights))


def _in_enough_documents(parts: I32, letters: int, runs: _Runs, least: int) -> list[bool]:
    """A phrase is in no more documents than its parts, so those that pass still have theirs."""
    if least == 1 or not len(parts):
        return [True] * len(parts)
    _, in_documents = find_matches(end_to_end(spell_merges(letters, parts)), (runs.symbols, runs.offsets))
    return [documents >= least for documents in count_holders(in_documents)[letters:].tolist()]


def _training_text(
    corpora: Sequence[tuple[Corpus, int, float]], spec: ResolvedSpec
) -> Iterator[tuple[U8, I64, float]]:
    share = min(1.0, SAMPLE_BYTES / sum(corpus.summary.bytes for corpus, _, _ in corpora))
    for corpus, threshold, weight in corpora:
        last_hash = threshold + int((2**64 - 1 - threshold) * share) if share < 1 else 2**64 - 1
        for shard in corpus.shards():
            text, stretches = prepare_text(shard, spec.special_tokens, spec.normalization, spec.lowercase)
            hashes = shard.hashes[stretches[:, 2]]
            is_sampled = (hashes >= np.uint64(threshold)) & (hashes <= np.uint64(last_hash))
            yield padded(text), stretches[is_sampled], weight


class _RunMaker:
    """Turns running text into the ids of its runs, with -1 between them."""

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
        cuts = [cut.ids for cut in encoder.encode_batch_fast([*usable, ""])]
        self._lengths = np.array([len(cut) for cut in cuts])
        self._ends = np.cumsum(self._lengths)
        self._ids = np.array([*(piece for cut in cuts for piece in cut), -1], np.int32)

    def symbols(self, text: U8, spans: I64) -> tuple[I32, I64]:
        """`spans` (n, 3) has each word's start, end and stretch. Also returns how many symbols each gave."""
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
