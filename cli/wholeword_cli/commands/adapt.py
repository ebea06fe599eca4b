"""Define `wholeword adapt`."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wholeword.adaptation.adapt import Adaptation, adapt_model
from wholeword.api import open_tokenizer
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions, parse_read_options
from wholeword_cli.arguments.flags import given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, Quiet
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import show, show_json
from wholeword_cli.execution.local import limits_from_environment


@with_flags(ReadOptions)
def adapt(
    model: Annotated[str, Argument(metavar="MODEL", help="Give a folder or a Hugging Face repository name.")],
    tokenizer: Annotated[
        str, Argument(metavar="TOKENIZER", help="Give the folder that `wholeword train` wrote.")
    ],
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="Write the model to this new folder.")],
    corpus: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Measure a causal model on this text, before and after."),
    ] = None,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """\b
      wholeword train notes.jsonl --extend distilbert/distilgpt2 --out extended
      wholeword adapt distilbert/distilgpt2 extended --corpus other.jsonl --out my-model

    A new token's embedding starts as the mean of the embeddings of its old pieces. The command needs torch
    and transformers, so install Wholeword with the `adapt` extra.
    """
    options = parse_read_options({"detect_languages": False} | given_fields(flags))
    if quiet or not sys.stderr.isatty():
        # The progress bars here come from transformers, which would draw them into a log too.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    loaded = open_tokenizer(tokenizer)
    with open_corpus(corpus, options, limits_from_environment()) if corpus else nullcontext() as text:
        documents = (document.text for shard in (text.shards() if text else ()) for document in shard)
        adaptation = adapt_model(model, loaded, out, texts=documents)
    if as_json:
        show_json(adaptation)
    else:
        _describe(adaptation, out)
    show_warnings([*(text.summary.warnings if text else ()), *adaptation.warnings])


def _describe(adaptation: Adaptation, out: Path) -> None:
    ids = (
        "Every old id keeps its row." if adaptation.extends else "The vocabulary is new, so ids have changed."
    )
    show(f"The embedding table went from {adaptation.rows_before:,} to {adaptation.rows_after:,} rows. {ids}")
    show(f"{adaptation.rows_initialized:,} rows start as the mean of their old pieces.")
    before, after = adaptation.bits_per_byte_before, adaptation.bits_per_byte_after
    if before is not None and after is not None:
        measured = f"{adaptation.measured_bytes:,} bytes"
        show(f"Bits per byte on {measured} (lower is better): {before:.3f} before, {after:.3f} after.")
    show(f"{adaptation.notice}\nWrote the model and its tokenizer to {out}.")
