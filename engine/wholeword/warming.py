"""Compiles the kernels before a user has to wait for them."""

from typing import Any

import numpy as np

from wholeword import sample
from wholeword.api import train
from wholeword.corpus.word_table import WordTable
from wholeword.training import best_path
from wholeword.training.longest_match import find_matches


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
    WordTable().absorb(WordTable())
    _warm_up_unigram()


def _warm_up_unigram() -> None:
    """On one symbol, since real training would start another process."""
    spelled = np.zeros(1, np.int32), np.arange(2)
    entries, words = find_matches(spelled, spelled)
    kept = np.ones(1, np.bool_)
    best_path.count_uses(words, np.ones(1), np.zeros(1), kept, may_stay_whole=True)
    best_path.favour_whole(entries, np.arange(1), np.zeros(1), kept)
