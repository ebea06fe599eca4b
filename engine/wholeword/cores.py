"""This module says how many threads may compute at once."""

import os

from loky import cpu_count

from wholeword.errors import SpecError

THREADS_VARIABLE = "WHOLEWORD_THREADS"
_LIBRARY_VARIABLES = ("RAYON_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def usable_cores() -> int:
    """Count the cores within the process's affinity, its container's CPU quota and `WHOLEWORD_THREADS`."""
    cores: int = cpu_count()
    cap = os.environ.get(THREADS_VARIABLE) or str(cores)
    if not cap.isdecimal() or int(cap) < 1:
        raise SpecError(f"{THREADS_VARIABLE} is not a whole number above 0.", "Correct it, or unset it.")
    return min(cores, int(cap))


def cap_library_threads() -> None:
    """Keep `tokenizers`, torch, Arrow and NumPy to those cores. Call this before they are imported.

    It changes the environment, so only our own programs call it.
    """
    if (cores := usable_cores()) < (os.cpu_count() or 1):
        for name in _LIBRARY_VARIABLES:
            os.environ.setdefault(name, str(cores))
