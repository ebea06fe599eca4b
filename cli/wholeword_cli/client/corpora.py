"""Implement `client.corpora` and `client.glossaries`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from wholeword.errors import ReadError
from wholeword_cli.client.collection import Collection, File, Files, as_paths, validate_fields
from wholeword_cli.client.connection import RemoteError
from wholeword_cli.client.multipart import OnUpload, name_of
from wholeword_cli.client.waiting import wait_until
from wholeword_service.schemas import Corpus, CorpusOptions, Glossary, GlossaryOptions, GlossaryTerm


class Corpora(Collection[Corpus]):
    _name, _model = "corpora", Corpus

    def upload(self, files: Files, *, on_upload: OnUpload | None = None, **options: Any) -> Corpus:
        """Upload files and folders as one corpus. `options` are `name`, `domain` and `ReadOptions` fields."""
        return self._upload(as_paths(files), validate_fields(CorpusOptions, options), on_upload)

    def wait(
        self, id: str, *, timeout: float | None = None, on_progress: Callable[[Corpus], None] | None = None
    ) -> Corpus:
        """Wait until the corpus has been read, and raise `RemoteError` if it cannot be read.

        You can submit a job without waiting for this.
        """
        corpus = wait_until(
            lambda wait: self._connection.call(Corpus, "GET", self._path(id), params={"wait": wait}),
            lambda corpus: corpus.status != "reading",
            timeout,
            on_progress,
        )
        if corpus.error:
            raise RemoteError(corpus.error.message, corpus.error.fix, corpus.error.code)
        return corpus


class Glossaries(Collection[Glossary]):
    _name, _model = "glossaries", Glossary

    def upload(self, file: File, *, on_upload: OnUpload | None = None, **options: Any) -> Glossary:
        """Upload a list of terms. `options` are `name`, `encoding` and `term_field`."""
        if (path := Path(file)).is_dir():
            raise ReadError(f"{name_of(path)} is a folder.", "Give the one file that lists the terms.")
        return self._upload([path], validate_fields(GlossaryOptions, options), on_upload)

    def terms(self, id: str, *, limit: int | None = None) -> Iterator[GlossaryTerm]:
        return self._rows(GlossaryTerm, "GET", self._path(id, "terms"), {}, limit)
