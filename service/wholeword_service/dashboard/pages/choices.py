"""List the stored resources that a form offers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from wholeword_service.backend import Scope
from wholeword_service.corpora.queries import list_corpora
from wholeword_service.glossaries.queries import list_glossaries
from wholeword_service.names import names_of, table_of
from wholeword_service.schemas import ListQuery
from wholeword_service.schemas.common import MAX_PAGE_SIZE
from wholeword_service.tokenizers.queries import list_tokenizers

NEWEST = ListQuery(limit=MAX_PAGE_SIZE)


@dataclass(frozen=True)
class Choice:
    id: str
    name: str
    domain: str | None = None


@dataclass(frozen=True)
class FormChoices:
    scope: Scope
    recorded: Mapping[str, str] = field(default_factory=dict)
    """These names, by id, are for resources that may have been deleted."""

    @cached_property
    def corpora(self) -> list[Choice]:
        corpora = list_corpora(self.scope, NEWEST).data
        return [Choice(each.id, each.name, each.domain) for each in corpora if each.status != "failed"]

    @cached_property
    def glossaries(self) -> list[Choice]:
        return [Choice(each.id, each.name) for each in list_glossaries(self.scope, NEWEST).data]

    @cached_property
    def tokenizers(self) -> list[Choice]:
        return [Choice(each.id, each.name) for each in list_tokenizers(self.scope, NEWEST).data]

    def offered(self, collection: str, chosen: Iterable[str | None]) -> list[Choice]:
        """Return the newest resources and the chosen ones. One that is gone stays, so that it is noticed."""
        newest: list[Choice] = getattr(self, collection)
        listed = {each.id for each in newest}
        others = {each: table for each in chosen if each and each not in listed and (table := table_of(each))}
        if not others:
            return newest
        with self.scope.reading() as session:
            names = names_of(session, self.scope, others)
        for each, table in others.items():
            names.setdefault(each, self.recorded.get(each, f"A {table.resource}") + " (deleted)")
        return [*(Choice(each, names[each]) for each in others), *newest]
