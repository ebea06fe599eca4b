"""Measure peak memory on large inputs that are within every limit. It needs Linux.

    python -m benchmarks.service.memory api CORPUS.jsonl.gz [--set-up production]
    python -m benchmarks.service.memory training [--text dna] [--megabytes 350] [-- TRAINING FLAGS]

`benchmarks.service.load` runs both too. Each case has a new process, and the API runs without a worker.
"""

import argparse
import json
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.measuring import MEGABYTE, hardware, print_table, read_texts, run_process
from benchmarks.service.deployments import SET_UPS, Service, running
from wholeword.presets import XLM_ROBERTA
from wholeword.spec import Spec

LETTERS = "abcdefghijklmnopqrstuvwxyz"
TEXTS = {"dna": ("ACGT", 70), "words": (LETTERS, 8), "han": ("".join(map(chr, range(0x4E00, 0x6E00))), 25)}
"""Each text is of random words with these characters and this length, so nearly all its words differ."""
_ENCODES_AT_ONCE = 50

Work = Callable[[], str]


def random_words(characters: str, length: int, count: int, seed: int) -> list[str]:
    points = np.array([*map(ord, characters)], np.uint32)
    return np.random.default_rng(seed).choice(points, (count, length)).view(f"U{length}").ravel().tolist()


def glossary(terms: int, service: Service) -> Work:
    words = random_words(LETTERS, 12, 2 * terms, seed=0)
    rows = (f"{words[2 * row]} {words[2 * row + 1]},category {row % 20}\n" for row in range(terms))
    content, api = "".join(["term,category\n", *rows]).encode(), service.http

    def upload_and_list() -> str:
        path = f"/v1/glossaries/{api.upload('glossaries', content, 'terms.csv')['id']}/terms"
        return f"{api.json('GET', path, params={'offset': terms - 1})['total']:,} terms"

    return upload_and_list


def vocabulary_row(service: Service) -> Work:
    path = f"{_imported(service, XLM_ROBERTA)}/vocabulary?limit=1"
    return lambda: f"{service.http.json('GET', path)['total']:,} entries"


def encodes(text: str, at_once: int, service: Service, **options: object) -> Work:
    path, body = f"{_imported(service, 'openai-community/gpt2')}/encode", {"text": text, **options}

    def status(_: int) -> int:
        with service.http.stream("POST", path, json=body) as answer:
            sum(map(len, answer.iter_raw()))
            return int(answer.status_code)

    def send_all() -> str:
        with ThreadPoolExecutor(at_once) as threads:
            statuses = Counter(threads.map(status, range(at_once)))
        return ", ".join(f"{count} × {code}" for code, count in sorted(statuses.items()))

    return send_all


def _imported(service: Service, repository: str) -> str:
    """Import a tokenizer and start the API again, so that it is not loaded yet."""
    tokenizer = service.http.json("POST", "/v1/tokenizers", json={"repository": repository})
    service.processes[-1].stop()
    service.start("api")
    return f"/v1/tokenizers/{tokenizer['id']}"


def _megabytes(process: psutil.Process, field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) * 1024 // MEGABYTE if found else 0


@contextmanager
def _children_peaks(process: psutil.Process) -> Iterator[list[int]]:
    peaks, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            with suppress(OSError, psutil.Error):
                peaks.extend(_megabytes(child, "VmHWM") for child in process.children(recursive=True))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


def measure_api(set_up: str, prepare: Callable[[Service], Work]) -> list[object]:
    with running(set_up, workers=False) as service:
        service.http.timeout = 1800
        work = prepare(service)
        api = psutil.Process(service.processes[-1].popen.pid)
        before, cpu_before = _megabytes(api, "VmRSS"), sum(api.cpu_times()[:4])
        with _children_peaks(api) as children:
            outcome = work()
        return [
            outcome,
            before,
            _megabytes(api, "VmHWM"),
            max(children),
            sum(api.cpu_times()[:4]) - cpu_before,
        ]


def api_cases(corpus: Path) -> dict[str, Callable[[Service], Work]]:
    text = "\n".join(read_texts(corpus)).encode()[:MEGABYTE].decode(errors="ignore")
    return {
        "A glossary of 200,000 terms": partial(glossary, 200_000),
        "A glossary of 2 million terms": partial(glossary, 2_000_000),
        "One row of XLM-R's vocabulary": vocabulary_row,
        "Encoding 1 MB": partial(encodes, text, 1),
        "The same, ids only": partial(encodes, text, 1, ids_only=True),
        "Fifty of 1 MB at once": partial(encodes, text, _ENCODES_AT_ONCE),
        "Three of a million tokens at once": partial(encodes, "a1" * (MEGABYTE // 2), 3),
    }


def print_api_memory(set_up: str, corpus: Path) -> None:
    rows = [[name, *measure_api(set_up, prepare)] for name, prepare in api_cases(corpus).items()]
    print_table([set_up, "Answer", "API before, MB", "API's peak, MB", "Largest child, MB", "CPU, s"], rows)


def print_training_memory(text: str = "dna", megabytes: float = 350, flags: Sequence[str] = ()) -> None:
    characters, length = TEXTS[text]
    with TemporaryDirectory() as folder:
        with (corpus := Path(folder, "text.jsonl")).open("w", encoding="utf-8") as file:
            while file.tell() < megabytes * MEGABYTE:
                words = random_words(characters, length, 10_000, seed=file.tell())
                file.writelines(f'{{"text": "{" ".join(words[at::100])}"}}\n' for at in range(100))
        command = [sys.executable, "-m", "wholeword_cli", "train", corpus, "--out", f"{folder}/out"]
        cost = run_process([*command, "--no-report", "--no-detect-languages", "--json", "--quiet", *flags])
    result = json.loads(cost.stdout)
    budget = Spec(**result["spec"]).max_memory_bytes // MEGABYTE
    dropped = re.search(r"dropped ([\d,]+) times", " ".join(result["warnings"]))
    row = [budget, cost.peak_bytes // MEGABYTE, dropped[1] if dropped else 0, cost.cpu_seconds]
    header = ["Text", "Budget, MB", "Peak, MB", "Words dropped", "CPU, s"]
    print_table(header, [[" ".join([f"{megabytes:g} MB of {text}", *flags]), *row]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = parser.add_subparsers(dest="part", required=True)
    api, training = parts.add_parser("api"), parts.add_parser("training")
    api.add_argument("corpus", type=Path)
    api.add_argument("--set-up", choices=SET_UPS, default="embedded")
    training.add_argument("--text", choices=TEXTS, default="dna")
    training.add_argument("--megabytes", type=float, default=350)
    training.add_argument("flags", nargs="*")
    arguments = parser.parse_args()
    print(f"On {hardware()}\n")
    if arguments.part == "api":
        print_api_memory(arguments.set_up, arguments.corpus)
    else:
        print_training_memory(arguments.text, arguments.megabytes, arguments.flags)


if __name__ == "__main__":
    main()
