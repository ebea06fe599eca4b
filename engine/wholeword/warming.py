"""This module compiles the kernels before a user has to wait for them."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import closing
from typing import IO, Any

import numpy as np
from numba.core import event

from wholeword import sample
from wholeword.api import train
from wholeword.cores import usable_cores
from wholeword.corpus.counting.word_table import WordTable
from wholeword.processes import Answer, Child, ChildLimits
from wholeword.training.algorithms import viterbi
from wholeword.training.algorithms.longest_match import find_matches
from wholeword.training.merges.learn import Words, learn_merges


class _SecondCompiler(event.Listener):  # type: ignore[misc]
    """Numba compiles on one core. So once it starts, a child process compiles the kernels that come later.

    They reach this process through the cache on disk. If the child fails, they are compiled here.
    """

    def __init__(self, pool: Executor) -> None:
        self._pool, self._is_wanted = pool, usable_cores() > 1

    def on_start(self, _: Any) -> None:
        if self._is_wanted:
            self._is_wanted = False
            self._pool.submit(self._run)

    def on_end(self, _: Any) -> None:
        """Do nothing, since the child ends by itself."""

    def _run(self) -> None:
        with closing(Child(ChildLimits())) as child:
            list(child.call(_compile_training))


def warm_up() -> None:
    """Compile every kernel, or load it from the cache on disk, by training on the bundled sample."""
    with ThreadPoolExecutor(1) as pool, event.install_listener("numba:compile", _SecondCompiler(pool)):
        _use_every_kernel()


def _compile_training(_: IO[bytes]) -> Iterator[Answer]:
    once = np.ones(1, np.int64)
    learn_merges(Words(np.zeros(2, np.int32), np.array([0, 2]), once, once), np.ones(1, np.int32), limit=1)
    _warm_up_unigram()
    yield Answer()


def _use_every_kernel() -> None:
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
