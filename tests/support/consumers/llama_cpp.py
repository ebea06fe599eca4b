"""This module runs the real llama.cpp and its converter, which `.ci/consumers` installs."""

import json
import runpy
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

ENVIRONMENTS = Path(__file__).parents[3] / ".venvs"
PROGRAMS, CONVERTER = ENVIRONMENTS / "llama.cpp/bin", ENVIRONMENTS / "converter"

installed = pytest.mark.skipif(
    not (PROGRAMS.exists() and CONVERTER.exists()), reason="llama.cpp is not installed: run .ci/consumers"
)


@contextmanager
def converter_module():
    """Import the converter here, since a process of its own would spend seconds on importing torch."""
    with patch.object(sys, "path", [str(CONVERTER), str(CONVERTER / "gguf-py"), *sys.path]):
        import conversion

        yield conversion


def convert(folder, *options, pre=None):
    """Return the GGUF file of a model's folder. `pre` names the split pattern, as in the guide."""
    out = folder.with_suffix(".gguf")
    with converter_module() as conversion, pytest.MonkeyPatch.context() as patches:
        patches.setattr(sys, "argv", ["convert", str(folder), "--outfile", str(out), *options])
        if pre:
            patches.setattr(conversion.TextModel, "get_vocab_base_pre", lambda self, tokenizer: pre)
        runpy.run_path(str(CONVERTER / "convert_hf_to_gguf.py"), run_name="__main__")
    return out


def run_program(name, model, *options, text=""):
    command = [PROGRAMS / name, "--model", model, *options]
    finished = subprocess.run(command, input=text.encode(), capture_output=True, timeout=120)
    assert finished.returncode == 0, finished.stderr.decode(errors="replace")[-2000:]
    return finished.stdout


def llama_ids(model, text):
    options = ("--stdin", "--ids", "--no-bos", "--no-escape", "--log-disable")
    return json.loads(run_program("llama-tokenize", model, *options, text=text))
