"""Runs the code blocks of the manual as a reader would, in the current folder."""

import os
import re
import sys
from pathlib import Path

from support.commands import clean_environment, run_process

DOCS = Path(__file__).parents[2] / "docs"


def code_blocks(page, language):
    text = (DOCS / page).read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def shell_environment(**variables):
    """Return an environment in which `python` and `wholeword` are those under test."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return clean_environment(PATH=path, **variables)


def run_shell(*blocks):
    """Run the blocks in one shell, require every command to succeed, and return what they print."""
    return run_process(["sh", "-euc", "".join(blocks)], env=shell_environment()).output


def copy_sample():
    """Take the step with which every guide starts."""
    run_shell(code_blocks("guides/first-tokenizer.md", "sh")[0])
