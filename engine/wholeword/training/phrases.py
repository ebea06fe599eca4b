"""Multi-word tokens: more merges, learned after the ordinary ones on runs of words.

A run is words of letters with a space, or a comma and a space, between them. Numbers and every other mark end
it, so no token spans sentences or joins a number to a word.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from tokenizers import Tokenizer, models

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counts import WordCounts
from wholeword.corpus.normalizing import prepare_text
from wholeword.corpus.scanner import scan_stretches
from wholeword.kernels import I32, I64, U8
from wholeword.progress import Progress
from wholeword.spec import Spec
from wholeword.training.alphabets import BYTES
from wholeword.training.merging import Words, learn_merges
from wholeword.training.vocabulary import Merge, Vocabulary
from wholeword.training.weighting import to_whole_numbers, unit_for

SAMPLE_BYTES = 128 << 20
"""Running text does not collapse into distinct words, so a larger corpus is sampled, by content hash."""


def add_phrases(
    vocabulary: Vocabulary,
    counts: WordCounts,
    corpora: Sequence[tuple[Corpus, int, float]],
    spec: Spec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    """Each corpus comes with its holdout threshold and its weight; `counts` has the words to learn from."""
    entries = vocabulary.entries[: len(vocabulary.entries) - len(vocabulary.terms)]
    runs = _RunMaker(vocabulary, counts)
    symbols, weights = [], []
    for text, stretches, weight in _training_text(corpora, spec):
        symbols.append(runs.symbols(text, scan_stretches(text, stretches, spec.split_pattern or "wholeword")))
        weights.append(weight)
        progress("training", 0.0)
    unit = unit_for(np.array(weights))
    offsets = np.cumsum([0, *map(len, symbols)])
    words = Words(
        np.concatenate(symbols), offsets, to_whole_numbers(np.array(weights), unit), np.ones_like(offsets[1:])
    )
    del symbols
    records = learn_merges(
        words,
        np.array([len(entry) for entry in entries], np.int32),
        room,
        min_frequency=max(spec.min_frequency, spec.min_documents, 2),
        max_length=spec.max_token_length,
        progress=progress,
    )
    merges = list(vocabulary.merges)
    for left, right, occurrences, score, _ in records.tolist():
        entries.append(entries[left] + entries[right])
        merges.append(Merge(entries[left], entries[right], entries[-1], occurrences, score / unit))
    merged = dict.fromkeys(entries)
    terms = [term for term in vocabulary.terms if BYTES.spell(term) not in merged]
    return replace(vocabulary, entries=[*merged, *map(BYTES.spell, terms)], merges=merges, terms=terms)


def _training_text(
    corpora: Sequence[tuple[Corpus, int, float]], spec: Spec
) -> Iterator[tuple[U8, I64, float]]:
    share = min(1.0, SAMPLE_BYTES / sum(corpus.summary.bytes for corpus, _, _ in corpora))
    for corpus, threshold, weight in corpora:
        last_hash = threshold + int((2**64 - 1 - threshold) * share) if share < 1 else 2**64 - 1
        for shard in corpus.shards():
            text, stretches = prepare_text(
                shard, spec.special_tokens or (), spec.normalization or "none", spec.lowercase
            )
            hashes = shard.hashes[stretches[:, 2]]
            yield text, stretches[(hashes >= np.uint64(threshold)) & (hashes <= np.uint64(last_hash))], weight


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
        encoder = Tokenizer(models.BPE(ids, [(merge.left, merge.right) for merge in vocabulary.merges]))
        usable = [BYTES.spell(word) if ok else "" for word, ok in zip(words, is_word | is_comma, strict=True)]
        cuts = [cut.ids for cut in encoder.encode_batch_fast([*usable, ""])]
        self._lengths = np.array([len(cut) for cut in cuts])
        self._ends = np.cumsum(self._lengths)
        self._ids = np.array([*(piece for cut in cuts for piece in cut), -1], np.int32)

    def symbols(self, text: U8, spans: I64) -> I32:
        """`spans` (n, 3) has each word's start, end and stretch."""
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
        return np.insert(ids, (ends - lengths)[~is_joined], -1)
