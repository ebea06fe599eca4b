"""Upload the files that a request names, and replace their paths with ids."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from wholeword.corpus.glossary import EVERY_FIELD
from wholeword.errors import SpecError, TokenizerError, WholewordError
from wholeword.formats.imports.hub import is_repository_name
from wholeword.inputs.memory import InMemory
from wholeword.inputs.opener import UNUSED_TERM_OPTIONS
from wholeword.operations import tokenizer_fields
from wholeword.reading.options import ReadOptions
from wholeword.spec import NO_REFERENCE
from wholeword_cli.client.collection import validate_fields
from wholeword_cli.client.corpora import Corpora, Glossaries
from wholeword_cli.client.multipart import OnUpload
from wholeword_cli.client.tokenizers import Tokenizers
from wholeword_cli.ids import collection_of
from wholeword_service.schemas import Job


class Uploads:
    """This context manager uploads one request's files, and deletes them again if the request fails."""

    def __init__(
        self,
        corpora: Corpora,
        glossaries: Glossaries,
        tokenizers: Tokenizers,
        fields: Mapping[str, Any],
        on_upload: OnUpload | None,
    ) -> None:
        self._corpora, self._glossaries, self._tokenizers = corpora, glossaries, tokenizers
        self._on_upload = on_upload
        self.memory = InMemory()
        self.other_fields = rest = self.memory.named(fields)
        """These are the fields that do not say how files are read."""
        self._options = validate_fields(
            ReadOptions, {name: rest.pop(name, None) for name in ReadOptions.model_fields}
        )
        self._term_options = {
            "term_field": rest.pop("term_field", None),
            "encoding": rest.pop("term_encoding", None),
        }
        self._warnings: list[str] = []
        self._tokenizer_ids: dict[str, str] = {}
        self._undo: list[tuple[Callable[[str], object], str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
        self.memory.__exit__(kind, error, _)
        # A service that stopped answering may have accepted the job, and it cannot be asked to delete anyway.
        if error is not None and getattr(error, "code", None) != "unreachable":
            with suppress(WholewordError):
                for delete, id in self._undo:
                    delete(id)

    def main_corpora(self, references: list[str], domain: str | None = None) -> list[str]:
        """Upload all the files as one corpus, and return its id followed by the ids that were given."""
        files = [each for each in references if not collection_of(each)]
        if self._options and not files:
            raise SpecError(
                f"`{next(iter(self._options))}` says how to read files, and a stored corpus has been read.",
                "Leave it out, or upload the files again.",
            )
        uploaded = [self._corpus(files, {**self._options, "domain": domain})] if files else []
        return [*uploaded, *filter(collection_of, references)]

    def other_corpus(self, reference: str) -> str:
        """Upload a further corpus. The main corpus's columns, encoding and language do not apply to it."""
        shared = {name: self._options.get(name) for name in ("strict", "detect_languages")}
        return reference if collection_of(reference) else self._corpus([reference], shared)

    def glossary(self, reference: str, **options: Any) -> str:
        if collection_of(reference):
            return reference
        terms = self.memory.locate(reference)
        uploaded = self._glossaries.upload(terms, on_upload=self._on_upload, **options)
        return self._track(self._glossaries.delete, uploaded.id)

    def tokenizer(self, reference: str) -> str:
        if collection_of(reference) or not Path(reference).exists():
            if is_repository_name(reference):
                return reference
            fix = "Give a file, a folder, an id or a repository name."
            raise TokenizerError(f"There is no tokenizer at {reference}.", fix)
        if reference not in self._tokenizer_ids:
            uploaded = self._tokenizers.upload(reference, on_upload=self._on_upload)
            self._tokenizer_ids[reference] = self._track(self._tokenizers.delete, uploaded.id)
        return self._tokenizer_ids[reference]

    def resolve(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Return a spec or another request with an id for every path except the main corpus's."""
        resolvers: dict[str, Callable[[Any], Any]] = {
            "glossary": lambda reference: self.glossary(reference, **self._term_options),
            "exclude": lambda reference: self.glossary(reference, term_field=EVERY_FIELD),
            **dict.fromkeys(("tokenizers", "models", *tokenizer_fields()), self.tokenizer),
            "focus_reference": lambda name: name if name == NO_REFERENCE else self.tokenizer(name),
            **dict.fromkeys(("parallel", "evaluate_on", "general"), self.other_corpus),
            "corpora": lambda corpus: corpus | {"id": self.other_corpus(corpus["id"])},
        }
        glossary = request.get("glossary")
        if any(self._term_options.values()) and (not glossary or collection_of(glossary)):
            self._warnings.append(UNUSED_TERM_OPTIONS)
        resolved = dict(request)
        for field, resolve in resolvers.items():
            if value := request.get(field):
                resolved[field] = list(map(resolve, value)) if isinstance(value, list) else resolve(value)
        return resolved

    def with_warnings(self, job: Job) -> Job:
        """Add the warnings about options that never reached the service."""
        return job.model_copy(update={"warnings": [*job.warnings, *self._warnings]})

    def _corpus(self, files: Iterable[str], options: Mapping[str, Any]) -> str:
        uploaded = self._corpora.upload(
            list(map(self.memory.locate, files)), on_upload=self._on_upload, **options
        )
        return self._track(self._corpora.delete, uploaded.id)

    def _track(self, delete: Callable[[str], object], id: str) -> str:
        """Remember how to delete an upload, and return its id."""
        self._undo.append((delete, id))
        return id
