"""Define `wholeword keys`."""

from typing import Annotated

from typer import Argument, Option, Typer

from wholeword_cli.arguments.help import PlainCommand
from wholeword_cli.arguments.options import AsJson, DataDir
from wholeword_cli.display.terminal import show, show_json, show_stderr, show_table
from wholeword_service.access import keys
from wholeword_service.backend import DEFAULT_WORKSPACE
from wholeword_service.settings import load_settings
from wholeword_service.startup import open_backend

app = Typer(
    no_args_is_help=True,
    help="""\b
      export WHOLEWORD_API_KEY=$(wholeword keys create --name laptop)

    These commands open the database directly, so run them with the service's settings or --data-dir.
    """,
)


@app.command(cls=PlainCommand)
def create(
    name: Annotated[str, Option(metavar="TEXT", help="Say whose key it is, or what it is for.")] = "",
    workspace: Annotated[
        str,
        Option(
            metavar="NAME",
            help="The key sees only this workspace, which is created if it is new. The default is `default`.",
        ),
    ] = DEFAULT_WORKSPACE,
    read_only: Annotated[
        bool, Option("--read-only", help="The key may read and encode, but may not change anything.")
    ] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Create a key and print it, this one time only. Once a key exists, every request needs one."""
    with open_backend(load_settings(data_dir=data_dir)) as backend:
        key = keys.create_key(backend, name, workspace, read_only)
    if as_json:
        return show_json(key)
    show_stderr(
        f"Made {key.id}, {_access(key)}, for the workspace {key.workspace}. It cannot be shown again:"
    )
    return show(key.secret)


@app.command("list", cls=PlainCommand)
def list_keys(
    workspace: Annotated[str | None, Option(metavar="NAME", help="List only this workspace's keys.")] = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """List the keys, without their secrets."""
    with open_backend(load_settings(data_dir=data_dir)) as backend:
        found = keys.list_keys(backend, workspace)
    if as_json:
        show_json(found)
    elif found:
        rows = [[each.id, f"{each.hint}...", each.workspace, _access(each), each.name] for each in found]
        show_table(["Id", "Key", "Workspace", "Access", "Name"], rows)
    else:
        show_stderr("There are no keys. Make one with `wholeword keys create`.")


@app.command(cls=PlainCommand)
def revoke(
    key_id: Annotated[str, Argument(metavar="ID", help="Give the key's id, from `wholeword keys list`.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Revoke a key. The service refuses it from the next request on."""
    with open_backend(load_settings(data_dir=data_dir)) as backend:
        key = keys.revoke_key(backend, key_id)
    if as_json:
        show_json(key)
    else:
        show(f"Revoked {key.id}.")


def _access(key: keys.Key) -> str:
    return "revoked" if key.revoked_at else "read-only" if key.read_only else "read-write"
