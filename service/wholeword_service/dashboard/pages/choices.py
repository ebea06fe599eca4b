"""List the stored resources that a form offers."""

from dataclasses import dataclass

from wholeword_service.backend import Scope
from wholeword_service.corpora.queries import list_corpora
from wholeword_service.glossaries.queries import list_glossaries
from wholeword_service.schemas import Corpus, Glossary, ListQuery, Tokenizer
from wholeword_service.schemas.common import MAX_PAGE_SIZE
from wholeword_service.tokenizers.queries import list_tokenizers

NEWEST = ListQuery(limit=MAX_PAGE_SIZE)


@dataclass(frozen=True)
class FormChoices:
    corpora: list[Corpus]
    glossaries: list[Glossary]
    tokenizers: list[Tokenizer]

    @classmethod
    def of(cls, scope: Scope) -> "FormChoices":
        corpora = [corpus for corpus in list_corpora(scope, NEWEST).data if corpus.status != "failed"]
        return cls(corpora, list_glossaries(scope, NEWEST).data, list_tokenizers(scope, NEWEST).data)

    def names(self) -> dict[str, str]:
        """Return the name of every resource, by id."""
        return {
            each.id: each.name for kind in (self.corpora, self.glossaries, self.tokenizers) for each in kind
        }
