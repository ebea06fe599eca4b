"""Define `wholeword serve`, `api`, `worker` and `migrate`. Each imports only the part that it runs."""

import sys
from typing import Annotated

from typer import Option

from wholeword_cli.arguments.options import DataDir
from wholeword_cli.display.terminal import show
from wholeword_service.errors import SetupError, UnavailableError
from wholeword_service.settings import load_settings

Host = Annotated[
    str | None,
    Option(
        "--host",
        metavar="HOST",
        envvar="WHOLEWORD_HOST",
        help="Listen on this address. Any but loopback needs an API key. The default is 127.0.0.1.",
    ),
]
Port = Annotated[
    int | None,
    Option(
        "--port",
        metavar="N",
        envvar="WHOLEWORD_PORT",
        help="Listen on this port, or on any free one if it is 0. The default is 8000.",
    ),
]


def _refuse_windows() -> None:
    if sys.platform == "win32":
        raise SetupError(
            "A worker does not run on Windows.",
            "Start it in WSL or Docker. `wholeword train`, the library and the client need no worker.",
        )


def serve(
    host: Host = None,
    port: Port = None,
    data_dir: DataDir = None,
    demo: Annotated[
        bool, Option("--demo", help="On the first start, train on a small model-written sample.")
    ] = False,
) -> None:
    """\b
      wholeword serve --demo

    It needs no other server. Without WHOLEWORD_DATABASE_URL and WHOLEWORD_BROKER_URL, it uses SQLite in the
    data folder. Ctrl+C stops it, and unfinished jobs run again at the next start.
    """
    _refuse_windows()
    from wholeword_workers import serving

    settings = load_settings(host=host, port=port, data_dir=data_dir)

    def announce(url: str) -> None:
        show(f"Wholeword is running at {url} (Ctrl+C stops it)")
        show(f"API reference: {url}/docs\nData folder:   {settings.data_dir}")

    serving.serve(settings, demo, announce)


def api(host: Host = None, port: Port = None, data_dir: DataDir = None) -> None:
    """Jobs stay queued until a `wholeword worker` with the same settings takes them."""
    from wholeword_service.server import run_api

    run_api(load_settings(host=host, port=port, data_dir=data_dir))


def worker(
    lanes: Annotated[
        list[str] | None,
        Option(
            "--lane",
            metavar="short|long",
            help="Take only this lane's jobs. By default, it takes both lanes'.",
        ),
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Start no worker, and fail unless one on this machine is healthy.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """On SIGTERM, the worker finishes its running jobs first. Ctrl+C returns them to the queue at once."""
    _refuse_windows()
    from wholeword_workers.worker import is_healthy, run_worker

    settings = load_settings(data_dir=data_dir)
    if not check:
        run_worker(settings, list(dict.fromkeys(lanes or ())))
    elif is_healthy(settings):
        show("A worker on this machine is healthy.")
    else:
        raise UnavailableError(
            "No worker on this machine has reached the database lately.",
            "Start one with `wholeword worker`, or read its log.",
        )


def migrate(data_dir: DataDir = None) -> None:
    """On PostgreSQL, run this before you start a new version's `api` and `worker`. It is safe to repeat."""
    from wholeword_service import startup

    show(f"The database is at revision {startup.migrate(load_settings(data_dir=data_dir))}.")
