"""Time `wholeword --help` against importing Numba and FastAPI.

python -m benchmarks.startup
"""

import sys
from pathlib import Path
from statistics import median

from benchmarks.measuring import hardware, print_table, run_process

RUNS = 9
COMMANDS = {
    "wholeword --help": [str(Path(sys.executable).with_name("wholeword")), "--help"],
    "import numba, fastapi": [sys.executable, "-c", "import numba, fastapi"],
}


def main() -> None:
    # The commands take turns, so that a busy machine slows both alike.
    rounds = [[run_process(command) for command in COMMANDS.values()] for _ in range(RUNS)]
    seconds = [median(cost.seconds for cost in costs) for costs in zip(*rounds, strict=True)]
    cpu_seconds = [median(cost.cpu_seconds for cost in costs) for costs in zip(*rounds, strict=True)]
    print(hardware())
    print_table(
        ["Median", *COMMANDS, "Ratio"],
        [
            [name, *both, both[0] / both[1]]
            for name, both in (("Seconds", seconds), ("CPU seconds", cpu_seconds))
        ],
    )


if __name__ == "__main__":
    main()
