"""These tests cover a step that runs beside the main work."""

from contextlib import closing
from threading import Event

import pytest

from wholeword.native.threads import InBackground


def test_a_background_step_gives_its_result_or_its_error():
    with closing(InBackground(lambda progress: 7)) as step:
        assert step.result(lambda *_: None) == 7
    with closing(InBackground(lambda progress: 1 / 0)) as step, pytest.raises(ZeroDivisionError):
        step.result(lambda *_: None)


def test_cancelling_the_wait_stops_a_background_step():
    stopped = Event()

    def endless(progress):
        try:
            while not stopped.wait(0.01):
                progress("evaluating", 0.5)
        finally:
            stopped.set()

    def cancel(stage, done):
        if (stage, done) == ("evaluating", 0.5):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), closing(InBackground(endless)) as step:
        step.result(cancel)
    assert stopped.is_set()
