"""This module refuses wrong options before any text is read or any model is loaded."""

import math
from dataclasses import dataclass
from importlib.util import find_spec

from wholeword.errors import SpecError


@dataclass(frozen=True)
class AdaptOptions:
    minutes: float | None = None
    seed: int = 0
    light_training: bool = False
    device: str | None = None
    offline: bool = False

    def check(self, *, fits: bool, measures: bool) -> None:
        if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
            raise SpecError(
                f"Adapting a model needs {' and '.join(missing)}.", "Run: pip install 'wholeword[adapt]'"
            )
        minutes = self.minutes
        if minutes is not None and not (isinstance(minutes, int | float) and 0 < minutes < math.inf):
            raise SpecError("`minutes` must be a number above 0.", "Leave it out to let the fit finish.")
        if not isinstance(self.seed, int) or self.seed < 0:
            raise SpecError("`seed` must be a whole number, 0 or more.", "Leave it out to use 0.")
        given: dict[str, object] = {
            "minutes": minutes,
            "seed": self.seed,
            "light_training": self.light_training,
        }
        if not measures:
            given["device"] = self.device
        if not fits and (names := [f"`{name}`" for name, value in given.items() if value]):
            raise SpecError(
                f"Without `train_on` nothing is fitted, so {' and '.join(names)} would have no effect.",
                "Give `train_on` the text to learn from.",
            )
