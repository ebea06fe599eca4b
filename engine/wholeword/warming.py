"""Compiles the kernels before a user has to wait for them."""

from typing import Any

from wholeword import sample
from wholeword.api import train


def warm_up() -> None:
    """Compile every kernel, or load it from Numba's cache on disk, by training on the bundled sample."""
    fields: dict[str, Any] = {
        "vocab_size": 600,
        "glossary": sample.TERMS,
        "baselines": [],
        "focus_reference": "none",
    }
    train(sample.CORPUS, offline=True, phrases=0.1, **fields)
    train(sample.CORPUS, offline=True, algorithm="wordpiece", report=False, **fields)
