"""Show progress on stderr, as bars on a terminal and as one line for each stage in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from wholeword_cli.display.terminal import sanitize, show_stderr


class Display(Protocol):
    def __call__(self, stage: str, done: float, /) -> None: ...


@contextmanager
def progress_display(quiet: bool) -> Iterator[Display]:
    if quiet:
        yield lambda stage, done: None
    elif sys.stderr.isatty():
        with _bars() as display:
            yield display
    else:
        yield _lines()


def _lines() -> Display:
    announced: set[str] = set()

    def display(stage: str, done: float) -> None:
        if stage not in announced:
            announced.add(stage)
            show_stderr(f"{_title(stage)}...")

    return display


@contextmanager
def _bars() -> Iterator[Display]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    bars = Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=8)
    latest: tuple[str, TaskID] | None = None

    def display(stage: str, done: float) -> None:
        nonlocal latest
        if latest is None or latest[0] != stage:
            if latest:
                bars.update(latest[1], completed=1)
            latest = stage, bars.add_task(sanitize(_title(stage)), total=1)
        # At 1, Rich would stop the clock, although the stage may have more to do.
        bars.update(latest[1], completed=min(done, 0.99))

    with bars:
        yield display
        if latest:
            bars.update(latest[1], completed=1)


def _title(stage: str) -> str:
    return stage[:1].upper() + stage[1:]
