"""This module compiles the kernels before a user has to wait for them."""

from typing import Any

import numpy as np

from wholeword import sample
from wholeword.api import train
from wholeword.corpus.counting.word_table import WordTable
from wholeword.training.algorithms import viterbi
from wholeword.training.algorithms.longest_match import find_matches
from wholeword.training.merges.first_pairs import LARGEST_ALPHABET
from wholeword.training.merges.learn import Words, learn_merges


def warm_up() -> None:
    """Compile every kernel, or load it from the cache on disk, by training on the bundled sample."""
    fields: dict[str, Any] = {
        "vocab_size": 600,
        "glossary": sample.TERMS,
        "baselines": [],
        "focus_reference": "none",
    }
    train(sample.CORPUS, offline=True, phrases=0.1, **fields)
    train(sample.CORPUS, offline=True, algorithm="wordpiece", report=False, **fields)
    train(sample.CORPUS, vocab_size=300, focus=0, report=False)
    _warm_up_large_inputs()
    _warm_up_unigram()


def _warm_up_large_inputs() -> None:
    """Compile the kernels that only several shards or a large alphabet would reach."""
    WordTable().absorb(WordTable())
    once = np.ones(1, np.int64)
    learn_merges(
        Words(np.zeros(2, np.int32), np.array([0, 2]), once, once), np.ones(LARGEST_ALPHABET + 1, np.int32), 1
    )


def _warm_up_unigram() -> None:
    """Run Unigram's kernels on one symbol, since real training would start another process."""
    spelled = np.zeros(1, np.int32), np.arange(2)
    entries, words = find_matches(spelled, spelled)
    kept = np.ones(1, np.bool_)
    viterbi.count_uses(words, np.ones(1), np.zeros(1), kept, may_stay_whole=True)
    viterbi.favour_whole(entries, np.arange(1), np.zeros(1), kept)
