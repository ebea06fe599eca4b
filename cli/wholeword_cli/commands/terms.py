"""`wholeword terms`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

import wholeword
from wholeword.corpus.summary import LanguageSize
from wholeword.errors import SpecError
from wholeword.evaluation.report import TermRow
from wholeword.presets import GPT2, fill_defaults
from wholeword.reading.options import ReadOptions
from wholeword.spec import Spec
from wholeword_cli.arguments.flags import given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, Offline, Quiet, Url
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import harmless, show_json, tell
from wholeword_cli.execution.local import running_here
from wholeword_cli.ids import kind_of


@with_flags(ReadOptions)
def terms(
    sources: Annotated[
        list[str],
        Argument(
            metavar="FILE...|ID",
            help="Files and folders to mine here, or the id of a tokenizer or comparison on a service.",
        ),
    ],
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="FILE", help="A new file to write. Default: stdout.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Only the costliest N.")] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="TOKENIZER", help=f"With files, the tokenizer that prices terms. Default: {GPT2}."),
    ] = None,
    url: Url = None,
    offline: Offline = False,
    as_json: AsJson = False,
    quiet: Quiet = False,
    **flags: Any,
) -> None:
    """\b
      wholeword terms notes.jsonl --limit 2000 --out terms.txt
      wholeword train notes.jsonl --terms terms.txt --out my-tokenizer

    A term a line, the costliest under the baseline first. --json adds its count and cost.
    """
    options = given_fields(flags)
    if out and as_json:
        raise BadParameter("it prints to stdout, not to --out.", param_hint="--json")
    if out and out.exists():
        raise SpecError(f"{out} exists, and may hold your edits.", "Delete it, or choose another --out.")
    if not any(map(kind_of, sources)):
        mined = _mine(sources, baseline, options, offline, quiet)[:limit]
    elif sources[1:] or baseline or options or kind_of(sources[0]) not in ("tokenizers", "comparisons"):
        raise SpecError(
            "The service mines terms when it trains or compares.",
            "Give the id of one tokenizer or comparison, and no option for files.",
        )
    else:
        mined = _fetch(url, sources[0], limit)
    lines = "".join(f"{harmless(' '.join(term.term.split()))}\n" for term in mined).encode()
    if as_json:
        show_json([term.model_dump(include={"term", "occurrences", "cost"}) for term in mined])
    elif out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(lines)
        tell(f"Wrote {len(mined):,} terms to {out}. Edit it, and give it to `wholeword train --terms`.")
    else:
        sys.stdout.buffer.write(lines)
        sys.stdout.flush()


def _mine(
    files: list[str], baseline: str | None, options: dict[str, Any], offline: bool, quiet: bool
) -> list[TermRow]:
    with running_here(offline, quiet) as here:
        judge = baseline or GPT2
        evaluation = wholeword.compare(judge, files, baselines=judge, **here, **options)
    show_warnings(evaluation.report.warnings)
    languages = {
        each.language: LanguageSize(documents=each.documents, bytes=each.bytes)
        for each in evaluation.report.languages
    }
    if not baseline and (fitting := fill_defaults(Spec(), languages=languages).focus_reference) != GPT2:
        show_warnings([f"{GPT2} cuts up everyday words that are not English. Try --baseline {fitting}."])
    return evaluation.terms


def _fetch(url: str | None, id: str, limit: int | None) -> list[TermRow]:
    from wholeword_cli.client import Client

    with Client(url) as client:
        collection = client.tokenizers if kind_of(id) == "tokenizers" else client.comparisons
        return list(collection.terms(id, source="mined", limit=limit))
