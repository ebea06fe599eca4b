"""Implement `client.tokenizers`."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from wholeword.errors import TokenizerError
from wholeword.evaluation.report import AuditFlag
from wholeword.formats.imports.load import files_of, name_of
from wholeword.output import ENTRIES_FILE, check_folder, entries_file, write_folder
from wholeword.sharing.auditing import Findings
from wholeword_cli.client.collection import File, MeasuredCollection, validate_fields
from wholeword_cli.client.connection import RemoteError
from wholeword_cli.client.multipart import OnUpload
from wholeword_service.schemas import (
    Artifact,
    AuditPage,
    Decoded,
    Encoded,
    EncodeRequest,
    Entry,
    Explanation,
    ImportOptions,
    Job,
    Lookup,
    Merge,
    Tokenizer,
)


class Tokenizers(MeasuredCollection[Tokenizer]):
    _name, _model = "tokenizers", Tokenizer

    def upload(
        self,
        path: File,
        *,
        name: str | None = None,
        repository: str | None = None,
        on_upload: OnUpload | None = None,
    ) -> Tokenizer:
        """Upload a tokenizer's file or folder.

        With `repository`, a service that has no network uses this tokenizer for that Hugging Face name.
        """
        if not (files := files_of(Path(path))):
            raise TokenizerError(f"{path} holds no tokenizer.", "Give the folder with its tokenizer.json.")
        options = {"name": name or repository or name_of(Path(path)), "repository": repository}
        return self._upload(files, validate_fields(ImportOptions, options), on_upload)

    def fetch(self, repository: str, *, name: str | None = None) -> Tokenizer:
        """Ask the service to import a tokenizer from Hugging Face."""
        request = {"repository": repository, "name": name}
        return self._connection.call(Tokenizer, "POST", self._path(), json=request)

    def file(self, id: str, name: str) -> bytes:
        return self._connection.send("GET", self._path(id, "files", name)).content

    def download(self, id: str, out: File, *, report: bool = True) -> Tokenizer:
        """Verify the tokenizer's files and write them into a folder, with its reports if it was trained."""
        tokenizer = self.get(id)
        check_folder(Path(out))
        files = {artifact.name: self._verified_file(id, artifact) for artifact in tokenizer.files}
        if report and tokenizer.origin == "trained":
            files |= self._report_files(id) | {ENTRIES_FILE: entries_file(self.vocabulary(id))}
        tokenizer.warnings += write_folder(Path(out), files)
        return tokenizer

    def vocabulary(self, id: str, *, limit: int | None = None, **query: Any) -> Iterator[Entry]:
        """Yield the entries. `query` takes the fields of `EntrySearch`, such as `text`, `sort` and `kind`."""
        return self._rows(Entry, "POST", self._path(id, "vocabulary", "search"), query, limit)

    def audit(self, id: str, *, find: str | None = None, flag: AuditFlag | None = None) -> Findings:
        """Return what `wholeword.audit` returns for a folder."""
        path, call = self._path(id, "audit"), self._connection.call
        first = call(AuditPage, "GET", path, params={"limit": 1})
        found = None if find is None else call(Lookup, "POST", f"{path}/find", json={"text": find})
        entries = list(self._rows(Entry, "GET", path, {"flag": flag}, None))
        return Findings(summary=first.summary, audit=first.audit, entries=entries, found=found)

    def exclude(self, id: str, entries: Sequence[int], *, name: str | None = None) -> Job:
        """Start a job that trains the tokenizer again without the entries that have these ids."""
        request = {"entries": [int(each) for each in entries], "name": name}
        return self._connection.call(Job, "POST", self._path(id, "exclude"), json=request)

    def clean_copy(self, id: str) -> dict[str, bytes]:
        """Return, by name, the files that `wholeword.publish` gives."""
        answer = self._connection.send("GET", self._path(id, "download"), params={"clean": True})
        with ZipFile(BytesIO(answer.content)) as archive:
            return {Path(name).name: archive.read(name) for name in archive.namelist()}

    def merges(self, id: str, *, limit: int | None = None, **query: Any) -> Iterator[Merge]:
        """Yield the merges. `query` takes the fields of `MergeSearch`, such as `text`, `sort` and `order`."""
        return self._rows(Merge, "POST", self._path(id, "merges", "search"), query, limit)

    def encode(self, id: str, text: str, **options: Any) -> Encoded:
        """Tokenize a text. `options` are `add_special_tokens`, `sample` and `ids_only`."""
        request = validate_fields(EncodeRequest, {"text": text, **options})
        return self._connection.call(Encoded, "POST", self._path(id, "encode"), json=request)

    def decode(self, id: str, ids: Sequence[int], *, skip_special_tokens: bool = False) -> str:
        request = {"ids": [int(each) for each in ids], "skip_special_tokens": skip_special_tokens}
        return self._connection.call(Decoded, "POST", self._path(id, "decode"), json=request).text

    def explain(self, id: str, word: str) -> Explanation:
        """Return the steps by which one word is tokenized. Give the word with its leading space."""
        return self._connection.call(Explanation, "POST", self._path(id, "explain"), json={"word": word})

    def _verified_file(self, id: str, artifact: Artifact) -> bytes:
        content = self.file(id, artifact.name)
        if Path(artifact.name).name != artifact.name or sha256(content).hexdigest() != artifact.sha256:
            raise RemoteError(
                f"{artifact.name} did not arrive as the service lists it, so nothing was written.",
                "Download it again.",
                "damaged_download",
            )
        return content
