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
