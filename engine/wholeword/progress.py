"""How long steps report on themselves."""

from collections.abc import Callable
from typing import Literal

Stage = Literal["reading", "counting", "training", "exporting", "evaluating"]

Progress = Callable[[Stage, float], None]
"""Called often with the stage and the share of it that is done. Raise from it to stop the work."""


def silent(stage: Stage, done: float) -> None:
    """The `Progress` of a caller who is not watching."""


def part_of(progress: Progress, index: int, parts: int) -> Progress:
    """Report one of several equal steps that make up a stage."""
    return lambda stage, done: progress(stage, (index + done) / parts)
