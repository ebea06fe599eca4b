"""This measures training from a generator, by size: `python -m benchmarks.in_memory FILE...`.

The corpus is repeated up to each size, with every document made distinct. Each run is a new process that
holds the corpus once, and reports its time and memory from then on: after reading, and after training.
"""

import argparse
import sys
from pathlib import Path

from benchmarks.measuring import MEGABYTE, hardware, print_table, run_process

TRAIN = """
import itertools, sys, time
from pathlib import Path
import wholeword
from benchmarks.measuring import peak_bytes, read_texts

size, texts = int(sys.argv[1]), [text for name in sys.argv[2:] for text in read_texts(Path(name))]
fields = {"vocab_size": 8000, "focus": 0, "report": False}
wholeword.train(wholeword.Texts(texts[:50]), **fields)

def generate():
    left = size
    for number, text in enumerate(itertools.cycle(texts)):
        yield f"{text} {number}"
        if (left := left - len(text.encode())) < 0:
            return

def progress(stage, done):
    if (stage, done) == ("reading", 1):
        print(time.process_time() - start, peak_bytes())

before, start = peak_bytes(), time.process_time()
wholeword.train(generate(), progress=progress, **fields)
print(time.process_time() - start, peak_bytes(), before)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--megabytes", nargs="+", type=int, default=[50, 200, 800])
    arguments = parser.parse_args()
    rows = []
    for megabytes in arguments.megabytes:
        command = [sys.executable, "-c", TRAIN, str(int(megabytes * MEGABYTE)), *map(str, arguments.files)]
        reading, read_peak, seconds, peak, before = map(float, run_process(command).stdout.split())
        peaks = [f"{each / MEGABYTE:.0f}" for each in (before, read_peak, peak)]
        rows.append([megabytes, f"{reading:.1f}", f"{seconds:.1f}", f"{megabytes / seconds:.0f}", *peaks])
    print(hardware())
    times = ["CPU s to read and count", "CPU s in all", "MB/s"]
    print_table(["MB", *times, "Peak MB before", "Peak MB after reading", "Peak MB in all"], rows)


if __name__ == "__main__":
    main()
