"""Define `wholeword audit` and `wholeword publish`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, cast, get_args

from typer import Argument, BadParameter, Option, confirm

import wholeword
from wholeword.errors import SpecError
from wholeword.evaluation.report import AuditFlag
from wholeword.sharing.auditing import Findings
from wholeword.sharing.publishing import Destination, Publication
from wholeword_cli.arguments.options import AsJson, Offline, Url
from wholeword_cli.display.audit import show_findings, show_paragraph
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.terminal import show, show_json, show_stderr
from wholeword_cli.ids import collection_of

_FLAGS = ", ".join(get_args(AuditFlag))

Tokenizer = Annotated[
    str,
    Argument(
        metavar="TOKENIZER", help="Give the folder that training wrote, or a tokenizer's id on a service."
    ),
]


def audit(
    tokenizer: Tokenizer,
    find: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help="Show what the vocabulary holds of this text. Give - to read it from stdin, which keeps it "
            "out of the shell's history.",
        ),
    ] = None,
    flag: Annotated[
        str | None, Option(metavar="NAME", help=f"List only entries with this flag. Choose from {_FLAGS}.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(
            metavar="N", min=0, help="List N entries, or all with 0. The default is 30, and all for --json."
        ),
    ] = None,
    url: Url = None,
    offline: Offline = False,
    as_json: AsJson = False,
) -> None:
    """\b
      wholeword audit my-tokenizer --flag person
      wholeword audit my-tokenizer --find "Maria Okafor"

    It lists the flagged entries, with the highest risk first. To remove some, write them to a file, one on
    each line, and train again with --exclude. The audit is neither legal de-identification nor a guarantee.
    """
    if flag not in (None, *get_args(AuditFlag)):
        raise BadParameter(f"choose from {_FLAGS}.", param_hint="--flag")
    if find is not None and (flag or limit is not None):
        raise BadParameter("it shows every piece, so it takes no --flag or --limit.", param_hint="--find")
    text, chosen = sys.stdin.read() if find == "-" else find, cast(AuditFlag | None, flag)
    if _is_on_service(tokenizer):
        findings = _fetch_findings(url, tokenizer, text, chosen)
    else:
        findings = wholeword.audit(tokenizer, find=text, flag=chosen, offline=offline)
    if not as_json:
        show_findings(findings, 30 if limit is None else limit)
    elif findings.found:
        show_json({"summary": findings.summary, **dict(findings.found)})
    else:
        show_json(dict(findings) | {"entries": findings.entries[: limit or None]})


def _is_on_service(tokenizer: str) -> bool:
    collection = None if Path(tokenizer).exists() else collection_of(tokenizer)
    if collection not in (None, "tokenizers"):
        raise SpecError(f"{tokenizer} is not a tokenizer's id.", "See `wholeword list tokenizers`.")
    return collection is not None


def _fetch_findings(url: str | None, id: str, find: str | None, flag: AuditFlag | None) -> Findings:
    from wholeword_cli.client import Client

    with Client(url) as client:
        return client.tokenizers.audit(id, find=find, flag=flag)


def publish(
    tokenizer: Tokenizer,
    out: Annotated[
        Path | None, Option("-o", "--out", metavar="DIR", help="Write the copy to this new or empty folder.")
    ] = None,
    repo: Annotated[
        str | None,
        Option(metavar="NAME", help="Push the copy to this Hugging Face repository, with your own login."),
    ] = None,
    public: Annotated[
        bool, Option("--public", help="Make a new repository public, or allow one that is public already.")
    ] = False,
    yes: Annotated[
        bool, Option("-y", "--yes", help="Push without asking, whatever the audit found.")
    ] = False,
    url: Url = None,
    offline: Offline = False,
    as_json: AsJson = False,
) -> None:
    """\b
      wholeword publish my-tokenizer --out to-share
      wholeword publish my-tokenizer --repo my-team/clinical-tokenizer

    The copy has the tokenizer, its card and a report of figures, with no term, sample or file name. The
    entries are still pieces of your text, so --repo asks first if the audit has findings.
    """
    consent = yes or (lambda summary: _ask(summary, repo, public))
    publication: Publication
    if _is_on_service(tokenizer):
        from wholeword_cli.client import Client

        destination = Destination(out, repo, public, offline)
        with Client(url) as client:
            files, audited = client.tokenizers.clean_copy(tokenizer), client.tokenizers.audit(tokenizer)
        publication = destination.send(files, audited.audit, consent)
    else:
        publication = wholeword.publish(
            tokenizer, out, repo=repo, public=public, yes=consent, offline=offline
        )
    if as_json:
        show_json(asdict(publication))
    else:
        show(f"{'Wrote' if out else 'Pushed'} {len(publication.files)} files to {publication.location}.")
        show_paragraph(f"The entries are still pieces of your text. {publication.summary}")
    show_warnings(publication.warnings)


def _ask(summary: str, repo: str | None, public: bool) -> bool:
    """Ask on the terminal. A script has nobody to ask, so it must give --yes."""
    if not sys.stdin.isatty():
        return False
    show_stderr(f"{summary}\n`wholeword audit` lists the entries.")
    return confirm(f"Push to {repo}, {'where anyone can read it' if public else 'as private'}?", err=True)
