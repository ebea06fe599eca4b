"""Define the `wholeword` command.

Only the subcommand that runs is imported, so `--help` loads nothing heavy.
"""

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

from wholeword.cores import cap_library_threads
from wholeword.errors import SpecError
from wholeword_cli.arguments.help import PlainCommand
from wholeword_cli.display.errors import report_errors


class Command(NamedTuple):
    target: str
    """This is `module:name` under `commands`. It names a function, or a Typer app of subcommands."""
    summary: str


COMMANDS = {
    "advise": Command("advise:advise", "Say whether a model's tokenizer is worth changing, and how."),
    "train": Command("train:train", "Train a tokenizer, and report how it splits your terms."),
    "compare": Command("compare:compare", "Measure tokenizers on a corpus, or on terms alone."),
    "check": Command("check:check", "Check new text against the figures recorded in training."),
    "terms": Command("terms:terms", "List a corpus's jargon, as a glossary to edit."),
    "adapt": Command("adapt:adapt", "Fit a pretrained model to a new or extended tokenizer."),
    "audit": Command("sharing:audit", "Show what a vocabulary may reveal, or look up a text in it."),
    "publish": Command("sharing:publish", "Make a copy to share, in a folder or on the Hugging Face Hub."),
    "serve": Command("admin.servers:serve", "Run the API, the dashboard and a worker."),
    "upload": Command("remote.upload:app", "Store a corpus, glossary or tokenizer on a service."),
    "list": Command(
        "remote.resources:list_resources", "List a service's jobs, tokenizers or other resources."
    ),
    "show": Command("remote.resources:show_resource", "Describe one resource on a service."),
    "watch": Command("remote.jobs:watch", "Follow a job until it ends."),
    "cancel": Command("remote.jobs:cancel", "Stop a job."),
    "retry": Command("remote.jobs:retry", "Run a failed or cancelled job again."),
    "download": Command("remote.resources:download", "Write a tokenizer's files and reports to a folder."),
    "delete": Command("remote.resources:delete", "Delete resources from a service."),
    "api": Command("admin.servers:api", "Run the API and the dashboard without a worker."),
    "worker": Command("admin.servers:worker", "Run a worker without the API."),
    "migrate": Command("admin.servers:migrate", "Bring the database up to date."),
    "keys": Command("admin.keys:app", "Create, list and revoke API keys."),
    "backup": Command("admin.backups:backup", "Copy a service's database and storage into a folder."),
    "restore": Command("admin.backups:restore", "Load a backup into a service."),
}

_MAY_BE_EMPTY = ("--url", "--name")
_SHORT_LIVED = {"advise", "train", "compare", "check", "terms"}
"""These commands spend much of their time on starting and exiting Python."""

_HELP = """Build tokenizers that keep a domain's jargon whole.

\b
  wholeword advise notes.jsonl --model openai-community/gpt2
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
    """Declare the options that come before a command."""


def _placeholder() -> None:
    """Stand in for a command that has not been imported, so that the help can list it."""


def build_app(loaded: Collection[str]) -> typer.Typer:
    """Build the Typer app, importing only the commands that `loaded` names."""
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
            app.command(name, help=summary)(_placeholder)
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
    """Run the command that `arguments` name. This always raises `SystemExit`."""
    with report_errors():
        # An empty path means the working folder, and all of it would then be read or uploaded.
        if any(not word and before not in _MAY_BE_EMPTY for before, word in pairwise(arguments)):
            raise SpecError(
                "An argument is empty.", "Check that the shell variable which it came from is set."
            )
        cap_library_threads()
        build_app(arguments[:1])(list(arguments), prog_name="wholeword")


def main() -> None:
    if _SHORT_LIVED.intersection(sys.argv[1:2]):
        # The garbage collector scans the imported modules as they load and again at exit, which takes a
        # fifth of a small run.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
        # A thread that returns from a kernel waits this long for its turn. The default is 5 ms.
        sys.setswitchinterval(0.0005)
        # The engine multiplies no matrices, and OpenBLAS's idle threads spin while NumPy loads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run(sys.argv[1:])
