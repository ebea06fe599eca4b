"""Define `wholeword terms`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from wholeword.corpus.languages import UNKNOWN_LANGUAGE, language_code
from wholeword.errors import SpecError
from wholeword.evaluation.report import TermRow
from wholeword.evaluation.terms.by_language import first_of_each_language
from wholeword.presets import GPT2, XLM_ROBERTA
from wholeword.reading.options import ReadOptions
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
    limit: Annotated[
        int | None,
        Option(
            metavar="N", min=1, help="List only the N costliest terms. Several languages share them equally."
        ),
    ] = None,
    only_language: Annotated[
        str | None, Option(metavar="CODE", help="List only the terms of this language, such as de.")
    ] = None,
    baseline: Annotated[
        str | None,
        Option(
            metavar="TOKENIZER",
            help=f"With files, rank terms by their cost under this tokenizer. The default is {GPT2} "
            f"for English, and otherwise {XLM_ROBERTA}.",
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

    It prints one term on each line, language by language, starting with those that cost the most tokens under
    the baseline. --json adds each term's language, count and cost.
    """
    options = given_fields(flags)
    if out and as_json:
        raise BadParameter("it prints to stdout, not to --out.", param_hint="--json")
    if out and out.exists():
        raise SpecError(f"{out} exists, and may hold your edits.", "Delete it, or choose another --out.")
    if not any(map(collection_of, sources)):
        mined = _mine(sources, baseline, options, offline, quiet)
    elif sources[1:] or baseline or options or not is_tokenizer_or_comparison(sources[0]):
        raise SpecError(
            "The service mines terms when it trains or compares.",
            "Give the id of one tokenizer or comparison, and no option for files.",
        )
    else:
        mined = _fetch(url, sources[0])
    mined = first_of_each_language(_in_language(mined, only_language) if only_language else mined, limit)
    if len({term.language for term in mined}) > 1 and not quiet:
        show_stderr(f"Terms by language: {_count_by_language(mined)}. --only-language lists one of them.")
    lines = "".join(f"{sanitize(' '.join(term.term.split()))}\n" for term in mined).encode()
    if as_json:
        show_json([term.model_dump(include={"term", "language", "occurrences", "cost"}) for term in mined])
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
    from wholeword.mining import mine_files

    with local_run(offline, quiet) as shared:
        mined, warnings = mine_files(files, baseline, **shared, **options)
    show_warnings(warnings)
    return mined


def _in_language(mined: list[TermRow], label: str) -> list[TermRow]:
    code = language_code(label)
    if chosen := [term for term in mined if code and term.language == code]:
        return chosen
    raise SpecError(
        f"No term was mined in {label}.", f"Terms by language: {_count_by_language(mined) or 'none'}."
    )


def _count_by_language(mined: list[TermRow]) -> str:
    counts = Counter(term.language or UNKNOWN_LANGUAGE for term in mined)
    return ", ".join(f"{code} {count:,}" for code, count in counts.items())


def _fetch(url: str | None, id: str) -> list[TermRow]:
    from wholeword_cli.client import Client

    with Client(url) as client:
        collection = client.tokenizers if collection_of(id) == "tokenizers" else client.comparisons
        return list(collection.terms(id, source="mined"))
