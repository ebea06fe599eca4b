"""The benchmarks share these helpers for timing, peak memory, plain-text corpora and tables.

Only the standard library is imported, so that a peer's environment can use this too.
"""

import gzip
import json
import os
import platform
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

MEGABYTE = 1_000_000
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float


class ProcessCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    """On Linux this is never below the parent's own peak, so measure from a small process."""
    stdout: str


def timed(work: Callable[[], object], runs: int = 1) -> Timing:
    """Run the work in this process, and return the median times."""
    timings = []
    for _ in range(runs):
        start, cpu_start = time.perf_counter(), time.process_time()
        work()
        timings.append((time.perf_counter() - start, time.process_time() - cpu_start))
    return Timing(*map(median, zip(*timings, strict=True)))


def run_process(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> ProcessCost:
    """Run a command with `environment` added to ours, and raise if it fails."""
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, **(environment or {})}
    ) as process:
        stdout = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, stdout)
    return ProcessCost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _MAXRSS_UNIT, stdout)


def new_installation(folder: Path) -> dict[str, str]:
    """Copy the package without its compiled kernels, and return the variables that make a process use it."""
    package = find_spec("wholeword")
    assert package and package.origin
    shutil.copytree(Path(package.origin).parent, folder / "wholeword", ignore=lambda *_: ["__pycache__"])
    return {"PYTHONPATH": str(folder), "NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": str(folder)}


def peak_bytes() -> int:
    """Return the most memory that this process has held so far."""
    if peak := _proc_field("/proc/self/status", "VmHWM"):
        return int(peak.split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT


def read_texts(path: Path) -> Iterator[str]:
    """Yield the `text` of each JSON Lines record, or each line of another file. Either may be gzipped."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            if ".jsonl" not in path.suffixes:
                yield line.removesuffix("\n")
            elif line.strip():
                yield json.loads(line)["text"]


def write_plain_text(paths: Iterable[Path], target: Path) -> Path:
    """Join corpora into the one format that every tool reads."""
    with target.open("w", encoding="utf-8") as plain:
        for path in paths:
            plain.writelines(f"{text}\n" for text in read_texts(path))
    return target


def corpus_name(path: Path) -> str:
    return path.name.split(".")[0]


def hardware() -> str:
    processor = _proc_field("/proc/cpuinfo", "model name") or platform.machine()
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"{cores} cores of {processor}, {memory:.0f} GB, {software}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table for the docs. Floats get two decimals, and integers get commas."""
    lines = [list(header), ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)), "|")
    print(flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if type(value) is int else str(value)


def _proc_field(file: str, name: str) -> str | None:
    lines = Path(file).read_text().splitlines() if Path(file).exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), None)
