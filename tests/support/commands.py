"""Run the `wholeword` command, in this process or in a new one."""

import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import BytesIO, TextIOWrapper
from typing import NamedTuple
from unittest import mock

from wholeword_cli.main import run

NO_DOWNLOADS = ("--baseline", "none", "--focus-reference", "none")


class Run(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        assert self.status == 0, self.stderr
        return self.stdout

    @property
    def json(self):
        return json.loads(self.output)

    @property
    def error(self):
        """Return the message and its fix, after checking that the failure printed nothing else."""
        assert (self.status, self.stdout) == (1, ""), self.stderr
        assert self.stderr.count("Error: ") == 1
        assert "Traceback" not in self.stderr and "fault of its own" not in self.stderr
        message, fix = self.stderr.partition("Error: ")[2].splitlines()
        return f"{message} {fix}"


def clean_environment(**variables):
    """Return the environment without a developer's `WHOLEWORD_*` variables, which may name a real service."""
    return {
        name: value for name, value in os.environ.items() if not name.startswith("WHOLEWORD_")
    } | variables


def wholeword(*arguments, **variables):
    streams = [TextIOWrapper(BytesIO(), encoding="utf-8", write_through=True) for _ in range(2)]
    with (
        mock.patch.dict(os.environ, clean_environment(**variables), clear=True),
        redirect_stdout(streams[0]),
        redirect_stderr(streams[1]),
    ):
        try:
            run(list(map(str, arguments)))
        except SystemExit as ending:
            return Run(ending.code, *(stream.buffer.getvalue().decode() for stream in streams))
    raise AssertionError("The command returned without an exit status.")


def command_line(*arguments):
    return [sys.executable, "-m", "wholeword_cli", *map(str, arguments)]


def run_process(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **{"env": clean_environment(), **options})
    return Run(done.returncode, done.stdout, done.stderr)
