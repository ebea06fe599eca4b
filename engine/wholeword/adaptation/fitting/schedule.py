"""This module shares a time budget among the stages of fitting, and reports their progress."""

import math
import time
from collections.abc import Callable, Mapping

from wholeword.adaptation.fitting.summary import AdaptProgress

Advance = Callable[[float], float]
"""It takes the share of a stage's work that is done, and returns the larger of that and the share of the
stage's time that is gone. A stage lowers its learning rate by the result, and stops when that reaches 1."""


class Schedule:
    def __init__(self, costs: Mapping[str, float], seconds: float | None, progress: AdaptProgress) -> None:
        """`costs` has the relative cost of each stage. Without `seconds`, every stage does all its work."""
        self._waiting, self._total, self._progress = dict(costs), sum(costs.values()), progress
        self._deadline = time.monotonic() + (math.inf if seconds is None else seconds)
        self.cut_short: set[str] = set()
        """These stages ran out of time before they had done most of their work."""

    def start(self, stage: str) -> Advance:
        """Begin a stage, which gets its share of the time that is left."""
        waiting, cost, started = sum(self._waiting.values()), self._waiting.pop(stage), time.monotonic()
        seconds = max((self._deadline - started) * cost / waiting, 1e-9)

        def advance(done: float) -> float:
            reached = min(1.0, max(done, (time.monotonic() - started) / seconds))
            if reached == 1 and done < 0.9:
                self.cut_short.add(stage)
            self._progress(stage, (self._total - waiting + reached * cost) / self._total)
            return reached

        advance(0)
        return advance
