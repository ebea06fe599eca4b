"""Define the client, whose `advise`, `train` and `compare` upload files and queue a job in one call."""

from os import PathLike
from typing import Any, Self

from wholeword.corpus.previews import DryRun
from wholeword.errors import SpecError
from wholeword.inputs.memory import Data, InMemory
from wholeword.inputs.paths import path_names
from wholeword.presets import fill_defaults
from wholeword.reading.local import check_options
from wholeword.reading.options import ReadOptions
from wholeword.spec import parse_spec, with_listed_values, with_plain_paths
from wholeword_cli.client.collection import Files, validate_fields
from wholeword_cli.client.connection import Connection
from wholeword_cli.client.corpora import Corpora, Glossaries
from wholeword_cli.client.jobs import AdviceCollection, Comparisons, Jobs
from wholeword_cli.client.multipart import OnUpload, multipart
from wholeword_cli.client.tokenizers import Tokenizers
from wholeword_cli.client.uploads import Uploads
from wholeword_service.schemas import (
    AdviceRequest,
    CheckRequest,
    ComparisonRequest,
    Job,
    TrainingRequest,
    Workspace,
)
from wholeword_service.schemas.corpora import TrainingOptions


class Client:
    """A client talks to one Wholeword service.

    `url` and `api_key` default to WHOLEWORD_URL and WHOLEWORD_API_KEY. After a transient failure, a request
    is sent again for up to `retry_seconds`, and it takes effect only once.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, retry_seconds: float = 60
    ) -> None:
        self._connection = Connection(url, api_key, retry_seconds)
        self.url = self._connection.url
        self.corpora = Corpora(self._connection)
        self.glossaries = Glossaries(self._connection)
        self.jobs = Jobs(self._connection)
        self.tokenizers = Tokenizers(self._connection)
        self.comparisons = Comparisons(self._connection)
        self.advice = AdviceCollection(self._connection)

    def advise(
        self, files: Data, models: Files = (), *, on_upload: OnUpload | None = None, **fields: Any
    ) -> Job:
        """Upload the files or the text that `wholeword.advise` would read, and queue the job.

        You can give the id of a stored resource in place of any path.
        """
        uploads = Uploads(self.corpora, self.glossaries, self.tokenizers, fields, on_upload)
        sources = uploads.memory.corpus(files)
        given = {"corpus": sources[0], "models": path_names(models), **uploads.other_fields}
        request = validate_fields(AdviceRequest, with_plain_paths(given))
        with uploads:
            request = uploads.resolve(request)
            first, *others = uploads.main_corpora(sources, request.get("preset"))
            if others:
                raise SpecError("Advice is given on one corpus.", "Give either files or one corpus's id.")
            job = self.advice.create(**request | {"corpus": first})
        return uploads.with_warnings(job)

    def train(self, files: Data, *, on_upload: OnUpload | None = None, **fields: Any) -> Job:
        """Upload the files or the text that `wholeword.train` would read, and queue the job.

        You can give the id of a stored resource in place of any path.
        """
        uploads = Uploads(self.corpora, self.glossaries, self.tokenizers, fields, on_upload)
        spec = validate_fields(TrainingRequest, with_listed_values(with_plain_paths(uploads.other_fields)))
        # Fields that cannot work together are refused before anything is sent.
        fill_defaults(parse_spec({name: value for name, value in spec.items() if name != "name"}))
        with uploads:
            sources, spec = uploads.memory.corpus(files), uploads.resolve(spec)
            corpora = uploads.main_corpora(sources, spec.get("preset"))
            job = self.jobs.create(**spec | {"corpora": [*corpora, *spec.get("corpora", [])]})
        return uploads.with_warnings(job)

    def compare(
        self,
        tokenizers: Files,
        corpus: Data | None = None,
        terms: Data | None = None,
        *,
        on_upload: OnUpload | None = None,
        **fields: Any,
    ) -> Job:
        """Upload the files or the text that `wholeword.compare` would read, and queue the job.

        You can give the id of a stored resource in place of any path.
        """
        uploads = Uploads(self.corpora, self.glossaries, self.tokenizers, fields, on_upload)
        sources = [] if corpus is None else uploads.memory.corpus(corpus)
        terms = None if terms is None else uploads.memory.terms(terms)
        listed = [tokenizers] if isinstance(tokenizers, str | PathLike) else tokenizers
        given = {"tokenizers": listed, "glossary": terms, **uploads.other_fields}
        request = validate_fields(ComparisonRequest, with_plain_paths(given))
        with uploads:
            request = uploads.resolve(request)
            corpora = uploads.main_corpora(sources)
            if len(corpora) > 1:
                raise SpecError("A comparison has one main corpus.", "Name the others in `evaluate_on`.")
            request["corpus"] = corpora[0] if corpora else None
            job = self.comparisons.create(**request)
        return uploads.with_warnings(job)

    def check(self, tokenizer: str, corpus: Data, *, on_upload: OnUpload | None = None, **fields: Any) -> Job:
        """Upload new text, and queue a check of the tokenizer that has this id.

        `fields` are those of `wholeword.check`, and `name`. The job's comparison has the result as `check`.
        """
        uploads = Uploads(self.corpora, self.glossaries, self.tokenizers, fields, on_upload)
        sources = uploads.memory.corpus(corpus)
        given = {"tokenizer": tokenizer, "corpus": sources[0], **uploads.other_fields}
        request = validate_fields(CheckRequest, given)
        with uploads:
            first, *others = uploads.main_corpora(sources)
            if others:
                raise SpecError("A check has one corpus.", "Give either files or one corpus's id.")
            return self._connection.call(Job, "POST", "/v1/checks", json=request | {"corpus": first})

    def dry_run(
        self, files: Data, *, glossary: Data | None = None, on_upload: OnUpload | None = None, **options: Any
    ) -> DryRun:
        """Send the text and the glossary, and show what the service reads of them. Nothing is stored.

        `options` are `term_field`, `term_encoding` and the fields of `ReadOptions`.
        """
        fields = validate_fields(TrainingOptions, options)
        with InMemory() as memory:
            paths = list(map(memory.locate, memory.corpus(files)))
            terms = [] if glossary is None else [memory.locate(memory.terms(glossary))]
            check_options(paths, {name: fields.get(name) for name in ReadOptions.model_fields})
            check_options(terms, {"term_encoding": fields.get("term_encoding")})
            with multipart(paths, fields, on_upload, terms) as body:
                return self._connection.call(DryRun, "POST", "/v1/dry-runs", body=body)

    def workspace(self) -> Workspace:
        """Return the usage and the limits of the key's workspace."""
        return self._connection.call(Workspace, "GET", "/v1/workspace")

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
