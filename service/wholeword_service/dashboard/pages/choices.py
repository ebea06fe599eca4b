"""List the stored resources that a form offers."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import ColumnElement, null, select

from wholeword_service.backend import Scope
from wholeword_service.database.rows import CorpusRow, GlossaryRow, ResourceRow, TokenizerRow
from wholeword_service.resources.names import names_of, table_of
from wholeword_service.schemas.common import MAX_PAGE_SIZE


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
        return self._newest(CorpusRow, CorpusRow.status != "failed")

    @cached_property
    def glossaries(self) -> list[Choice]:
        return self._newest(GlossaryRow)

    @cached_property
    def tokenizers(self) -> list[Choice]:
        return self._newest(TokenizerRow)

    def _newest(self, table: type[ResourceRow], *where: ColumnElement[bool]) -> list[Choice]:
        """List resources. Those that share a name get their times too, so that they can be told apart."""
        columns = select(table.id, table.name, table.created_at, getattr(table, "domain", null()))
        own = columns.where(table.workspace_id == self.scope.workspace_id, *where)
        with self.scope.reading() as session:
            rows = session.execute(own.order_by(table.id.desc()).limit(MAX_PAGE_SIZE)).all()
        for row in rows:
            self.scope.accesses.note("read", row.id)
        uses = Counter(row.name for row in rows)
        return [
            Choice(key, f"{name}, {made:%d %b %Y, %H:%M:%S} UTC" if uses[name] > 1 else name, domain)
            for key, name, made, domain in rows
        ]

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
