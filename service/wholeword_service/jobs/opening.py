"""Open the corpora, glossaries and tokenizers that a job names, from the database and the storage."""

from typing import cast

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.shards import Shard
from wholeword.corpus.summary import CorpusSummary
from wholeword.evaluation.report import Report
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Opener
from wholeword.spec import Preset
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import CorpusRow, Json, TokenizerRow
from wholeword_service.glossaries.queries import open_glossary
from wholeword_service.tables.queries import learned_merges
from wholeword_service.tokenizers.storing import open_tokenizer, store_repository


class WorkspaceOpener(Opener):
    """This opener remembers the id behind each thing that it opens, since the engine knows nothing of ids."""

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self._scope = scope
        self._corpora: dict[str, Corpus] = {}
        self._tokenizers: dict[str, LoadedTokenizer] = {}
        self._tokenizer_ids: dict[str, str] = {}
        """This maps a name in the spec, which may be a repository's, to the id of the stored tokenizer."""

    def load_corpus(self, name: str, is_main: bool) -> Corpus:
        if name not in self._corpora:
            with self._scope.reading() as session:
                row = resources.find(session, self._scope, CorpusRow, name)
            storage, prefix = self._scope.backend.storage, row.shard_prefix
            self._corpora[name] = Corpus(
                row.name,
                CorpusSummary.model_validate(row.summary),
                lambda index: Shard.from_bytes(storage.get(f"{prefix}/{index}")),
                cast(Preset | None, row.domain),
            )
        return self._corpora[name]

    def load_glossary(self, name: str) -> Glossary:
        return open_glossary(self._scope, name)

    def load_tokenizer(self, name: str) -> LoadedTokenizer:
        is_id = name.startswith(f"{TokenizerRow.prefix}_")
        self._tokenizer_ids[name] = tokenizer_id = name if is_id else store_repository(self._scope, name)
        self._tokenizers[tokenizer_id] = open_tokenizer(self._scope, tokenizer_id)
        return self._tokenizers[tokenizer_id]

    def learned_merges(self, name: str) -> list[tuple[str, str]]:
        return [(merge.left, merge.right) for merge in learned_merges(self._scope, self._tokenizer_ids[name])]

    def was_trained_on(self, name: str, tokenizer: LoadedTokenizer, corpus: Corpus) -> bool:
        with self._scope.reading() as session:
            row = resources.find(session, self._scope, TokenizerRow, self._tokenizer_ids[name])
        return corpus.summary.digest in row.details.get("corpus_digests", ())

    def id_of(self, corpus: Corpus) -> str | None:
        """Return a corpus's id, or `None` if the engine derived the corpus from a stored one."""
        return next((corpus_id for corpus_id, opened in self._corpora.items() if opened is corpus), None)

    def contenders(self, report: Report, trained_id: str | None = None) -> list[Json]:
        """List the report's tokenizers with their ids. If the job trained one, that is the first."""
        ids = [self._id_by_content(each.sha256, each.name) for each in report.tokenizers]
        return [
            {"name": each.name, "role": each.role, "tokenizer_id": tokenizer_id}
            for each, tokenizer_id in zip(report.tokenizers, [trained_id or ids[0], *ids[1:]], strict=True)
        ]

    def _id_by_content(self, sha256: str, name: str) -> str | None:
        """Find an opened tokenizer by its checksum. Among identical ones, prefer the one with this name."""
        identical = [each for each, opened in self._tokenizers.items() if opened.sha256 == sha256]
        return min(identical, key=lambda each: self._tokenizers[each].name != name, default=None)
