"""This module compiles the kernels before a user has to wait for them."""

from typing import Any

import numpy as np

from wholeword import sample
from wholeword.api import train
from wholeword.corpus.counting.word_table import WordTable
from wholeword.training.algorithms import viterbi
from wholeword.training.algorithms.longest_match import find_matches


def warm_up() -> None:
    """Compile every kernel, or load it from the cache on disk, by training on the bundled sample."""
    fields: dict[str, Any] = {
        "glossary": sample.TERMS,
        "baselines": [],
        "focus_reference": "none",
    }
    # The vocabulary is large enough to have learned phrases, which the audit counts with a kernel.
    train(sample.CORPUS, offline=True, vocab_size=1500, phrases=0.3, **fields)
    train(sample.CORPUS, offline=True, vocab_size=600, algorithm="wordpiece", report=False, **fields)
    train(sample.CORPUS, vocab_size=300, focus=0, report=False)
    # Only a corpus of several shards would reach this kernel.
    WordTable().absorb(WordTable())
    _warm_up_unigram()


def _warm_up_unigram() -> None:
    """Run Unigram's kernels on one symbol, since real training would start another process."""
    spelled = np.zeros(1, np.int32), np.arange(2)
    entries, words = find_matches(spelled, spelled)
    kept = np.ones(1, np.bool_)
    viterbi.count_uses(words, np.ones(1), np.zeros(1), kept, may_stay_whole=True)
    viterbi.favour_whole(entries, np.arange(1), np.zeros(1), kept)
