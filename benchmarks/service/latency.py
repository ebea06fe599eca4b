"""Measure how long a user waits for a default job, against Hugging Face's trainer alone on the same text.

    python -m benchmarks.service.latency CORPUS.jsonl.gz [--runs 3]

Each run starts `wholeword serve` on a new data folder, and lets it finish warming up. The first job is timed
from the first byte uploaded to the last byte of the report; the second names the stored corpus.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from tokenizers import ByteLevelBPETokenizer

from benchmarks.measuring import corpus_name, hardware, print_table, timed, write_plain_text


@contextmanager
def warm_service(folder: Path) -> Iterator[httpx.Client]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("WHOLEWORD_")}
    command = [sys.executable, "-m", "wholeword_cli", "serve", "--port", "0", "--data-dir", str(folder)]
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=environment | {"WHOLEWORD_LOG_LEVEL": "info"}, **pipes) as service:
        try:
            url, is_warm = "", False
            for line in service.stdout or ():
                url = line.partition(" url=")[2].strip() or url
                is_warm |= "kernels are ready" in line
                if "could not warm up" in line or (url and is_warm):
                    break
            if not is_warm:
                raise RuntimeError("The service did not warm up.")
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield client
        finally:
            service.terminate()
            service.communicate()


def run_job(client: httpx.Client, **request: Any) -> tuple[float, dict[str, Any]]:
    start = time.perf_counter()
    job = client.post("/v1/jobs", **request).raise_for_status().json()
    while job["finished_at"] is None:
        job = client.get(f"/v1/jobs/{job['id']}", params={"wait": 60}).raise_for_status().json()
    if job["status"] != "succeeded" or not job["spec"]["baselines"]:
        raise RuntimeError(f"This was not the default job: {job['error'] or job['warnings']}")
    client.get(f"/v1/tokenizers/{job['tokenizer_id']}/report").raise_for_status()
    return time.perf_counter() - start, job


def one_run(corpus: Path, plain: Path) -> tuple[float, float, float]:
    with TemporaryDirectory() as folder, warm_service(Path(folder)) as client, corpus.open("rb") as file:
        first, job = run_job(client, files={"file": (corpus.name, file)})
        second, _ = run_job(client, json={"corpora": job["spec"]["corpora"]})
    peer = timed(lambda: ByteLevelBPETokenizer().train(str(plain), 32_000, 0, show_progress=False))
    return peer.seconds, first, second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    rows = []
    for corpus in arguments.corpora:
        with TemporaryDirectory() as folder:
            plain = write_plain_text([corpus], Path(folder, "plain.txt"))
            runs = [one_run(corpus, plain) for _ in range(arguments.runs)]
        peer, first, second = map(median, zip(*runs, strict=True))
        rows.append([corpus_name(corpus), peer, first, first / peer, second, second / peer])
    print(f"Seconds, medians of {arguments.runs}, on {hardware()}\n")
    print_table(["Corpus", "Hugging Face", "First job", "Ratio", "Second job", "Ratio"], rows)


if __name__ == "__main__":
    main()
