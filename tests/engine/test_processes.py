"""The child process gives its answers, reports each kind of failure, and gets none of the secrets."""

import os
import sys
from contextlib import closing
from importlib import import_module

import pytest

from wholeword.errors import ReadError
from wholeword.processes import Answer, Child, ChildFailedError, ChildLimits

FUNCTIONS = """
import os, pickle, time
from wholeword.errors import ReadError
from wholeword.processes import Answer

def lines(file, label):
    print("A library may print.", flush=True)
    for number, line in enumerate(file):
        yield Answer([label, number], line)

def environment(file):
    yield Answer(dict(os.environ))

def refuse(file):
    raise ReadError("It is empty.", "Fill it.")

def quote(file):
    raise ValueError("Jane Roe")

def crash(file):
    os.abort()

def sleep(file):
    time.sleep(600)

def spin(file):
    while True:
        pass

def allocate(file):
    yield Answer(data=bytes(1 << 30))

def import_nothing(file):
    import absent_library

class Planted:
    def __init__(self, path):
        self.path = path
    def __reduce__(self):
        return os.mkdir, (self.path,)

def send_pickle(file, path):
    # The answers' pipe is the first descriptor that the child opens.
    os.write(3, pickle.dumps(Planted(path)))
    os._exit(0)
"""


@pytest.fixture
def functions(tmp_path, monkeypatch):
    (tmp_path / "child_functions.py").write_text(FUNCTIONS)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    yield import_module("child_functions")
    del sys.modules["child_functions"]


@pytest.fixture
def child(functions):
    with closing(Child(ChildLimits())) as started:
        yield started


def test_one_child_serves_calls_in_turn(child, functions):
    label = "caf\udce9"
    answers = list(child.call(functions.lines, label, data=[b"\xff\x00", b"", b"a\nb"]))
    assert answers == [Answer([label, 0], b"\xff\x00a\n"), Answer([label, 1], b"b")]
    large = b"x" * (40 << 20)
    assert list(child.call(functions.lines, 1, data=[large])) == [Answer([1, 0], large)]


def test_a_call_that_is_left_unfinished_ends_the_child(child, functions):
    answers = child.call(functions.lines, 1, data=[b"a\nb\n"])
    next(answers)
    answers.close()
    assert not child.is_running


def test_a_child_gets_no_settings_keys_or_tokens(functions, monkeypatch):
    secrets = ("WHOLEWORD_DATABASE_URL", "WHOLEWORD_API_KEY", "HF_TOKEN", "AWS_SECRET_ACCESS_KEY", "ANY_NAME")
    for name in secrets:
        monkeypatch.setenv(name, "confidential")
    with closing(Child(ChildLimits())) as child:
        (answer,) = child.call(functions.environment)
    assert "confidential" not in answer.value.values()
    assert answer.value["PATH"] == os.environ["PATH"]


def test_an_error_for_the_user_keeps_its_class_and_its_fix(child, functions):
    with pytest.raises(ReadError) as raised:
        list(child.call(functions.refuse))
    assert (raised.value.message, raised.value.fix) == ("It is empty.", "Fill it.")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
@pytest.mark.parametrize(
    ("function", "limits", "cause"),
    [
        ("quote", ChildLimits(), "exception"),
        ("crash", ChildLimits(), "crash"),
        ("import_nothing", ChildLimits(), "import"),
        ("sleep", ChildLimits(answer_seconds=1), "time"),
        ("spin", ChildLimits(cpu_seconds=1), "time"),
        ("allocate", ChildLimits(memory_bytes=256 << 20), "memory"),
    ],
)
def test_a_failure_gives_its_cause_and_nothing_else(functions, function, limits, cause):
    with closing(Child(limits)) as child, pytest.raises(ChildFailedError) as raised:
        list(child.call(getattr(functions, function)))
    assert raised.value.cause == str(raised.value) == cause


def test_a_pickle_from_the_child_is_not_loaded(child, functions, tmp_path):
    with pytest.raises(ChildFailedError, match="crash"):
        list(child.call(functions.send_pickle, str(tmp_path / "planted")))
    assert not (tmp_path / "planted").exists()
