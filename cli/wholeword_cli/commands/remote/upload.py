"""Define `wholeword upload`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wholeword.reading.options import ReadOptions
from wholeword.spec import Preset
from wholeword_cli.arguments.flags import given_fields, with_flags
from wholeword_cli.arguments.help import PlainCommand
from wholeword_cli.arguments.options import AsJson, Name, Quiet, Url
from wholeword_cli.client import Client
from wholeword_cli.display.progress import progress_display
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.resources import describe
from wholeword_cli.display.terminal import show, show_json, show_stderr
from wholeword_cli.execution.remote import upload_progress
from wholeword_service.schemas import Corpus, Glossary, Tokenizer

app = Typer(
    no_args_is_help=True,
    help="""\b
      notes=$(wholeword upload corpus notes/ --domain medical)
      wholeword train $notes --url http://127.0.0.1:8000 --out my-tokenizer

    Each command prints only the new id on stdout.
    """,
)


@app.command(cls=PlainCommand)
@with_flags(ReadOptions)
def corpus(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Upload these files and folders as one corpus.")
    ],
    name: Name = None,
    domain: Annotated[
        Preset | None,
        Option(metavar="NAME", help="Jobs on this corpus use this --preset unless they name another."),
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """Upload text, and wait until it has been read."""
    with Client(url) as client, progress_display(quiet) as display:
        options = {"name": name, "domain": domain, **given_fields(flags)}
        sent = client.corpora.upload(files, on_upload=upload_progress(display), **options)
        stored = client.corpora.wait(sent.id, on_progress=lambda corpus: display("reading", corpus.progress))
    _show_stored(stored, as_json, quiet)


@app.command(cls=PlainCommand)
def glossary(
    file: Annotated[
        Path, Argument(metavar="FILE", help="The file has one term on each line, or is a table of terms.")
    ],
    name: Name = None,
    term_field: Annotated[str | None, Option(metavar="NAME", help="Read the terms from this column.")] = None,
    encoding: Annotated[
        str | None,
        Option(metavar="NAME", help="Decode the file with this encoding. By default, it is detected."),
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Upload a list of terms."""
    with Client(url) as client:
        stored = client.glossaries.upload(file, name=name, term_field=term_field, encoding=encoding)
    _show_stored(stored, as_json, quiet)


@app.command(cls=PlainCommand)
def tokenizer(
    path: Annotated[Path, Argument(metavar="PATH", help="Give a tokenizer's file or folder.")],
    name: Name = None,
    repository: Annotated[
        str | None,
        Option(metavar="NAME", help="Use it for this Hugging Face name, on a service with no network."),
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """Upload a tokenizer to compare with or extend."""
    with Client(url) as client:
        stored = client.tokenizers.upload(path, name=name, repository=repository)
    _show_stored(stored, as_json, quiet)


def _show_stored(resource: Corpus | Glossary | Tokenizer, as_json: bool, quiet: bool) -> None:
    if not quiet:
        show_stderr(f"Stored {resource.name}: {describe(resource)}.")
    show_warnings(resource.warnings)
    if as_json:
        show_json(resource)
    else:
        show(resource.id)
