"""Load the service with 50 clients, while it is idle and while it trains, and then with 100 jobs at once.

    python -m benchmarks.service.load CORPUS.jsonl.gz [--set-up production] [--only clients] [--seconds 15]

Clients read jobs, reports and tables, and encode passages of the corpus. They run twice. Without pauses,
they saturate the API. With pauses of half a second on average, they show the latency of single requests.
Last, one workspace tries to starve another, as `starvation.py` describes.
"""

import argparse
import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import islice
from pathlib import Path
from statistics import quantiles
from typing import Any, NamedTuple

from benchmarks.measuring import MEGABYTE, hardware, print_table, read_texts
from benchmarks.service.deployments import SET_UPS, Service, running
from benchmarks.service.memory import print_api_memory, print_training_memory
from benchmarks.service.starvation import print_starvation

CLIENTS, JOBS = 50, 100
_PARTS = ("clients", "jobs", "starvation", "memory")
_PAUSES = (0.0, 0.5)

Request = tuple[str, str, str | None]
NextRequest = Callable[[random.Random], Request]


class LoadResult(NamedTuple):
    per_second: int
    p95_milliseconds: float
    errors: int


def requests_for(job: dict[str, Any], passages: list[str]) -> NextRequest:
    """Return a function that draws requests, of which half encode and half read."""
    tokenizer = f"/v1/tokenizers/{job['tokenizer_id']}"
    reads = ["/v1/jobs?limit=1", f"/v1/jobs/{job['id']}", tokenizer, f"{tokenizer}/report"]
    reads += [f"{tokenizer}/{table}?limit=50" for table in ("terms", "vocabulary")]

    def choose(rng: random.Random) -> Request:
        if rng.random() < 0.5:
            return "POST", f"{tokenizer}/encode", json.dumps({"text": rng.choice(passages)})
        return "GET", rng.choice(reads), None

    return choose


def run_clients(service: Service, next_request: NextRequest, pause: float, seconds: float) -> LoadResult:
    end = time.monotonic() + seconds

    def client(seed: int) -> list[tuple[float, bool]]:
        rng, answers = random.Random(seed), []
        # This uses http.client, because httpx would need as much CPU time as the API does.
        with closing(HTTPConnection("127.0.0.1", service.settings.port, timeout=60)) as connection:
            while time.monotonic() < end:
                time.sleep(rng.uniform(0, 2 * pause))
                request, start = next_request(rng), time.perf_counter()
                is_answered = _send(connection, request)
                answers.append((time.perf_counter() - start, is_answered))
        return answers

    with ThreadPoolExecutor(CLIENTS) as threads:
        times, answered = zip(
            *(each for own in threads.map(client, range(CLIENTS)) for each in own), strict=True
        )
    return LoadResult(round(len(times) / seconds), quantiles(times, n=20)[-1] * 1000, answered.count(False))


def _send(connection: HTTPConnection, request: Request) -> bool:
    try:
        connection.request(*request, headers={"Content-Type": "application/json"})
        with connection.getresponse() as response:
            return bool(response.read()) and response.status == 200
    except (OSError, HTTPException):
        connection.close()
        return False


@contextmanager
def training(service: Service, corpora: list[Any], seconds: float) -> Iterator[None]:
    """Keep both short slots busy. Each job has its own holdout, so that each counts the corpus again."""
    api = service.http
    specs = ({"corpora": corpora, "holdout": random.uniform(0.02, 0.05)} for _ in range(8 + int(2 * seconds)))
    jobs = [api.json("POST", "/v1/jobs", json=spec) for spec in specs]
    # Once two jobs have ended, both slots have started their processes.
    for job in jobs[:2]:
        api.succeeded(job)
    yield
    if api.json("GET", f"/v1/jobs/{jobs[-1]['id']}")["status"] != "queued":
        raise RuntimeError("The jobs ran out before the clients had finished. Use a larger corpus.")
    for job in reversed(jobs):
        api.post(f"/v1/jobs/{job['id']}/cancel")
    if errors := [job["error"] for job in map(api.finished, jobs) if job["error"]]:
        raise RuntimeError(f"A job failed: {errors[0]}")


def measure_clients(service: Service, corpus: Path, seconds: float) -> Iterator[list[object]]:
    with corpus.open("rb") as file:
        job = service.http.succeeded(
            service.http.json("POST", "/v1/jobs", files={"file": (corpus.name, file)})
        )
    next_request = requests_for(job, [text[:1000] for text in islice(read_texts(corpus), 1000)])
    run_clients(service, next_request, pause=0, seconds=2)
    idle = [run_clients(service, next_request, pause, seconds) for pause in _PAUSES]
    with training(service, job["spec"]["corpora"], seconds):
        busy = [run_clients(service, next_request, pause, seconds) for pause in _PAUSES]
    for pause, before, during in zip(_PAUSES, idle, busy, strict=True):
        percentiles = before.p95_milliseconds, during.p95_milliseconds
        rates, errors = f"{before.per_second}, {during.per_second}", before.errors + during.errors
        yield [f"{pause:g} s", rates, *percentiles, percentiles[1] / percentiles[0], errors]


def measure_jobs(service: Service, corpus: Path) -> list[object]:
    """Submit all jobs at once. Each uploads its own part of the corpus and trains 8,000 entries."""
    lines = [json.dumps({"text": text}) + "\n" for text in read_texts(corpus)]
    parts = ["".join(lines[index::JOBS]).encode() for index in range(JOBS)]
    together = threading.Barrier(JOBS)

    def submit(part: bytes) -> dict[str, Any]:
        together.wait()
        return dict(service.http.submit(part, vocab_size=8000))

    start = time.perf_counter()
    with ThreadPoolExecutor(JOBS) as threads:
        accepted = list(threads.map(submit, parts))
    accepting = time.perf_counter() - start
    jobs = list(map(service.http.finished, accepted))
    endings = ", ".join(
        f"{count} {status}" for status, count in Counter(job["status"] for job in jobs).items()
    )
    reruns = sum(job["attempt"] > 1 for job in jobs)
    return [len(parts[0]) / MEGABYTE, accepting, time.perf_counter() - start, endings, reruns]


def print_load(set_up: str, parts: Collection[str], corpus: Path, seconds: float) -> None:
    with running(set_up) as service:
        if "clients" in parts:
            percentiles = ["95th percentile idle, ms", "Training, ms", "Ratio"]
            rows = [[set_up, *row] for row in measure_clients(service, corpus, seconds)]
            print_table(["Set-up", "Pause", "Requests a second idle, training", *percentiles, "Errors"], rows)
        if "jobs" in parts:
            columns = ["Set-up", "MB a job", "All accepted, s", "All ended, s", "Jobs", "Run twice"]
            print_table(columns, [[set_up, *measure_jobs(service, corpus)]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set-up", choices=SET_UPS)
    parser.add_argument("--only", choices=_PARTS)
    parser.add_argument("--seconds", type=float, default=15, help="of each load")
    arguments = parser.parse_args()
    parts = [arguments.only] if arguments.only else _PARTS
    print(f"On {hardware()}\n")
    for set_up in [arguments.set_up] if arguments.set_up else SET_UPS:
        if "clients" in parts or "jobs" in parts:
            print_load(set_up, parts, arguments.corpus, arguments.seconds)
        if "starvation" in parts:
            print_starvation(set_up, arguments.seconds)
        if "memory" in parts:
            print_api_memory(set_up, arguments.corpus)
    if "memory" in parts:
        print_training_memory()


if __name__ == "__main__":
    main()
