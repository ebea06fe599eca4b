"""Show an adaptation: its progress with the time left, and then its figures and verdict."""

import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wholeword.adaptation.checks.figures import Checks
from wholeword.adaptation.result import Adaptation
from wholeword_cli.display.progress import Display
from wholeword_cli.display.terminal import show, show_stderr, show_table
from wholeword_reports.views import adaptation as views

SECONDS_BETWEEN_LINES = 30
_SECONDS_BEFORE_ESTIMATE = 5
_TERMS_SHOWN = 5


class Countdown:
    """This estimates a step's time left. Stages with the same name before a colon are one step."""

    def __init__(self, minutes: float | None, clock: Callable[[], float] = time.monotonic) -> None:
        self._minutes, self.clock = minutes, clock
        self.step, self._started = "", clock()

    def time_left(self, stage: str, done: float) -> str:
        if (step := stage.partition(":")[0]) != self.step:
            self.step, self._started = step, self.clock()
        elapsed = self.clock() - self._started
        if elapsed < _SECONDS_BEFORE_ESTIMATE or not 0 < done < 1:
            return ""
        left = elapsed * (1 - done) / done
        if step == "fitting" and self._minutes:
            left = max(0, min(left, self._minutes * 60 - elapsed))
        return f"about {left:.0f} s left" if left < 90 else f"about {left / 60:.0f} min left"


@contextmanager
def adaptation_progress(quiet: bool, minutes: float | None) -> Iterator[Display]:
    if quiet:
        yield lambda stage, done: None
    elif sys.stderr.isatty():
        with _bars(Countdown(minutes)) as display:
            yield display
    else:
        yield progress_lines(Countdown(minutes))


def progress_lines(countdown: Countdown) -> Display:
    """Write a line when a stage begins, and one now and then while it lasts."""
    latest, written = "", 0.0

    def display(stage: str, done: float) -> None:
        nonlocal latest, written
        left = countdown.time_left(stage, done)
        if stage != latest or countdown.clock() - written >= SECONDS_BETWEEN_LINES:
            latest, written = stage, countdown.clock()
            show_stderr(f"{stage.capitalize()}..." + (f" {done:.0%}, {left}" if left else ""))

    return display


@contextmanager
def _bars(countdown: Countdown) -> Iterator[Display]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (
        TextColumn("{task.description}"),
        BarColumn(20),
        TaskProgressColumn(),
        TextColumn("{task.fields[left]}"),
    )
    bars = Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=2)

    def finish() -> None:
        for task in bars.task_ids[-1:]:
            bars.update(task, completed=1, left="")

    def display(stage: str, done: float) -> None:
        step, left = countdown.step, countdown.time_left(stage, done)
        if countdown.step != step:
            finish()
            bars.add_task("", total=1, left="")
        bars.update(bars.task_ids[-1], description=stage.capitalize(), completed=done, left=left)

    with bars:
        yield display
        finish()


def show_adaptation(adaptation: Adaptation) -> None:
    for sentence in views.what_was_done(adaptation):
        _show_wrapped(sentence)
    if adaptation.checks:
        _show_checks(adaptation, adaptation.checks)


def show_verdict(adaptation: Adaptation) -> None:
    verdict = adaptation.verdict
    show()
    _show_wrapped(f"Verdict: {verdict.level}. {verdict.headline}")
    for sentence in verdict.reasons:
        _show_wrapped(sentence, "  - ")
    if verdict.advice:
        show("What to do:")
    for sentence in verdict.advice:
        _show_wrapped(sentence, "  - ")
    _show_wrapped(adaptation.notice)


def _show_checks(adaptation: Adaptation, checks: Checks) -> None:
    for answer in checks.answers:
        show(f"\n{answer.prompt}")
        _show_wrapped(answer.before or "(nothing)", "  Before: ", is_quoted=True)
        _show_wrapped(answer.after or "(nothing)", "  After:  ", is_quoted=True)
    if checks.worst_terms:
        show("\nThe worst terms:")
        header, rows = views.term_table(checks)
        first, *rest = ([f"  {row[0]}", *row[1:]] for row in (header, *rows[:_TERMS_SHOWN]))
        show_table(first, rest, right_aligned=[2])
    show()
    _show_wrapped(views.what_was_measured(checks))
    figures = [[f"  {row.label}", *row[1:]] for row in views.figure_rows(adaptation, checks)]
    show_table(["", "Before", "After", "Change"], figures, right_aligned=[1, 2, 3])


def _show_wrapped(text: str, lead: str = "", *, is_quoted: bool = False) -> None:
    width = min(shutil.get_terminal_size().columns, 100)
    text = text if is_quoted else views.with_adapt_flags(text)
    indent = " " * len(lead)
    show(textwrap.fill(text, width, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False))
