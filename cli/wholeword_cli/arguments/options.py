"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
DataDir = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        envvar="WHOLEWORD_DATA_DIR",
        help="Where the service keeps its data. Default: ~/.local/share/wholeword.",
    ),
]
Quiet = Annotated[bool, Option("-q", "--quiet", help="Show no progress.")]
Offline = Annotated[
    bool,
    Option("--offline", envvar="WHOLEWORD_OFFLINE", help="Download no tokenizer to this machine."),
]
Name = Annotated[str | None, Option("--name", metavar="TEXT", help="What to call it on the service.")]
Wait = Annotated[
    bool,
    Option(" /--no-wait", help="Print the job's id once it is queued, and leave."),
]


def _url(default: str) -> object:
    return Option("--url", metavar="URL", envvar="WHOLEWORD_URL", help=f"The service. Default: {default}.")


Url = Annotated[str | None, _url("http://127.0.0.1:8000")]
OptionalUrl = Annotated[str | None, _url("none; the work is done in this process")]
