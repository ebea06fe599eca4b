"""Define `wholeword adapt`."""

import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import wholeword
from wholeword.adaptation.result import ADAPTATION_PAGE
from wholeword.errors import SpecError
from wholeword.reading.options import ReadOptions
from wholeword.staging import write_new_file
from wholeword_cli.arguments.flags import given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, Quiet
from wholeword_cli.display.adaptation import adaptation_progress, show_adaptation, show_verdict
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import show, show_json
from wholeword_cli.execution.local import limits_from_environment
from wholeword_reports.views.adaptation import with_adapt_flags


def _files(description: str) -> object:
    return Option(metavar="FILE", help=f"{description} Repeat the flag to give several.")


@with_flags(ReadOptions)
def adapt(
    model: Annotated[str, Argument(metavar="MODEL", help="Give a folder or a Hugging Face repository name.")],
    tokenizer: Annotated[
        str, Argument(metavar="TOKENIZER", help="Give the folder that `wholeword train` wrote.")
    ],
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="Write the model to this new folder.")],
    train_on: Annotated[list[Path] | None, _files("Learn the new tokens' rows from this text.")] = None,
    corpus: Annotated[
        list[Path] | None,
        _files("Measure the model on this text. By default, documents are held out from --train-on."),
    ] = None,
    general: Annotated[
        list[Path] | None, _files("Also measure bits per byte on this text, such as general English.")
    ] = None,
    minutes: Annotated[
        float | None,
        Option(metavar="X", help="Fit for at most this long. Loading and measuring come on top."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seed the fit. The default is 0.", show_default=False)] = 0,
    light_training: Annotated[
        bool,
        Option(
            "--light-training",
            help="Also train the network lightly, as phrases and new vocabularies need. It is much slower.",
        ),
    ] = False,
    device: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Run on this device, such as cpu or cuda:1. The default is a GPU, if any."
        ),
    ] = None,
    offline: Annotated[
        bool, Option("--offline", envvar="WHOLEWORD_OFFLINE", help="Do not download the model or tokenizer.")
    ] = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """\b
      wholeword train notes.jsonl --extend distilbert/distilgpt2 --new-tokens 1000 --out extended
      wholeword adapt distilbert/distilgpt2 extended --train-on notes.jsonl --out my-model

    Without --train-on, the model will not understand or write its new tokens. The command needs torch and
    transformers, so install Wholeword with the `adapt` extra.
    """
    # transformers would draw its own progress bars over ours, and into a log too.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        with adaptation_progress(quiet, minutes) as progress:
            adaptation = wholeword.adapt(
                model,
                tokenizer,
                out,
                train_on=train_on or (),
                corpus=corpus or (),
                general=general or (),
                minutes=minutes,
                seed=seed,
                light_training=light_training,
                device=device,
                offline=offline,
                limits=limits_from_environment(),
                progress=progress,
                **given_fields(flags),
            )
    except SpecError as error:
        raise SpecError(with_adapt_flags(error.message), with_adapt_flags(error.fix)) from error
    # This is imported here, so that the help does not load Jinja.
    from wholeword_reports.adaptation_page import render_adaptation

    page = out / ADAPTATION_PAGE
    write_new_file(page, render_adaptation(adaptation, name=out.resolve().name).encode())
    if as_json:
        show_json(adaptation)
    else:
        show_adaptation(adaptation)
    is_unfitted = adaptation.fitting is None and adaptation.rows_initialized > 0
    show_warnings(map(with_adapt_flags, adaptation.warnings + [adaptation.notice] * is_unfitted))
    if not as_json:
        show(f"\nWrote the model and its tokenizer to {out}. The report is {page}.")
        show_verdict(adaptation)
