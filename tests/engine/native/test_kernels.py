"""Kernels compile once. Each run here is a new process, since that is where the cache matters."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

import wholeword
from wholeword import sample, warming
from wholeword.processes import Answer, Child, ChildLimits
from wholeword.training.merges.loop import run_merges

PART = """
from wholeword.native.kernels import step
FACTOR = {factor}
@step
def scaled(number: int) -> int:
    return number * FACTOR
"""
PROGRAM = """
from pathlib import Path
from part import scaled
from wholeword.native import kernel_cache
from wholeword.native.kernels import kernel
folders = kernel_cache.cache_folders()
kernel_cache.cache_folders = lambda: [folders[0], Path("in the package"), folders[-1]]
@kernel
def answer(number: int) -> int:
    return scaled(number) + 1
print(answer(7), "loaded" if answer.stats.cache_hits else "compiled")
"""
AFTER_WARMING = """
import importlib, pkgutil, wholeword
from wholeword import sample
from wholeword.native.kernel_cache import KernelCache

wholeword.warm_up()
names = [it.name for it in pkgutil.walk_packages(wholeword.__path__, "wholeword.") if "adapt" not in it.name]
values = [value for name in names for value in vars(importlib.import_module(name)).values()]
kernels = {value for value in values if isinstance(getattr(value, "_cache", None), KernelCache)}
warmed = {kernel: len(kernel.signatures) for kernel in kernels}
for algorithm in ("bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram"):
    fields = {"vocab_size": 700, "baselines": [], "focus_reference": "none", "glossary": sample.TERMS}
    wholeword.train(sample.CORPUS, algorithm=algorithm, offline=True, **fields)
print(len(kernels) > 10, [it.__name__ for it in kernels if not 0 < warmed[it] == len(it.signatures)])
"""


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *arguments], stdout=subprocess.PIPE, text=True, check=True, **options
    )


@pytest.fixture
def run(tmp_path):
    def run_program(factor=6):
        (tmp_path / "part.py").write_text(PART.format(factor=factor))
        (tmp_path / "program.py").write_text(PROGRAM)
        folders = {"NUMBA_CACHE_DIR": str(tmp_path / "chosen"), "XDG_CACHE_HOME": str(tmp_path / "home")}
        return python("-B", "program.py", cwd=tmp_path, env=os.environ | folders).stdout.strip()

    return run_program


def test_a_kernel_is_kept_until_anything_that_it_uses_changes_or_its_file_is_damaged(run, tmp_path):
    assert [run(), run()] == ["43 compiled", "43 loaded"]
    (stored,) = (tmp_path / "chosen").iterdir()
    assert run(factor=2) == "15 compiled"
    stored.write_bytes(stored.read_bytes()[:-100])
    assert run() == "43 compiled"


def test_folders_that_cannot_be_written_to_are_passed_over(run, tmp_path):
    """A file stands in each folder's way, since permissions do not stop root."""
    for folder in ("chosen", "in the package", "home"):
        (tmp_path / folder).touch()
    assert run() == "43 compiled"
    (tmp_path / "home").unlink()
    assert run() == "43 compiled"

    # As in an image: the kernel lies in the package, and loading it writes nothing.
    (tmp_path / "in the package").unlink()
    (tmp_path / "home/wholeword/kernels").rename(tmp_path / "in the package")
    changed = (tmp_path / "in the package").stat().st_mtime_ns
    assert run() == "43 loaded"
    assert (tmp_path / "in the package").stat().st_mtime_ns == changed


def test_nothing_is_left_to_compile_after_warming_up():
    assert python("-c", AFTER_WARMING).stdout.strip() == "True []"


def test_the_second_compiler_makes_the_merge_kernel_that_training_uses():
    with closing(Child(ChildLimits())) as child:
        assert list(child.call(warming._compile_training)) == [Answer()]
    list(warming._compile_training(None))
    wholeword.train(sample.CORPUS, vocab_size=300, focus=0, report=False)
    assert len(run_merges.signatures) == 1
