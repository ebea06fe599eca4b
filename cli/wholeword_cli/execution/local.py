"""Help a command to run the engine in its own process."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wholeword.errors import SpecError
from wholeword.limits import Limits
from wholeword.output import check_folder
from wholeword_cli.display.progress import progress_display
from wholeword_cli.ids import collection_of


@contextmanager
def local_run(offline: bool, quiet: bool) -> Iterator[dict[str, Any]]:
    """Show progress, and yield the keyword arguments that `wholeword.train` and `compare` share."""
    from wholeword_cli.display.compilation import announce_compilation

    with progress_display(quiet) as display, nullcontext() if quiet else announce_compilation():
        yield {"offline": offline, "limits": limits_from_environment(), "progress": display}


def run_dry(files: Sequence[str | Path], fields: Mapping[str, Any], as_json: bool, quiet: bool) -> None:
    """Show what a command would read. The files are read here even with --url, so nothing is uploaded."""
    from wholeword import dry_run
    from wholeword_cli.display.dry_run import show_dry_run

    named = [*files, *(value for value in fields.values() if isinstance(value, str))]
    if stored := next(
        (each for each in map(str, named) if collection_of(each) in ("corpora", "glossaries")), None
    ):
        raise SpecError(
            f"--dry-run reads files, and {stored} has been read.", f"Run `wholeword show {stored}`."
        )
    with progress_display(quiet) as display:
        found = dry_run(files, limits=limits_from_environment(), progress=display, **fields)
    show_dry_run(found, as_json)


def limits_from_environment() -> Limits:
    """Read the limits from the variables that the service reads and that errors about limits name."""
    given = {
        name: value for name in Limits.model_fields if (value := os.environ.get(f"WHOLEWORD_{name.upper()}"))
    }
    try:
        return Limits.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        message = f"WHOLEWORD_{str(problem['loc'][0]).upper()} is not valid: {problem['msg']}."
        raise SpecError(message, "Correct it, or unset it.") from None


def reject_ids(value: Any) -> None:
    """Raise an error if a service's id is anywhere among a command's arguments.

    The engine would only say that no such file exists.
    """
    if isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            reject_ids(each)
    elif isinstance(value, str) and collection_of(value) and not Path(value).exists():
        raise SpecError(f"{value} is an id on a service.", "Give its address in --url or WHOLEWORD_URL.")


@contextmanager
def output_folder(out: Path, sources: Iterable[str] = ()) -> Iterator[None]:
    """Check the output folder before the work starts, and remove it afterwards if it is new and empty."""
    for source in sources:
        if _is_inside_source(out.resolve(), Path(source).resolve()):
            raise SpecError(
                f"{out} is inside {source}, so the next run would read the output as part of the text.",
                "Choose an --out that is outside it.",
            )
    is_new = not os.path.exists(out)
    check_folder(out)
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                out.rmdir()


def _is_inside_source(out: Path, source: Path) -> bool:
    """Return whether reading `source` would read `out` too. Hidden folders are never read."""
    if not (out.is_relative_to(source) and source.is_dir()):
        return False
    return not any(part.startswith(".") for part in out.relative_to(source).parts)
