"""The cache of tables and tokenizers stays within its budget, and loads each value once."""

import threading
from concurrent.futures import ThreadPoolExecutor

from wholeword_service.cache import new_cache


def loads_for(names, budget):
    """Return the names that had to be loaded. Each value is its name, and is as large as that is long."""
    cache, loaded = new_cache(budget, len), []
    for name in names:
        assert cache("owner", name, lambda name=name: loaded.append(name) or name) == name
    return loaded


def test_the_least_recently_used_value_is_dropped():
    assert loads_for(["aa", "bb", "aa", "cc", "aa", "bb"], budget=4) == ["aa", "bb", "cc", "bb"]


def test_a_value_above_the_budget_is_kept_alone():
    assert loads_for(["a", "oversized", "oversized", "a"], budget=4) == ["a", "oversized", "a"]


def test_a_slow_load_happens_once_and_blocks_no_cached_value():
    cache, started, released, loads = new_cache(100, len), threading.Event(), threading.Event(), []
    cache("owner", "cached", lambda: "ready")

    def load():
        loads.append("slow")
        started.set()
        released.wait(60)
        return "loaded"

    with ThreadPoolExecutor(8) as pool:
        answers = [pool.submit(cache, "owner", "slow", load) for _ in range(8)]
        started.wait(60)
        assert cache("owner", "cached", load) == "ready" and not any(answer.done() for answer in answers)
        released.set()
    assert ([answer.result() for answer in answers], loads) == (["loaded"] * 8, ["slow"])
