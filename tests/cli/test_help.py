"""Test the help, the reference in the docs, and what each command imports."""

import re
import shlex
import sys

import pytest

from support.command_reference import PAGE, commands, fresh_page
from support.commands import NO_DOWNLOADS, run_process, wholeword
from wholeword import ReadOptions, Spec

COMMANDS = dict(commands())


def imported_by(*arguments):
    run = run_process([sys.executable, "-X", "importtime", "-m", "wholeword_cli", *map(str, arguments)])
    assert run.status == 0, run.stderr[-1000:]
    return set(re.findall(r"^import time:.*\| +(\w+)", run.stderr, re.MULTILINE))


def test_the_reference_is_fresh():
    assert PAGE.read_text() == fresh_page(), "Run: python tests/support/command_reference.py"


@pytest.mark.parametrize("path", COMMANDS)
def test_every_option_is_described(path):
    assert wholeword(*path.split()[1:], "--help").output.startswith(f"Usage: {path}")
    assert all(parameter.help for parameter in COMMANDS[path].params)


def test_every_field_is_a_flag_under_its_own_name():
    flags = {
        name for each in COMMANDS["wholeword train"].params for name in [*each.opts, *each.secondary_opts]
    }
    for field in [*Spec.model_fields, *ReadOptions.model_fields]:
        assert flags & {f"--{prefix}{field.replace('_', '-')}" for prefix in ("", "no-")}, field


@pytest.mark.parametrize(
    "page", sorted([PAGE.parents[1] / "README.md", *PAGE.parent.glob("*.md")]), ids=lambda it: it.name
)
def test_commands_in_the_docs_use_flags_that_exist(page):
    blocks = re.findall(r"```(?:sh|bash|console)\n(.*?)```", page.read_text(), re.DOTALL)
    for line in re.findall(
        r"(?:^|\$\(|\$ |bin/)(wholeword [a-z][^\n|;)]*)", "".join(blocks).replace("\\\n", ""), re.M
    ):
        words = shlex.split(line, comments=True)
        command = COMMANDS.get(" ".join(words[:3])) or COMMANDS[" ".join(words[:2])]
        known = {name for each in command.params for name in [*each.opts, *each.secondary_opts]}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= {*known, "--help"}, line


def test_help_imports_nothing_heavy():
    modules = imported_by("--help")
    assert "typer" in modules
    assert not modules & {"numba", "numpy", "fastapi", "pydantic", "rich", "httpx", "tokenizers"}


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", "notes.jsonl", "--vocab-size", 400, *NO_DOWNLOADS),
        ("compare", "general", "--corpus", "other.jsonl"),
    ],
    ids=["train", "compare"],
)
def test_a_local_run_writes_its_reports_without_importing_the_service(workdir, arguments):
    modules = imported_by(*arguments, "--terms", "terms.txt", "--out", "out")
    assert "thrombocytopenia" in (workdir / "out" / "report.html").read_text()
    assert "wholeword_reports" in modules
    assert not modules & {"wholeword_service", "wholeword_workers", "fastapi", "sqlalchemy"}


def test_training_without_a_report_imports_no_template_or_web_library(workdir):
    modules = imported_by(
        "train", "notes.jsonl", "--vocab-size", 400, *NO_DOWNLOADS, "--no-report", "-o", "out"
    )
    assert "tokenizers" in modules
    assert not modules & {"wholeword_service", "fastapi", "sqlalchemy", "httpx", "rich", "jinja2", "pyarrow"}
