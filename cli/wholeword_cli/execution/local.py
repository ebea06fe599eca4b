"""What commands need to run the engine in their own process."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wholeword.errors import SpecError
from wholeword.limits import Limits
from wholeword.output import check_folder
from wholeword_cli.display.progress import showing_progress
from wholeword_cli.ids import kind_of


@contextmanager
def running_here(offline: bool, quiet: bool) -> Iterator[dict[str, Any]]:
    """Gives the arguments that `wholeword.train` and `compare` share."""
    from wholeword_cli.display.compilation import announcing_compilation

    with showing_progress(quiet) as display, nullcontext() if quiet else announcing_compilation():
        yield {"offline": offline, "limits": limits_from_environment(), "progress": display}


def limits_from_environment() -> Limits:
    """The variables that the service reads, and that an error about a limit names."""
    given = {
        name: value for name in Limits.model_fields if (value := os.environ.get(f"WHOLEWORD_{name.upper()}"))
    }
    try:
        return Limits.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        message = f"WHOLEWORD_{str(fault['loc'][0]).upper()} is not valid: {fault['msg']}."
        raise SpecError(message, "Correct it, or unset it.") from None


def refuse_ids(value: Any) -> None:
    """Anywhere among a command's arguments. The engine would only say that no such file exists."""
    if isinstance(value, Mapping | list):
        for each in value.values() if isinstance(value, Mapping) else value:
            refuse_ids(each)
    elif isinstance(value, str) and kind_of(value) and not Path(value).exists():
        raise SpecError(f"{value} is an id on a service.", "Give its address in --url or WHOLEWORD_URL.")


@contextmanager
def output_folder(out: Path, sources: Iterable[str] = ()) -> Iterator[None]:
    """Checked before the work starts, and not left behind empty if that fails."""
    for source in sources:
        if _is_read_with(out.resolve(), Path(source).resolve()):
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


def _is_read_with(out: Path, source: Path) -> bool:
    if not (out.is_relative_to(source) and source.is_dir()):
        return False
    return not any(part.startswith(".") for part in out.relative_to(source).parts)
