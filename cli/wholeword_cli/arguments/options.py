"""Several commands take these options."""

from pathlib import Path
from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
DataDir = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        envvar="WHOLEWORD_DATA_DIR",
        help="The service keeps its data here. The default is ~/.local/share/wholeword.",
    ),
]
DryRun = Annotated[
    bool,
    Option("--dry-run", help="Only show what would be read from each file, with samples."),
]
Quiet = Annotated[bool, Option("-q", "--quiet", help="Do not show progress.")]
Offline = Annotated[
    bool,
    Option("--offline", envvar="WHOLEWORD_OFFLINE", help="Do not download tokenizers to this machine."),
]
Name = Annotated[str | None, Option("--name", metavar="TEXT", help="Give it this name on the service.")]
Wait = Annotated[
    bool,
    Option(" /--no-wait", help="Print the job's id as soon as it is queued, and exit."),
]


def _url(description: str) -> object:
    return Option("--url", metavar="URL", envvar="WHOLEWORD_URL", help=description)


Url = Annotated[str | None, _url("Use the service at this address. The default is http://127.0.0.1:8000.")]
OptionalUrl = Annotated[str | None, _url("Run on the service at this address, and not in this process.")]
