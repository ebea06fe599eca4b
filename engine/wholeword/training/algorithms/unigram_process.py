"""This module runs SentencePiece's trainer in a child process.

The trainer cannot be interrupted, and it aborts its process when one of its checks fails.
The child imports this module, which therefore imports little.
"""

import io
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import IO, Any

from wholeword.errors import LimitError
from wholeword.processes import Answer, Child, ChildFailedError, ChildLimits
from wholeword.progress import Progress


def run_sentencepiece(
    settings: Mapping[str, Any], words: bytes, expected_seconds: float, progress: Progress
) -> dict[str, float]:
    """Train on `words`, which are lines of a word and its weight, and return the score of each piece."""
    started = time.monotonic()
    # If `progress` cancels the run, the child is closed first, which ends the thread that waits for it.
    with ThreadPoolExecutor(1) as pool, closing(Child(ChildLimits())) as child:
        answers = pool.submit(lambda: list(child.call(_train, settings, data=[words])))
        while wait([answers], timeout=0.1).not_done:
            # The library does not say how far it is, so the time that has passed stands in for that.
            spent = time.monotonic() - started
            progress("training", spent / (spent + expected_seconds))
    try:
        return dict(answers.result()[0].value)
    except ChildFailedError:
        raise LimitError(
            "SentencePiece's trainer stopped, most likely for lack of memory.",
            "Lower `max_distinct_words`, raise `min_documents`, or use sentencepiece-bpe.",
        ) from None


def _train(words: IO[bytes], settings: dict[str, Any]) -> Iterator[Answer]:
    from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

    model, lines = io.BytesIO(), (line.rstrip(b"\n") for line in words)
    SentencePieceTrainer.Train(sentence_iterator=lines, model_writer=model, **settings)
    trained = SentencePieceProcessor(model_proto=model.getvalue())
    ids = [index for index in range(len(trained)) if not trained.is_unknown(index)]
    yield Answer({trained.id_to_piece(index): trained.get_score(index) for index in ids})
