"""Time the term grid in Chromium, from the action to the new rows on the page.

    python -m benchmarks.service.term_grid CORPUS FIRST_TOKENIZER SECOND_TOKENIZER --url http://127.0.0.1:8000

The glossary is the corpus's commonest words and pairs of words. What is uploaded is deleted afterwards.
"""

import argparse
import re
import shutil
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import httpx
from playwright.sync_api import Page, sync_playwright

from benchmarks.measuring import hardware, print_table, read_texts

RUNS = 5


def glossary_from(corpus: Path, size: int) -> bytes:
    counts: Counter[str] = Counter()
    for text in read_texts(corpus):
        words = re.findall(r"[^\W\d_]{4,}", text.lower())
        counts.update([*words, *map(" ".join, pairwise(words))])
    return "\n".join(term for term, _ in counts.most_common(size)).encode()


@contextmanager
def comparison(url: str, corpus: Path, tokenizers: list[str], terms: int) -> Iterator[str]:
    with httpx.Client(base_url=f"{url}/v1", timeout=600) as api, ExitStack() as cleanup:

        def create(collection: str, **request: Any) -> str:
            made: str = api.post(collection, **request).raise_for_status().json()["id"]
            cleanup.callback(api.delete, f"{'jobs' if collection == 'comparisons' else collection}/{made}")
            return made

        request = {
            "tokenizers": tokenizers,
            "corpus": create("corpora", files={"file": (corpus.name, corpus.read_bytes())}),
            "glossary": create("glossaries", files={"file": ("terms.txt", glossary_from(corpus, terms))}),
        }
        job_url = f"jobs/{create('comparisons', json=request)}?wait=60"
        while not (job := api.get(job_url).json())["finished_at"]:
            pass
        if job["error"]:
            raise SystemExit(job["error"]["message"])
        cleanup.callback(api.delete, f"comparisons/{job['comparison_id']}")
        yield f"{url}/comparisons/{job['comparison_id']}/terms"


def milliseconds(page: Page, action: Callable[[], object]) -> float:
    page.evaluate("window.before = document.querySelector('#rows > *')")
    started = time.perf_counter()
    action()
    page.wait_for_function("() => document.querySelector('#rows > *') !== window.before")
    return (time.perf_counter() - started) * 1000


def measure(page: Page, url: str) -> list[tuple[str, float]]:
    first = milliseconds(page, lambda: page.goto(url))
    print(page.locator(".pager > span").inner_text())
    actions: dict[str, Callable[[int], object]] = {
        "Open the page again": lambda run: page.goto(url),
        "Next page": lambda run: page.locator("#page-next").dispatch_event("click"),
        "Sort": lambda run: page.locator("[name=sort]").select_option(index=run + 1),
        "Filter": lambda run: page.locator("[name=change]").nth((run + 1) % 2).dispatch_event("click"),
        "Search": lambda run: page.locator("[data-search]").fill("aeiou"[run] + "n"),
    }
    medians = [
        (name, statistics.median(milliseconds(page, partial(action, run)) for run in range(RUNS)))
        for name, action in actions.items()
    ]
    return [("Open the page, the first time", first), *medians]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("tokenizers", nargs="+", help="ids or Hugging Face names")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--terms", type=int, default=100_000)
    arguments = parser.parse_args()
    with (
        comparison(arguments.url, arguments.corpus, arguments.tokenizers, arguments.terms) as url,
        sync_playwright() as driver,
    ):
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        print_table(["Action", "Milliseconds"], [(name, round(took)) for name, took in measure(page, url)])
    print(hardware())


if __name__ == "__main__":
    main()
