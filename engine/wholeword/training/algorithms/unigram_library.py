"""This module has the `sentencepiece` library learn Unigram pieces and scores from our weighted words."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I32, I64
from wholeword.progress import Progress
from wholeword.training.algorithms.unigram_process import run_sentencepiece
from wholeword.training.alphabets import Alphabet
from wholeword.training.weighting.weights import WeightedWords

_SETTINGS = {
    "model_type": "unigram",
    "input_format": "tsv",
    # The result depends on the number of threads, so it must not follow the machine.
    "num_threads": 16,
    "hard_vocab_limit": False,
    "seed_sentencepiece_size": 1 << 30,
    "max_sentencepiece_length": 512,
    "max_sentence_length": 1 << 20,
    "minloglevel": 2,
    "unk_piece": "\x01",
    "bos_id": -1,
    "eos_id": -1,
    # The words are normalised and split already, and the alphabet is chosen.
    "normalization_rule_name": "identity",
    "add_dummy_prefix": False,
    "remove_extra_whitespaces": False,
    "split_by_unicode_script": False,
    "split_by_number": False,
    "split_by_whitespace": False,
    "character_coverage": 1.0,
}
_MAX_RUN_LENGTH = 512
"""A longer word is split, since the library sums its likelihood in 32 bits and skips very long lines."""
_SMALLEST_WEIGHT = 4
_SECONDS_FOR_A_MILLION_SYMBOLS = 1.0


def learn_pieces(
    alphabet: Alphabet, words: WeightedWords, seeds: Mapping[str, float], limit: int, progress: Progress
) -> dict[str, float]:
    """Return the scores of the words' characters and of at most `limit` longer pieces, the likeliest first.

    Training starts from `seeds`, which are pieces with their weights.
    """
    (symbols, offsets), weights = alphabet.symbols_of(words.counts), words.weights()
    seen = np.flatnonzero(np.bincount(symbols[symbols >= 0]))
    # The library gives tabs, line ends and two block characters a meaning, so it sees stand-ins for symbols.
    stand_ins = np.zeros(len(alphabet.entries) + 1, "<u4")
    stand_ins[seen] = np.r_[0x21:0x2581, 0x2586:0xD800, 0x10000:0x110000][: len(seen)]
    smallest = 1.0 if np.array_equal(weights, np.rint(weights)) else weights.min() / _SMALLEST_WEIGHT
    table = _to_tsv(stand_ins, symbols, offsets, weights / smallest)
    # The library takes its seeds only as a file.
    with tempfile.TemporaryDirectory(prefix="wholeword-") as folder:
        seeds_file = Path(folder, "seeds.tsv")
        spelled = alphabet.symbols_of(WordCounts.of(dict.fromkeys(seeds, 1)))
        seeds_file.write_bytes(_to_tsv(stand_ins, *spelled, np.array([*seeds.values()]) / smallest))
        settings = {"vocab_size": 1 + len(seen) + limit, "seed_sentencepieces_file": str(seeds_file)}
        seconds = _SECONDS_FOR_A_MILLION_SYMBOLS * len(symbols) / 1e6
        pieces = run_sentencepiece(_SETTINGS | settings, table, seconds, progress)
    entries = {int(stand_ins[symbol]): alphabet.entries[symbol] for symbol in seen.tolist()}
    return {piece.translate(entries): score for piece, score in pieces.items()}


def _to_tsv(stand_ins: NDArray[np.uint32], symbols: I32, offsets: I64, weights: F64) -> bytes:
    """Write a line for each run of covered characters, with its word's weight."""
    text = stand_ins[symbols].tobytes().decode("utf-32-le")
    rows = zip(offsets.tolist(), offsets[1:].tolist(), np.rint(weights).tolist(), strict=False)
    return "".join(
        f"{run[at : at + _MAX_RUN_LENGTH]}\t{max(weight, 1):.0f}\n"
        for start, end, weight in rows
        for run in text[start:end].split("\0")
        for at in range(0, len(run), _MAX_RUN_LENGTH)
    ).encode()
