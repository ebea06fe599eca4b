"""Implement `client.corpora` and `client.glossaries`."""

from collections.abc import Callable, Iterator
from typing import Any

from wholeword.inputs.memory import Data, InMemory
from wholeword.reading.local import check_options, find_glossary
from wholeword_cli.client.collection import Collection, validate_fields
from wholeword_cli.client.connection import RemoteError
from wholeword_cli.client.multipart import OnUpload
from wholeword_cli.client.waiting import wait_until
from wholeword_service.schemas import Corpus, CorpusOptions, Glossary, GlossaryOptions, GlossaryTerm


class Corpora(Collection[Corpus]):
    _name, _model = "corpora", Corpus

    def upload(self, files: Data, *, on_upload: OnUpload | None = None, **options: Any) -> Corpus:
        """Upload files, folders or text in memory as one corpus.

        `options` are `name`, `domain` and the fields of `ReadOptions`.
        """
        fields = validate_fields(CorpusOptions, options)
        with InMemory() as memory:
            paths = list(map(memory.locate, memory.corpus(files)))
            check_options(paths, fields)
            return self._upload(paths, fields, on_upload)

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

    def upload(self, file: Data, *, on_upload: OnUpload | None = None, **options: Any) -> Glossary:
        """Upload a file of terms, or terms in memory. `options` are `name`, `encoding` and `term_field`."""
        fields = validate_fields(GlossaryOptions, options)
        with InMemory() as memory:
            path = memory.locate(memory.terms(file))
            check_options([path], fields)
            find_glossary(path)
            return self._upload([path], fields, on_upload)

    def terms(self, id: str, *, limit: int | None = None) -> Iterator[GlossaryTerm]:
        return self._rows(GlossaryTerm, "GET", self._path(id, "terms"), {}, limit)
