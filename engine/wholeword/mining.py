"""This module mines the terms of a corpus without training, for `wholeword terms`."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.report import TermRow
from wholeword.inputs.local import LocalOpener
from wholeword.inputs.memory import InMemory
from wholeword.limits import Limits
from wholeword.presets import general_reference
from wholeword.progress import Progress
from wholeword.reading.options import parse_read_options


def mine_files(
    files: Sequence[str],
    baseline: str | None,
    offline: bool,
    limits: Limits,
    progress: Progress,
    **options: Any,
) -> tuple[list[TermRow], list[str]]:
    """Return the terms and the warnings. The default baseline is the reference for the corpus's languages."""
    reading = parse_read_options(options)
    with InMemory() as memory, ExitStack() as cleanup:
        names = memory.corpus(files)
        opener = LocalOpener(cleanup, memory, names, reading, None, None, limits, offline, progress)
        # A named baseline comes first, so that a wrong name shows before a large corpus is read.
        named = opener.tokenizer(baseline) if baseline else None
        corpus = opener.corpus(names[0], is_main=True)
        reference = named or opener.tokenizer(general_reference(corpus.summary.languages))
        return evaluate(
            [reference], [], corpus, reference=reference, progress=progress
        ).terms, opener.warnings
