"""`wholeword keys`."""

from typing import Annotated

from typer import Argument, Option, Typer

from wholeword_cli.arguments.help import PlainCommand
from wholeword_cli.arguments.options import AsJson, DataDir
from wholeword_cli.display.terminal import show, show_json, show_table, tell
from wholeword_service.access import keys
from wholeword_service.backend import DEFAULT_WORKSPACE
from wholeword_service.settings import load_settings
from wholeword_service.startup import open_backend

app = Typer(
    no_args_is_help=True,
    help="""\b
      export WHOLEWORD_API_KEY=$(wholeword keys create --name laptop)

    These open the database, not the API: run them with the service's settings or --data-dir.
    """,
)


@app.command(cls=PlainCommand)
def create(
    name: Annotated[str, Option(metavar="TEXT", help="Whose it is, or what it is for.")] = "",
    workspace: Annotated[
        str, Option(metavar="NAME", help="The key sees only this workspace, made if new. Default: default.")
    ] = DEFAULT_WORKSPACE,
    read_only: Annotated[bool, Option("--read-only", help="It may read and encode, but not change.")] = False,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Print a new key, this once. From the first key on, every request needs one."""
    with open_backend(load_settings(data_dir=data_dir)) as backend:
        key = keys.create_key(backend, name, workspace, read_only)
    if as_json:
        return show_json(key)
    tell(f"Made {key.id}, {_access(key)}, for the workspace {key.workspace}. It cannot be shown again:")
    return show(key.secret)


@app.command("list", cls=PlainCommand)
def list_keys(
    workspace: Annotated[str | None, Option(metavar="NAME", help="Only this workspace's.")] = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """List keys, without their secrets."""
    with open_backend(load_settings(data_dir=data_dir)) as backend:
        found = keys.list_keys(backend, workspace)
    if as_json:
        show_json(found)
    elif found:
        rows = [[it.id, f"{it.hint}...", it.workspace, _access(it), it.name] for it in found]
        show_table(["Id", "Key", "Workspace", "Access", "Name"], rows)
    else:
        tell("There are no keys. Make one with `wholeword keys create`.")


@app.command(cls=PlainCommand)
def revoke(
    key_id: Annotated[str, Argument(metavar="ID", help="As `wholeword keys list` gives it.")],
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Refuse a key from the next request on."""
    with open_backend(load_settings(data_dir=data_dir)) as backend:
        key = keys.revoke_key(backend, key_id)
    if as_json:
        show_json(key)
    else:
        show(f"Revoked {key.id}.")


def _access(key: keys.Key) -> str:
    return "revoked" if key.revoked_at else "read-only" if key.read_only else "read-write"
