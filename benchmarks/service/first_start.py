"""Time a new installation from `wholeword serve --demo`, which `make run` starts, to the demo's report.

python -m benchmarks.service.first_start
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.measuring import hardware, new_installation, print_table

_DEMO_JOBS = 2


def time_demo(data: Path, environment: dict[str, str]) -> list[float]:
    """Return the seconds until the first page, and until the page of the demo's tokenizer."""
    command = [sys.executable, "-m", "wholeword_cli", "serve", "--demo", "--port", "0", "--data-dir", data]
    started = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, follow_redirects=True) as client:
                client.get("/").raise_for_status()
                first_page = time.perf_counter() - started
                client.get(f"/tokenizers/{_demo_tokenizer(client)}").raise_for_status()
                return [first_page, time.perf_counter() - started]
        finally:
            server.terminate()


def _demo_tokenizer(client: httpx.Client) -> str:
    while True:
        jobs = client.get("/v1/jobs").json()["data"]
        if any(job["status"] == "failed" for job in jobs):
            raise SystemExit("A job of the demo failed.")
        if len(made := [job["tokenizer_id"] for job in jobs if job.get("tokenizer_id")]) == _DEMO_JOBS:
            return made[0]
        time.sleep(0.25)


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        fresh = new_installation(folder) | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": "1"}
        rows = [[name, *time_demo(folder / name, fresh)] for name in ("first start", "with compiled kernels")]
    print(hardware(), end="\n\n")
    print_table(["Seconds", "To the first page", "To the demo's report"], rows)


if __name__ == "__main__":
    main()
