"""Import, list, download and try tokenizers."""

import io
import zipfile
from collections.abc import Mapping, Sequence

from sqlalchemy.orm import Session

from wholeword.formats.encoding import explain, pieces
from wholeword.formats.imports.load import import_tokenizer
from wholeword.inputs.opener import training_digests
from wholeword.operations.operation import short_size
from wholeword.output import MANIFEST_FILE
from wholeword.reading.source import Source
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency, create_once
from wholeword_service.database.rows import Json, TokenizerRow
from wholeword_service.errors import NotFoundError
from wholeword_service.resources.deleting import delete_resource
from wholeword_service.resources.names import unused_name
from wholeword_service.resources.renaming import current_names
from wholeword_service.schemas import (
    Decoded,
    DecodeRequest,
    Deletion,
    Explanation,
    ImportOptions,
    ImportRequest,
    ListQuery,
    Page,
    Tokenizer,
)
from wholeword_service.tokenizers.storing import FILES, StagedTokenizer, open_tokenizer, store_repository

_USUAL_FILE_STEMS = {
    *("tokenizer", "tokenizer_config", "special_tokens_map", "added_tokens", "config", "vocab", "merges"),
    *("spiece", "sentencepiece", "tekken", "upload"),
}


def import_repository(scope: Scope, request: ImportRequest) -> Tokenizer:
    """Import a tokenizer from Hugging Face. Asking again returns the same one, with any new name."""
    stored = store_repository(scope, request.repository, request.name)
    return rename_tokenizer(scope, stored, request.name) if request.name else get_tokenizer(scope, stored)


def import_files(
    scope: Scope, sources: Sequence[Source], options: ImportOptions, idempotency: Idempotency | None = None
) -> Tokenizer:
    name = options.name or options.repository or sources[0].name
    files = {source.name: source.path.read_bytes() for source in sources}
    tokenizer = import_tokenizer(name, files)
    staged = StagedTokenizer.imported(tokenizer)
    # A comparison must recognise the training text of a tokenizer that was trained elsewhere.
    staged.details["corpus_digests"] = training_digests(files.get(MANIFEST_FILE, b""), tokenizer)
    with scope.changing() as session:
        if not (options.name or options.repository):
            name = unused_name(session, scope, _default_name(name, staged.details), TokenizerRow)
        tokenizer_id = create_once(
            session,
            scope,
            idempotency,
            lambda: staged.record(session, scope, name, repository=options.repository),
        )
    return get_tokenizer(scope, tokenizer_id)


def _default_name(file_name: str, details: Json) -> str:
    """Name an upload by its file, or by what it is if every tokenizer has a file of that name."""
    if file_name.partition(".")[0].lower() not in _USUAL_FILE_STEMS:
        return file_name
    return f"imported {details['algorithm']} {short_size(details['vocab_size'])}"


def _describe(session: Session, scope: Scope, rows: Sequence[TokenizerRow]) -> list[Tokenizer]:
    return [
        Tokenizer.model_validate(
            {**vars(row), **names.in_details(), "origin": "trained" if row.job_id else "imported"}
        )
        for row, names in zip(rows, current_names(session, scope, rows), strict=True)
    ]


def get_tokenizer(scope: Scope, tokenizer_id: str) -> Tokenizer:
    with scope.reading() as session:
        return _describe(session, scope, [resources.find(session, scope, TokenizerRow, tokenizer_id)])[0]


def list_tokenizers(scope: Scope, query: ListQuery | None = None) -> Page[Tokenizer]:
    with scope.reading() as session:
        rows, has_more = resources.find_page(session, scope, TokenizerRow, query)
        return Page(data=_describe(session, scope, rows), has_more=has_more)


def rename_tokenizer(scope: Scope, tokenizer_id: str, name: str) -> Tokenizer:
    resources.rename(scope, TokenizerRow, tokenizer_id, name)
    return get_tokenizer(scope, tokenizer_id)


def delete_tokenizer(scope: Scope, tokenizer_id: str) -> Deletion:
    return delete_resource(scope, TokenizerRow, tokenizer_id)


def read_file(scope: Scope, tokenizer_id: str, name: str) -> bytes:
    with scope.reading() as session:
        row = resources.find(session, scope, TokenizerRow, tokenizer_id)
        names = [file["name"] for file in row.details["files"]]
        if name in names:
            return resources.require_artifact(session, row, FILES + name)
    for check in get_tokenizer(scope, tokenizer_id).checks:
        if name in check.files:
            raise NotFoundError(f"{name} is withheld. {check.note}", "Use tokenizer.json.")
    raise NotFoundError("The tokenizer has no such file.", f"It has {', '.join(names)}.")


def read_files(scope: Scope, tokenizer_id: str) -> dict[str, bytes]:
    return {
        it.name: read_file(scope, tokenizer_id, it.name) for it in get_tokenizer(scope, tokenizer_id).files
    }


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Return the files as a zip. Its members carry no date, so its bytes never change."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def decode(scope: Scope, tokenizer_id: str, request: DecodeRequest) -> Decoded:
    """Decode ids. This needs no limit of its own, since the size of a request bounds it."""
    tokenizer = open_tokenizer(scope, tokenizer_id)
    return Decoded(
        text=pieces.decode(tokenizer, request.ids, skip_special_tokens=request.skip_special_tokens)
    )


def explain_word(scope: Scope, tokenizer_id: str, word: str) -> Explanation:
    return explain.explain(open_tokenizer(scope, tokenizer_id), word)
