"""The `wholeword` command. Only the subcommand that runs is imported, so `--help` loads nothing heavy."""

import atexit
import gc
import inspect
import os
import sys
from collections.abc import Collection, Sequence
from importlib import import_module
from itertools import pairwise
from typing import Annotated, NamedTuple

import typer

from wholeword.errors import SpecError
from wholeword_cli.arguments.help import PlainCommand
from wholeword_cli.display.errors import reporting_failures


class Command(NamedTuple):
    target: str
    """`module:name` in `commands`: a function, or a Typer app of further commands."""
    summary: str


COMMANDS = {
    "train": Command("train:train", "Train a tokenizer, and report how it cuts your terms."),
    "compare": Command("compare:compare", "Measure tokenizers on a corpus."),
    "terms": Command("terms:terms", "List a corpus's jargon, as a glossary to edit."),
    "adapt": Command("adapt:adapt", "Fit a pretrained model to a new or extended tokenizer."),
    "serve": Command("admin.servers:serve", "Run the API, the dashboard and a worker."),
    "upload": Command("remote.upload:app", "Store a corpus, glossary or tokenizer on a service."),
    "list": Command(
        "remote.resources:list_resources", "List a service's jobs, tokenizers or other resources."
    ),
    "show": Command("remote.resources:show_resource", "Describe one of them."),
    "watch": Command("remote.jobs:watch", "Follow a job until it ends."),
    "cancel": Command("remote.jobs:cancel", "Stop a job."),
    "retry": Command("remote.jobs:retry", "Run a failed or cancelled job again."),
    "download": Command("remote.resources:download", "Write a tokenizer's files and reports to a folder."),
    "delete": Command("remote.resources:delete", "Delete resources from a service."),
    "api": Command("admin.servers:api", "Run the API and the dashboard alone."),
    "worker": Command("admin.servers:worker", "Run a worker alone."),
    "migrate": Command("admin.servers:migrate", "Bring the database up to date."),
    "keys": Command("admin.keys:app", "Create, list and revoke API keys."),
    "backup": Command("admin.backups:backup", "Copy a service's database and storage into a folder."),
    "restore": Command("admin.backups:restore", "Load a backup into a service."),
}

_MAY_BE_EMPTY = ("--url", "--name")
_BRIEF = {"train", "compare", "terms"}
"""Commands whose start and end are a good part of their time."""

_HELP = """Build tokenizers that keep a domain's jargon whole.

\b
  wholeword train notes.jsonl --preset medical --out my-tokenizer
  wholeword compare my-tokenizer openai-community/gpt2 --corpus other.jsonl
  wholeword serve --demo
"""


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wholeword {version('wholeword')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Holds the options that come before a command."""


def _only_listed() -> None:
    """Stands in the list of commands for one that has not been imported."""


def build_app(loaded: Collection[str]) -> typer.Typer:
    app = typer.Typer(
        name="wholeword",
        help=_HELP,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    )
    for name, (target, summary) in COMMANDS.items():
        if name not in loaded:
            app.command(name, help=summary)(_only_listed)
            continue
        module, _, attribute = target.partition(":")
        command = getattr(import_module(f"wholeword_cli.commands.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(
                command, name=name, help=f"{summary}\n\n{inspect.cleandoc(command.info.help or '')}"
            )
        else:
            app.command(name, cls=PlainCommand, help=f"{summary}\n\n{inspect.getdoc(command)}")(command)
    return app


def run(arguments: Sequence[str]) -> None:
    """Always ends in `SystemExit`."""
    with reporting_failures():
        # As a path it would be the working folder, all of which would then be read or uploaded.
        if any(not word and before not in _MAY_BE_EMPTY for before, word in pairwise(arguments)):
            raise SpecError(
                "An argument is empty.", "Check that the shell variable which it came from is set."
            )
        build_app(arguments[:1])(list(arguments), prog_name="wholeword")


def main() -> None:
    if _BRIEF.intersection(sys.argv[1:2]):
        # A fifth of a small run went on searching the imports for garbage, as they load and again at exit.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
        # The engine multiplies no matrices, and OpenBLAS's idle threads spin while NumPy loads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run(sys.argv[1:])
