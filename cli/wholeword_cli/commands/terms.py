"""Define `wholeword terms`."""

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
from wholeword.staging import write_new_file
from wholeword_cli.arguments.flags import given_fields, with_flags
from wholeword_cli.arguments.options import AsJson, Offline, Quiet, Url
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import sanitize, show_json, show_stderr
from wholeword_cli.execution.local import local_run
from wholeword_cli.ids import collection_of, is_tokenizer_or_comparison


@with_flags(ReadOptions)
def terms(
    sources: Annotated[
        list[str],
        Argument(
            metavar="FILE...|ID",
            help="Give files and folders to mine, or the id of a tokenizer or comparison on a service.",
        ),
    ],
    out: Annotated[
        Path | None,
        Option("-o", "--out", metavar="FILE", help="Write the terms to this new file, and not to stdout."),
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="List only the N costliest terms.")] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="TOKENIZER",
            help=f"With files, rank terms by their cost under this tokenizer. The default is {GPT2}.",
        ),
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

    It prints one term on each line, starting with those that cost the most tokens under the baseline. --json
    adds each term's count and cost.
    """
    options = given_fields(flags)
    if out and as_json:
        raise BadParameter("it prints to stdout, not to --out.", param_hint="--json")
    if out and out.exists():
        raise SpecError(f"{out} exists, and may hold your edits.", "Delete it, or choose another --out.")
    if not any(map(collection_of, sources)):
        mined = _mine(sources, baseline, options, offline, quiet)[:limit]
    elif sources[1:] or baseline or options or not is_tokenizer_or_comparison(sources[0]):
        raise SpecError(
            "The service mines terms when it trains or compares.",
            "Give the id of one tokenizer or comparison, and no option for files.",
        )
    else:
        mined = _fetch(url, sources[0], limit)
    lines = "".join(f"{sanitize(' '.join(term.term.split()))}\n" for term in mined).encode()
    if as_json:
        show_json([term.model_dump(include={"term", "occurrences", "cost"}) for term in mined])
    elif out:
        write_new_file(out, lines)
        show_stderr(
            f"Wrote {len(mined):,} terms to {out}. Edit it, and give it to `wholeword train --terms`."
        )
    else:
        sys.stdout.buffer.write(lines)
        sys.stdout.flush()


def _mine(
    files: list[str], baseline: str | None, options: dict[str, Any], offline: bool, quiet: bool
) -> list[TermRow]:
    with local_run(offline, quiet) as shared:
        tokenizer = baseline or GPT2
        evaluation = wholeword.compare(tokenizer, files, baselines=tokenizer, **shared, **options)
    show_warnings(evaluation.report.warnings)
    languages = {
        each.language: LanguageSize(documents=each.documents, bytes=each.bytes)
        for each in evaluation.report.languages
    }
    if not baseline and (fitting := fill_defaults(Spec(), languages=languages).focus_reference) != GPT2:
        show_warnings([f"{GPT2} splits everyday words that are not English. Try --baseline {fitting}."])
    return evaluation.terms


def _fetch(url: str | None, id: str, limit: int | None) -> list[TermRow]:
    from wholeword_cli.client import Client

    with Client(url) as client:
        collection = client.tokenizers if collection_of(id) == "tokenizers" else client.comparisons
        return list(collection.terms(id, source="mined", limit=limit))
