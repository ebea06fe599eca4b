"""Upload one large corpus and run a default job, measuring each step's time and memory, and what is stored.

    python -m benchmarks.service.scale CORPUS.jsonl.gz [--gigabytes 2] [--set-up production] [--upload-only]
    python -m benchmarks.service.scale --unique-words 45 [--max-distinct-words 20000000]

The corpus is repeated to that size, with the documents numbered so that none is a duplicate. So it has few
distinct words. `--unique-words` is the other extreme: that many million random words, nearly all different.
"""

import argparse
import json
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import cycle, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil

from benchmarks.measuring import MEGABYTE, hardware, print_table, read_texts, timed
from benchmarks.service.deployments import SET_UPS, Service, running
from wholeword.corpus.counting.count import CountPlan, CountTotal
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword_service.database.rows import TokenizerRow

_WORDS_PER_DOCUMENT, _LETTERS_PER_WORD = 250, 8
_WORDS_PER_PART = 200_000


def write_repeated(corpus: Path, size: float, target: Path) -> None:
    openings = [json.dumps({"text": text}, ensure_ascii=False)[:-2].encode() for text in read_texts(corpus)]
    with target.open("wb") as file:
        for number, opening in enumerate(cycle(openings)):
            size -= file.write(b'%b %d"}\n' % (opening, number))
            if size <= 0:
                return


def write_unique_words(millions: int, target: Path) -> None:
    rng = np.random.default_rng(0)
    with target.open("wb") as file:
        for _ in range(millions):
            words = rng.integers(ord("a"), ord("z"), (10**6, _LETTERS_PER_WORD + 1), np.uint8, endpoint=True)
            words[:, 0] = ord(" ")
            documents = words.reshape(10**6 // _WORDS_PER_DOCUMENT, -1)
            file.writelines(b'{"text": "%b"}\n' % document.tobytes() for document in documents)


@contextmanager
def watching_memory(service: Service) -> Iterator[list[tuple[float, int]]]:
    """Yield a list that fills with samples of the time and the memory of the worker's largest process."""
    samples: list[tuple[float, int]] = []
    worker, stopped = psutil.Process(service.processes[-1].popen.pid), threading.Event()

    def watch() -> None:
        while not stopped.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                sizes = [child.memory_info().rss for child in worker.children(recursive=True)]
                samples.append((time.time(), max(sizes)))

    (thread := threading.Thread(target=watch)).start()
    try:
        yield samples
    finally:
        stopped.set()
        thread.join()


def api_peak_bytes(service: Service) -> int:
    """Return the API's peak memory since it started, as Linux records it."""
    status = Path(f"/proc/{service.processes[0].popen.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def upload(service: Service, path: Path, is_multipart: bool) -> dict[str, Any]:
    with path.open("rb") as file:
        raw = {"content": iter(lambda: file.read(1 << 20), b""), "params": {"filename": path.name}}
        body = {"files": {"file": file}} if is_multipart else raw
        return dict(service.http.json("POST", "/v1/corpora", timeout=3600, **body))


def run_job(service: Service, spec: dict[str, Any]) -> tuple[dict[str, Any], list[tuple[str, float]]]:
    """Run a job, and return it with the start time of each step. The last item is the job's end."""
    api = service.http
    job = api.json("POST", "/v1/jobs", json=spec)
    while job["finished_at"] is None:
        job = api.json("GET", f"/v1/jobs/{job['id']}", params={"wait": 60})
    names = {"queued": "reading", "running": "counting", "succeeded": "end"}
    return job, [
        (names.get(event["type"], event["stage"]), datetime.fromisoformat(event["created_at"]).timestamp())
        for event in api.events(api.succeeded(job))
        if event["type"] in (*names, "stage")
    ]


def measure(service: Service, path: Path, spec: dict[str, Any] | None) -> None:
    api, megabytes, rows = service.http, path.stat().st_size / MEGABYTE, []

    def add_row(step: str, seconds: float, peak: int) -> None:
        rows.append([step, seconds, round(megabytes / seconds), peak // MEGABYTE])

    for step in ("upload, multipart", "upload, raw"):
        start = time.perf_counter()
        corpus = upload(service, path, is_multipart := "multipart" in step)
        add_row(step, time.perf_counter() - start, api_peak_bytes(service))
        if is_multipart or spec is None:
            api.json("DELETE", f"/v1/corpora/{corpus['id']}")
    if spec is not None:
        with watching_memory(service) as samples:
            job, steps = run_job(service, {"corpora": [corpus["id"]], **spec})
        seconds, peaks = defaultdict(float), defaultdict(int)
        for (step, began), (_, ended) in pairwise(steps):
            seconds[step] += ended - began
            peaks[step] = max([peaks[step], *(size for at, size in samples if began <= at <= ended + 0.1)])
        for step, spent in seconds.items():
            add_row(step, spent, peaks[step])
        print_stored(service, job)
    print_table([f"Step, {megabytes:,.0f} MB", "Seconds", "MB a second", "Peak memory, MB"], rows)


def print_stored(service: Service, job: dict[str, Any]) -> None:
    api, storage = service.http, service.backend.storage
    corpus = api.json("GET", f"/v1/corpora/{job['spec']['corpora'][0]['id']}")
    (counts,) = [storage.get(key) for key in storage.all_keys() if key.endswith("/counts")]
    with service.backend.database.reading() as session:
        tokenizer = session.get_one(TokenizerRow, job["tokenizer_id"]).stored_bytes
    sizes = {"shards": corpus["stored_bytes"], "word counts": len(counts), "tokenizer": tokenizer}
    print("Stored:", ", ".join(f"{name} {size / MEGABYTE:,.1f} MB" for name, size in sizes.items()))
    notes = [event["message"] for event in api.events(job) if event["type"] in ("note", "warning")]
    print(f"{corpus['summary']['documents']:,} documents.", *notes)
    print_adding(WordCounts.from_bytes(counts))


def print_adding(total: WordCounts) -> None:
    """Time adding one part to the total. A job does this alone, however many workers count."""
    part = total.take(np.arange(0, len(total), len(total) // _WORDS_PER_PART + 1))
    running = CountTotal(CountPlan("wholeword", max_distinct_words=len(total)))
    # Adding a second part moves the total into its hash tables, so the timed call does not include that.
    running.add_counts(total)
    running.add_counts(part)
    seconds = timed(lambda: running.add_counts(part)).seconds
    print(f"Adding a part of {len(part):,} distinct words to {len(total):,} takes {seconds:.2f} s.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    text = parser.add_mutually_exclusive_group(required=True)
    text.add_argument("corpus", nargs="?", type=Path)
    text.add_argument("--unique-words", type=int, metavar="MILLIONS")
    parser.add_argument("--gigabytes", type=float, default=2)
    parser.add_argument("--max-distinct-words", type=int)
    parser.add_argument("--set-up", choices=SET_UPS)
    parser.add_argument("--upload-only", action="store_true")
    arguments = parser.parse_args()
    spec = {"max_distinct_words": arguments.max_distinct_words} if arguments.max_distinct_words else {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "large.jsonl")
        if arguments.corpus:
            write_repeated(arguments.corpus, arguments.gigabytes * 1000 * MEGABYTE, path)
        else:
            write_unique_words(arguments.unique_words, path)
        for set_up in [arguments.set_up] if arguments.set_up else SET_UPS:
            print(f"The {set_up} set-up, on {hardware()}\n")
            with running(set_up) as service:
                measure(service, path, None if arguments.upload_only else spec)


if __name__ == "__main__":
    main()
