"""Define `wholeword backup` and `restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wholeword.limits import describe_size
from wholeword_cli.arguments.options import AsJson, DataDir
from wholeword_cli.display.terminal import show, show_json
from wholeword_service.admin import backups
from wholeword_service.settings import load_settings


def backup(
    folder: Annotated[Path, Argument(metavar="DIR", help="Write the backup to this new or empty folder.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Run this with the service's settings. The service may keep running.

    The backup holds the text of every corpus, and is not encrypted.
    """
    _show(backups.back_up(load_settings(data_dir=data_dir), folder), f"Wrote {folder}", as_json)


def restore(
    folder: Annotated[
        Path, Argument(metavar="DIR", help="Read this folder, which `wholeword backup` wrote.")
    ],
    check: Annotated[bool, Option("--check", help="Only check that the backup is intact.")] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """The service must be empty. Its database and storage need not be of the same kinds as the original's."""
    if check:
        _show(backups.check_backup(folder), f"{folder} is intact", as_json)
    else:
        _show(backups.restore(load_settings(data_dir=data_dir), folder), f"Restored {folder}", as_json)


def _show(backup: backups.Backup, what_happened: str, as_json: bool) -> None:
    if as_json:
        show_json(backup)
    else:
        counts = ", ".join(f"{kind} {count:,}" for kind, count in backup.resources.items())
        taken = f"{backup.created_at.astimezone():%Y-%m-%d %H:%M:%S}"
        show(f"{what_happened}: {describe_size(backup.bytes)} as of {taken} ({counts}).")
