"""`wholeword backup` and `restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wholeword.limits import describe_size
from wholeword_cli.arguments.options import AsJson, DataDir
from wholeword_cli.display.terminal import show, show_json
from wholeword_service.admin import backups
from wholeword_service.settings import load_settings


def backup(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Run it with the service's settings; the service may keep running. The copy holds the text of every
    corpus, unencrypted.
    """
    _show(backups.back_up(load_settings(data_dir=data_dir), folder), f"Wrote {folder}", as_json)


def restore(
    folder: Annotated[Path, Argument(metavar="DIR", help="What `wholeword backup` wrote.")],
    check: Annotated[bool, Option("--check", help="Only check that the backup is intact.")] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """The service must be empty. Its database and storage may be of other kinds than those backed up."""
    if check:
        _show(backups.check_backup(folder), f"{folder} is intact", as_json)
    else:
        _show(backups.restore(load_settings(data_dir=data_dir), folder), f"Restored {folder}", as_json)


def _show(made: backups.Backup, what_happened: str, as_json: bool) -> None:
    if as_json:
        show_json(made)
    else:
        counts = ", ".join(f"{kind} {count:,}" for kind, count in made.resources.items())
        taken = f"{made.created_at.astimezone():%Y-%m-%d %H:%M:%S}"
        show(f"{what_happened}: {describe_size(made.bytes)} as of {taken} ({counts}).")
