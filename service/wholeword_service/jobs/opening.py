"""Turn the ids and names in a spec into what the engine takes."""

from collections.abc import Iterable, Sequence
from typing import cast

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.glossary import Glossary
from wholeword.corpus.shards import Shard
from wholeword.corpus.summary import CorpusSummary
from wholeword.evaluation.report import Evaluation
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.spec import Preset
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import CorpusRow, Json, TokenizerRow
from wholeword_service.glossaries.queries import open_glossary
from wholeword_service.tables import kinds
from wholeword_service.tables.queries import REPORT, learned_merges
from wholeword_service.tokenizers.storing import open_tokenizer, store_repository


class Opener:
    """Remembers the id behind each thing that it opens, since the engine knows nothing of ids."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._corpora: dict[str, Corpus] = {}
        self._tokenizers: dict[str, LoadedTokenizer] = {}
        self.warnings: list[str] = []
        """From reading what has been opened, for the report to repeat."""

    def corpus(self, corpus_id: str) -> Corpus:
        if corpus_id not in self._corpora:
            with self._scope.reading() as session:
                row = resources.find(session, self._scope, CorpusRow, corpus_id)
            storage, prefix = self._scope.backend.storage, row.shard_prefix
            self._corpora[corpus_id] = Corpus(
                row.name,
                CorpusSummary.model_validate(row.summary),
                lambda index: Shard.from_bytes(storage.get(f"{prefix}/{index}")),
                cast(Preset | None, row.domain),
            )
            self.warnings += self._corpora[corpus_id].summary.warnings
        return self._corpora[corpus_id]

    def corpora(self, ids: Iterable[str]) -> list[Corpus]:
        return list(map(self.corpus, ids))

    def id_of(self, corpus: Corpus) -> str | None:
        """`None` for a corpus that the engine derived from a stored one."""
        return next((each for each, opened in self._corpora.items() if opened is corpus), None)

    def glossary(self, glossary_id: str | None) -> Glossary | None:
        if glossary_id is None:
            return None
        glossary = open_glossary(self._scope, glossary_id)
        self.warnings += glossary.warnings
        return glossary

    def tokenizer(self, reference: str) -> LoadedTokenizer:
        is_id = reference.startswith(f"{TokenizerRow.prefix}_")
        tokenizer_id = reference if is_id else store_repository(self._scope, reference)
        self._tokenizers[tokenizer_id] = opened = open_tokenizer(self._scope, tokenizer_id)
        self.warnings += opened.warnings
        return opened

    def unlisted_merges(self) -> dict[str, list[tuple[str, str]]]:
        """By checksum, the merges of those trained here whose files list none, such as WordPiece."""
        return {
            opened.sha256: [(merge.left, merge.right) for merge in learned]
            for each, opened in self._tokenizers.items()
            if not opened.layout.merges and (learned := learned_merges(self._scope, each))
        }

    def trained_on(self, corpus: Corpus) -> list[str]:
        """The names of the tokenizers opened that learned from this text, under whatever id."""
        with self._scope.reading() as session:
            rows = [resources.find(session, self._scope, TokenizerRow, each) for each in self._tokenizers]
        return [row.name for row in rows if corpus.summary.digest in row.details.get("corpus_digests", ())]

    def contenders(self, evaluation: Evaluation, trained_id: str | None = None) -> list[Json]:
        """The report's tokenizers with their ids. A trained one comes first."""
        ids = [self._id_by_content(each.sha256, each.name) for each in evaluation.report.tokenizers]
        return [
            {"name": each.name, "role": each.role, "tokenizer_id": found}
            for each, found in zip(
                evaluation.report.tokenizers, [trained_id or ids[0], *ids[1:]], strict=True
            )
        ]

    def _id_by_content(self, sha256: str, name: str) -> str | None:
        same: Sequence[str] = [each for each, opened in self._tokenizers.items() if opened.sha256 == sha256]
        return min(same, key=lambda each: self._tokenizers[each].name != name, default=None)


def measurement_artifacts(evaluation: Evaluation) -> dict[str, bytes]:
    report = evaluation.report.model_dump_json().encode()
    return {REPORT: report, kinds.TERMS.name: kinds.pack_terms(evaluation.terms)}
