"""This module defines how a long step reports its progress."""

from collections.abc import Callable
from typing import Literal

Stage = Literal["reading", "counting", "training", "exporting", "evaluating"]

Progress = Callable[[Stage, float], None]
"""It is called often, with the stage and the share that is done. Raise from it to stop the work."""


def silent(stage: Stage, done: float) -> None:
    """Ignore the progress."""


def part_of(progress: Progress, index: int, parts: int) -> Progress:
    """Report one of several equal steps that make up a stage."""
    return lambda stage, done: progress(stage, (index + done) / parts)
