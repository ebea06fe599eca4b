"""Define `wholeword list`, `show`, `download` and `delete`. An id's prefix gives the kind of resource."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from wholeword.errors import SpecError
from wholeword_cli.arguments.options import AsJson, Url
from wholeword_cli.client import Client
from wholeword_cli.client.collection import Collection
from wholeword_cli.display.advice import show_advice
from wholeword_cli.display.report import show_warnings
from wholeword_cli.display.resources import Resource, describe, local_time, show_corpus_summary, show_failure
from wholeword_cli.display.result import show_result
from wholeword_cli.display.terminal import show, show_json, show_stderr, show_table
from wholeword_cli.execution.local import output_folder
from wholeword_cli.execution.remote import fetch_result
from wholeword_cli.ids import collection_of, is_tokenizer_or_comparison
from wholeword_service.schemas import Comparison, Corpus, Job, StoredAdvice, Tokenizer
from wholeword_service.schemas.jobs import JobStatus

Kind = Literal["jobs", "tokenizers", "corpora", "glossaries", "comparisons", "advice"]

_TRAIN = "wholeword train FILE --out DIR"
_HOW_TO_CREATE = {
    "jobs": _TRAIN,
    "tokenizers": _TRAIN,
    "corpora": "wholeword upload corpus FILE",
    "glossaries": "wholeword upload glossary FILE",
    "comparisons": "wholeword compare TOKENIZER... --corpus FILE",
    "advice": "wholeword advise FILE",
}


def list_resources(
    kind: Annotated[
        Kind,
        Argument(
            metavar="[KIND]",
            help="Choose jobs (the default), tokenizers, corpora, glossaries, comparisons or advice.",
        ),
    ] = "jobs",
    status: Annotated[
        JobStatus | None, Option(metavar="NAME", help="List only the jobs in this state, such as running.")
    ] = None,
    limit: Annotated[
        int, Option(metavar="N", min=0, help="List at most N, or all if N is 0. The default is 50.")
    ] = 50,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """The newest come first."""
    if status and kind != "jobs":
        raise BadParameter("only jobs have one.", param_hint="--status")
    with Client(url) as client:
        found = list(getattr(client, kind).list(limit=limit + 1 if limit else None, status=status))
    listed: list[Resource] = found[: limit or None]
    if as_json:
        show_json(listed)
    elif listed:
        rows = [[each.id, local_time(each.created_at), describe(each), each.name] for each in listed]
        show_table(["Id", "Created", "State" if kind == "jobs" else "Contents", "Name"], rows)
    elif status:
        show_stderr(f"There are no {status} jobs.")
    else:
        none = "There is no advice" if kind == "advice" else f"There are no {kind}"
        show_stderr(f"{none} yet. Make one with: {_HOW_TO_CREATE[kind]} --url {client.url}")
    if len(found) > len(listed):
        show_stderr("There are more. List them all with --limit 0.")


def show_resource(
    id: Annotated[str, Argument(metavar="ID", help="Give the id of any resource.")],
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """It prints a job's log, what was read from a corpus, or a summary of any other result."""
    with Client(url) as client:
        resource: Resource = _collection(client, id).get(id)
        if as_json:
            return show_json(resource)
        show(f"{resource.name}: {describe(resource)}")
        if isinstance(resource, Tokenizer | Comparison):
            return show_result(fetch_result(client, id, None), as_json=False)
        if isinstance(resource, StoredAdvice):
            return show_advice(resource, False, client.url)
        if isinstance(resource, Job):
            for event in client.jobs.events(id):
                show(f"  {local_time(event.created_at)}  {event.message}")
            if resource.result_id:
                show(f"It made {resource.result_id}.")
    if isinstance(resource, Corpus):
        show_corpus_summary(resource)
    if isinstance(resource, Corpus | Job):
        show_failure(resource.error)
    return show_warnings(resource.warnings)


def download(
    id: Annotated[
        str,
        Argument(metavar="ID", help="Give the id of a tokenizer, a comparison, or the job that made one."),
    ],
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="Write the files to this folder.")],
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Each of a tokenizer's files is verified against its checksum before any is written."""
    with Client(url) as client, output_folder(out):
        if collection_of(id) == "jobs":
            id = _result_id(client.jobs.get(id))
        if not is_tokenizer_or_comparison(id):
            raise SpecError(
                f"{id} is not the id of a tokenizer, comparison or job.", "See `wholeword list tokenizers`."
            )
        result = fetch_result(client, id, out)
    show_result(result, as_json, with_summary=False)


def delete(
    ids: Annotated[list[str], Argument(metavar="ID...", help="Give the ids of resources of any kind.")],
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """This cannot be undone. The command lists the resources that were made from each one and that remain."""
    with Client(url) as client:
        _require_all(client, ids)
        deletions = []
        for id in dict.fromkeys(ids):
            deletions.append(deletion := _collection(client, id).delete(id))
            if not as_json:
                show(f"Deleted {id}. {deletion.note}")
                for job in deletion.cancelled_jobs:
                    show(f"  Cancelled: {job}")
                for kept in deletion.remaining:
                    show(f"  Remains: {kept.id}  {kept.name}")
    if as_json:
        show_json(deletions)


def _require_all(client: Client, ids: Sequence[str]) -> None:
    """Check that every id exists, so that a mistyped one stops the command before it deletes anything."""
    for id in ids:
        _collection(client, id).get(id)


def _result_id(job: Job) -> str:
    if job.result_id and is_tokenizer_or_comparison(job.result_id):
        return job.result_id
    fix = (
        f"See `wholeword show {job.id}`."
        if job.is_finished
        else f"Wait with `wholeword watch {job.id} --out DIR`."
    )
    reason = "its result has no files" if job.status == "succeeded" else f"its status is {job.status}"
    raise SpecError(f"The job has nothing to download: {reason}.", fix)


def _collection(client: Client, id: str) -> Collection[Any]:
    if (kind := collection_of(id)) is None:
        raise SpecError(f"{id} is not an id.", "`wholeword list` gives them.")
    collection: Collection[Any] = getattr(client, kind)
    return collection
