"""`client.tokenizers`."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.formats.imports.load import files_of, name_of
from wholeword.output import check_folder, write_folder
from wholeword_cli.client.collection import File, MeasuredCollection, checked
from wholeword_cli.client.connection import RemoteError
from wholeword_cli.client.multipart import OnUpload
from wholeword_service.schemas import (
    Artifact,
    Decoded,
    Encoded,
    EncodeRequest,
    Entry,
    Explanation,
    ImportOptions,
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
        """From a file or folder. With `repository`, it stands for that name on a service with no network."""
        if not (files := files_of(Path(path))):
            raise TokenizerError(f"{path} holds no tokenizer.", "Give the folder with its tokenizer.json.")
        options = {"name": name or repository or name_of(Path(path)), "repository": repository}
        return self._upload(files, checked(ImportOptions, options), on_upload)

    def fetch(self, repository: str, *, name: str | None = None) -> Tokenizer:
        """Have the service import one from Hugging Face."""
        request = {"repository": repository, "name": name}
        return self._connection.call(Tokenizer, "POST", self._path(), json=request)

    def file(self, id: str, name: str) -> bytes:
        return self._connection.send("GET", self._path(id, "files", name)).content

    def download(self, id: str, out: File, *, report: bool = True) -> Tokenizer:
        """Write its files, checked against their checksums, and a trained one's reports into a folder."""
        tokenizer = self.get(id)
        check_folder(Path(out))
        files = {artifact.name: self._checked_file(id, artifact) for artifact in tokenizer.files}
        if report and tokenizer.origin == "trained":
            files |= self._report_files(id)
        write_folder(Path(out), files)
        return tokenizer

    def vocabulary(self, id: str, *, limit: int | None = None, **query: Any) -> Iterator[Entry]:
        """`query` has the fields of `EntrySearch`: `text`, `sort`, `kind`, `flagged`."""
        return self._rows(Entry, "POST", self._path(id, "vocabulary", "search"), query, limit)

    def merges(self, id: str, *, limit: int | None = None, **query: Any) -> Iterator[Merge]:
        """`query` has the fields of `MergeSearch`: `text`, `sort`, `order`."""
        return self._rows(Merge, "POST", self._path(id, "merges", "search"), query, limit)

    def encode(self, id: str, text: str, **options: Any) -> Encoded:
        """`options` are the other fields of `EncodeRequest`: `add_special_tokens` and `sample`."""
        request = checked(EncodeRequest, {"text": text, **options})
        return self._connection.call(Encoded, "POST", self._path(id, "encode"), json=request)

    def decode(self, id: str, ids: Sequence[int], *, skip_special_tokens: bool = False) -> str:
        request = {"ids": [int(each) for each in ids], "skip_special_tokens": skip_special_tokens}
        return self._connection.call(Decoded, "POST", self._path(id, "decode"), json=request).text

    def explain(self, id: str, word: str) -> Explanation:
        """The steps that cut one word. Give it with its leading space."""
        return self._connection.call(Explanation, "POST", self._path(id, "explain"), json={"word": word})

    def _checked_file(self, id: str, artifact: Artifact) -> bytes:
        content = self.file(id, artifact.name)
        if Path(artifact.name).name != artifact.name or sha256(content).hexdigest() != artifact.sha256:
            raise RemoteError(
                f"{artifact.name} did not arrive as the service lists it, so nothing was written.",
                "Download it again.",
                "damaged_download",
            )
        return content
