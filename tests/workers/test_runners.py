"""The pool keeps runners warm, and starts another only when it must."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.service import Service
from wholeword_workers.runners import RunnerPool


@pytest.fixture
def pool(tmp_path):
    with closing(RunnerPool(Service(tmp_path).settings, stays_warm=False)) as pool:
        yield pool


def borrowed_pid(pool, wait_seconds):
    with pool.borrow(wait_seconds) as runner:
        return runner.pid


def test_a_job_that_may_wait_gets_the_runner_that_is_about_to_be_free(pool):
    with ThreadPoolExecutor(1) as thread:
        with pool.borrow(0) as first:
            second = thread.submit(borrowed_pid, pool, 600)
        assert second.result() == first.pid


def test_a_busy_or_dead_runner_is_not_lent(pool):
    with pool.borrow(0) as first:
        second = borrowed_pid(pool, 0)
        first.kill()
    assert first.pid != second == borrowed_pid(pool, 0)
