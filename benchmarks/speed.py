"""Measure training time and memory against other trainers on the same text.

    python -m venv .venvs/peers && .venvs/peers/bin/pip install -r benchmarks/peers.txt
    python -m benchmarks.speed CORPUS... [--parts bpe process ...] [--peers gigabpe ...]

Every run is a process of its own. The trainers take turns, so that a busy machine slows all of them alike.
"""

import argparse
import json
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import (
    MEGABYTE,
    corpus_name,
    hardware,
    new_installation,
    print_table,
    run_process,
    write_plain_text,
)
from benchmarks.peers import BPE_PEERS, OURS

Figures = dict[str, float]

_SECONDS_PER_TRAINER = 20
"""Once its runs on one text have taken this long, a trainer is not run on it again."""
_SAMPLE_BYTES = 20_000
_STAGES = ("reading", "counting", "training", "exporting")
_TEXTBOOK_FLAGS = ("--focus", "0", "--holdout", "0", "--balance", "none", "--no-report")
_COMMANDS = {
    "textbook, no report": _TEXTBOOK_FLAGS,
    "default, no report": ("--no-report",),
    "default": (),
    "phrases": ("--phrases", "0.2"),
}


@dataclass(frozen=True)
class Runner:
    folder: Path
    texts: list[Path]
    joined: Path
    sample: Path
    glossaries: dict[Path, Path]
    peers: list[str]
    peers_python: Path
    size: int
    runs: int

    def in_process(self, name: str, text: Path) -> Figures:
        figures: Figures = json.loads(run_process([*self._trainer(name, text), self.sample], self.env).stdout)
        return figures

    def whole_process(self, name: str, text: Path, environment: dict[str, str] | None = None) -> Figures:
        split = ["--split-pattern", "gpt2"] if name == "Wholeword" else []
        command = self.command(text, *_TEXTBOOK_FLAGS, *split) if name in OURS else self._trainer(name, text)
        return self.cost(command, environment)

    def command(self, text: Path, *flags: str | Path) -> list[str | Path]:
        options = ["--out", self._new_folder(), *flags, "--vocab-size", str(self.size), "--quiet"]
        return [sys.executable, "-m", "wholeword_cli", "train", text, *options]

    def cost(self, command: list[str | Path], environment: dict[str, str] | None = None) -> Figures:
        cost = run_process(command, self.env | (environment or {}))
        return {"seconds": cost.seconds, "peak": cost.peak_bytes}

    def in_turn(
        self, measure: Callable[[str, Path], Figures], names: Sequence[str], text: Path
    ) -> dict[str, Figures]:
        """Run the trainers in turn, and return each one's medians."""
        runs: dict[str, list[Figures]] = {name: [] for name in names}
        for _ in range(self.runs):
            for name, done in runs.items():
                if sum(run["seconds"] for run in done) < _SECONDS_PER_TRAINER:
                    done.append(measure(name, text))
        return {
            name: {key: median(run[key] for run in done) for key in done[0]} for name, done in runs.items()
        }

    @property
    def env(self) -> dict[str, str]:
        """Let every trainer cache its bytecode, as it does after an installation by pip."""
        return {"PYTHONPYCACHEPREFIX": str(self.folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}

    def _trainer(self, name: str, text: Path) -> list[str | Path]:
        python = sys.executable if name in OURS else self.peers_python
        return [python, "-m", "benchmarks.peers", name, text, self._new_folder(), str(self.size)]

    def _new_folder(self) -> Path:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        (self.folder / "out").mkdir()
        return self.folder / "out"


def compare_bpe(runner: Runner) -> None:
    ours = ["Wholeword", "Wholeword, own split"]
    names = [*ours, *runner.peers, "reading the file"]
    results = [runner.in_turn(runner.in_process, names, text) for text in runner.texts]
    ratios = [
        [f"fastest peer / {name}", *(_speedup(result, name, runner.peers) for result in results)]
        for name in ours
    ]
    _print("BPE in process, seconds", runner.texts, [*_rows(results, "seconds"), *ratios])
    stages = [[stage, *(result["Wholeword"][stage] for result in results)] for stage in _STAGES]
    _print("Wholeword's stages, seconds", runner.texts, stages)
    memory = [[name, *(_memory(result[name]) for result in results)] for name in names[:-1]]
    _print("MB above a warmed-up process (peak)", runner.texts, memory)


def compare_processes(runner: Runner) -> None:
    names = ["Wholeword", "Wholeword, own split", *runner.peers]
    for name in names:
        runner.whole_process(name, runner.sample)  # This run fills the bytecode and kernel caches.
    results = runner.in_turn(runner.whole_process, names, runner.joined)
    print_table(
        [f"Whole process, {_label(runner.joined)}", "Seconds", "Times Wholeword's", "Peak MB"],
        [
            [name, it["seconds"], it["seconds"] / results["Wholeword"]["seconds"], _megabytes(it["peak"])]
            for name, it in results.items()
        ],
    )


def compare_wordpiece(runner: Runner) -> None:
    ours, peer = "Wholeword WordPiece", "tokenizers WordPiece"
    results = [runner.in_turn(runner.in_process, [ours, peer], text) for text in runner.texts]
    ratios = ["ratio", *(_speedup(result, ours, [peer]) for result in results)]
    _print("WordPiece in process, seconds", runner.texts, [*_rows(results, "seconds"), ratios])


def compare_commands(runner: Runner) -> None:
    """Time what a user waits for. The default reference and baseline are fetched in a run before."""

    def measure(name: str, text: Path) -> Figures:
        if name == "glossary":
            return runner.cost(runner.command(text, "--terms", runner.glossaries[text]))
        if name in _COMMANDS:
            return runner.cost(runner.command(text, *_COMMANDS[name]))
        return runner.whole_process(name, text)

    for text in runner.texts:
        names = ["gigabpe", *_COMMANDS, *["glossary"] * (text in runner.glossaries)]
        for name in names:
            measure(name, text)
        results = runner.in_turn(measure, names, text)
        rows = [
            [name, it["seconds"], it["seconds"] / results["gigabpe"]["seconds"], _megabytes(it["peak"])]
            for name, it in results.items()
        ]
        print_table([f"Whole process, {_label(text)}", "Seconds", "Over gigabpe", "Peak MB"], rows)


def measure_scaling(runner: Runner) -> None:
    """Time ten times the text, first with more distinct words and then with the same ones."""
    tenth, repeated = runner.folder / "every tenth line.txt", runner.folder / "the first ten times.txt"
    with runner.joined.open("rb") as lines, tenth.open("wb") as target:
        target.writelines(islice(lines, 0, None, 10))
    write_plain_text(runner.texts[:1] * 10, repeated)
    name, rows = "Wholeword, copies kept", []
    for texts in ((tenth, runner.joined), (runner.texts[0], repeated)):
        small, large = (runner.in_turn(runner.in_process, [name], text)[name] for text in texts)
        rows.append([_label(texts[0]), small["seconds"], "", _memory(small)])
        rows.append([_label(texts[1]), large["seconds"], large["seconds"] / small["seconds"], _memory(large)])
    print_table(["Text", "Seconds", "Ratio", "MB above a warmed-up process (peak)"], rows)


def time_compiling(runner: Runner) -> None:
    """Time the first runs of a copy of the package, which has no compiled kernels yet."""
    fresh = new_installation(runner.folder / "installation")
    first, second = (runner.whole_process("Wholeword", runner.sample, fresh)["seconds"] for _ in range(2))
    rest = run_process([sys.executable, "-c", "import wholeword; wholeword.warm_up()"], runner.env | fresh)
    rows = [["first `wholeword train`", first], ["second", second], ["then `warm_up()`", rest.seconds]]
    print_table([f"New installation, {_SAMPLE_BYTES // 1000} kB of text", "Seconds"], rows)


PARTS = {
    "bpe": compare_bpe,
    "process": compare_processes,
    "wordpiece": compare_wordpiece,
    "commands": compare_commands,
    "scaling": measure_scaling,
    "compiling": time_compiling,
}


def _speedup(result: dict[str, Figures], name: str, peers: Sequence[str]) -> float:
    return min(result[peer]["seconds"] for peer in peers) / result[name]["seconds"]


def _rows(results: list[dict[str, Figures]], key: str) -> list[list[object]]:
    return [[name, *(result[name][key] for result in results)] for name in results[0]]


def _print(title: str, texts: list[Path], rows: Sequence[Sequence[object]]) -> None:
    print_table([title, *map(_label, texts)], rows)


def _label(text: Path) -> str:
    return f"{text.stem}, {_megabytes(text.stat().st_size)} MB"


def _memory(figures: Figures) -> str:
    return f"{_megabytes(figures['growth']):,} ({_megabytes(figures['peak']):,})"


def _megabytes(size: float) -> int:
    return round(size / MEGABYTE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path, help="text or JSON Lines, plain or gzipped")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--terms", nargs="+", type=Path, default=[], help="glossaries of the first corpora")
    parser.add_argument("--peers", nargs="+", choices=BPE_PEERS, default=list(BPE_PEERS))
    parser.add_argument("--peers-python", type=Path, default=Path(".venvs/peers/bin/python"))
    parser.add_argument("--vocab-size", type=int, default=32_000)
    parser.add_argument("--runs", type=int, default=15, help="at most; slow trainers run once")
    arguments = parser.parse_args()
    if not arguments.peers_python.exists():
        parser.error(f"{arguments.peers_python} does not exist. --help says how to install the peers.")
    print(hardware(), end="\n\n")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        texts = []
        for index, path in enumerate(arguments.corpora):
            (folder / str(index)).mkdir()
            texts.append(write_plain_text([path], folder / str(index) / f"{corpus_name(path)}.txt"))
        joined, sample = write_plain_text(texts, folder / "joined.txt"), folder / "sample.txt"
        with texts[0].open(encoding="utf-8") as first:
            sample.write_text(first.read(_SAMPLE_BYTES), encoding="utf-8")
        settings = arguments.peers, arguments.peers_python, arguments.vocab_size, arguments.runs
        glossaries = dict(zip(texts, arguments.terms, strict=False))
        for part in arguments.parts:
            PARTS[part](Runner(folder, texts, joined, sample, glossaries, *settings))


if __name__ == "__main__":
    main()
