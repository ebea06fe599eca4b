"""Query reports and tables. An `owner_id` is the id of a tokenizer or of a comparison."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from wholeword.evaluation.privacy.risk import describe_audit
from wholeword.evaluation.report import Audit
from wholeword.sharing.entries import audit_of_file
from wholeword.training import vocabulary
from wholeword_reports import export
from wholeword_service.backend import Scope
from wholeword_service.cache import Cache, new_cache
from wholeword_service.database import resources
from wholeword_service.database.rows import ComparisonRow, GlossaryRow, ResourceRow, TokenizerRow
from wholeword_service.errors import BadRequestError, NotFoundError
from wholeword_service.resources.renaming import names_in
from wholeword_service.schemas import (
    Entry,
    EntryQuery,
    GlossaryTerm,
    Merge,
    MergeQuery,
    Report,
    TablePage,
    TableQuery,
    TermPage,
    TermQuery,
)
from wholeword_service.schemas.tables import AuditPage, AuditQuery
from wholeword_service.tables import definitions, kinds
from wholeword_service.tables.stored import Fields, Positions, Table, TableKind, unpack
from wholeword_service.tokenizers.storing import DEFINITION, FILES

Shown = TypeVar("Shown", bound=TablePage[Any])

_TEXT_SORTS = ("id", "term", "text")

_tables: Cache[Table] = new_cache(200 << 20, lambda table: table.size)


@dataclass(frozen=True)
class Selection(Generic[Shown]):
    """These are the rows that a query matches, in its order."""

    table: Table
    positions: Positions
    query: TableQuery
    page_model: type[Shown]
    header: list[str]
    cells: Callable[[Fields], list[object]] | None = None
    page_fields: Fields = field(default_factory=dict)

    def page(self) -> Shown:
        start = 0 if self.query.after is None else self.table.index_after(self.positions, self.query.after)
        if start is None:
            raise BadRequestError(
                "`after` is not the id of a matching row.", "Keep the filters of the page before."
            )
        start += self.query.offset
        end, total = start + self.query.limit, len(self.positions)
        data = list(map(self.table.row, self.positions[start:end].tolist()))
        return self.page_model(data=data, has_more=end < total, total=total, **self.page_fields)

    def rows(self) -> Iterator[Fields]:
        return map(self.table.row, map(int, self.positions))

    def csv(self) -> Iterator[bytes]:
        cells = self.cells or (lambda row: [row.get(name) for name in self.header])
        return export.csv_chunks(self.header, map(cells, self.rows()))

    def txt(self) -> Iterator[bytes]:
        return export.text_chunks(row[self.table.kind.text] for row in self.rows())


def _positions(table: Table, query: TableQuery, **overrides: object) -> Positions:
    asked: Fields = {"sort": "id", "text": "", **dict(query), **overrides}
    sort = "occurrences" if asked["sort"] == "frequency" else asked["sort"]
    descending = query.order == "desc" if query.order else sort not in _TEXT_SORTS
    equal_to = {name: asked[name] for name in table.kind.filters if asked[name] is not None}
    if flag := asked.get("flag"):
        equal_to[flag] = True
    return table.select(equal_to, asked["text"], sort, descending)


def _find_owner(scope: Scope, owner_id: str) -> TokenizerRow | ComparisonRow:
    with scope.reading() as session:
        if owner_id.startswith(ComparisonRow.prefix):
            return resources.find(session, scope, ComparisonRow, owner_id)
        row = resources.find(session, scope, TokenizerRow, owner_id)
    if row.job_id is None:
        raise NotFoundError(
            "An imported tokenizer has no report or terms.",
            "Measure it on a corpus with POST /v1/comparisons.",
        )
    return row


def _read(scope: Scope, owner: ResourceRow, name: str) -> bytes:
    with scope.reading() as session:
        return resources.require_artifact(session, owner, name)


def _open(
    scope: Scope, owner: ResourceRow, kind: TableKind, make: Callable[[], bytes] | None = None
) -> Table:
    return _tables(
        owner.id, kind.name, lambda: Table(kind, make() if make else _read(scope, owner, kind.name))
    )


def report_json(scope: Scope, owner_id: str) -> bytes:
    if names_in(scope, owner_id).applies_to_json:
        return get_report(scope, owner_id).model_dump_json().encode()
    return _read(scope, _find_owner(scope, owner_id), kinds.REPORT)


def get_report(scope: Scope, owner_id: str) -> Report:
    recorded = Report.model_validate_json(_read(scope, _find_owner(scope, owner_id), kinds.REPORT))
    return names_in(scope, owner_id).in_report(recorded)


def select_terms(scope: Scope, owner_id: str, query: TermQuery) -> Selection[TermPage]:
    """Select terms. To search by text, pass a `TermSearch`; entries and merges are searched likewise."""
    owner = _find_owner(scope, owner_id)
    table = _open(scope, owner, kinds.TERMS)
    current, categories = names_in(scope, owner.id), table.values("category")
    names = [
        new if current.applies_to_json or query.format == "csv" else old for old, new in current.tokenizers
    ]
    category = getattr(query, "category_name", None)
    if query.category is not None:
        if query.category >= len(categories):
            raise BadRequestError(
                f"There are {len(categories)} categories.", "`category` counts them from 0."
            )
        category = categories[query.category]
    positions = _positions(table, query, category=category)
    page_fields = {"tokenizers": names, "categories": categories, "languages": table.values("language")}
    return Selection(
        table, positions, query, TermPage, export.term_header(names), export.term_cells, page_fields
    )


def _open_vocabulary(scope: Scope, tokenizer_id: str) -> tuple[TokenizerRow, Table]:
    with scope.reading() as session:
        owner = resources.find(session, scope, TokenizerRow, tokenizer_id)

    def from_definition() -> bytes:
        return definitions.pack_entries(_read(scope, owner, FILES + DEFINITION))

    return owner, _open(scope, owner, kinds.VOCABULARY, None if owner.job_id else from_definition)


def select_entries(scope: Scope, tokenizer_id: str, query: EntryQuery) -> Selection[TablePage[Entry]]:
    _, table = _open_vocabulary(scope, tokenizer_id)
    return Selection(table, _positions(table, query), query, TablePage[Entry], list(Entry.model_fields))


def get_audit(scope: Scope, tokenizer_id: str) -> Audit:
    """Return the audit that training made, or for an imported tokenizer that of its file alone."""
    owner, table = _open_vocabulary(scope, tokenizer_id)
    if owner.job_id and (audit := get_report(scope, owner.id).audit):
        return audit
    flagged = _positions(table, EntryQuery(flagged=True)).tolist()
    return audit_of_file(Entry.model_validate(table.row(position)) for position in flagged)


def select_flagged(scope: Scope, tokenizer_id: str, query: AuditQuery) -> Selection[AuditPage]:
    (_, table), audit = _open_vocabulary(scope, tokenizer_id), get_audit(scope, tokenizer_id)
    positions = _positions(table, query, kind=None, flagged=True)
    page_fields = {"summary": describe_audit(audit), "audit": audit}
    return Selection(table, positions, query, AuditPage, list(Entry.model_fields), page_fields=page_fields)


def learned_merges(scope: Scope, tokenizer_id: str) -> list[vocabulary.Merge]:
    with scope.reading() as session:
        owner = resources.find(session, scope, TokenizerRow, tokenizer_id)
        packed = resources.read_artifact(session, owner, kinds.MERGES.name)
    return [vocabulary.Merge(*each) for each in unpack(packed)] if packed else []


def select_merges(scope: Scope, tokenizer_id: str, query: MergeQuery) -> Selection[TablePage[Merge]]:
    with scope.reading() as session:
        owner = resources.find(session, scope, TokenizerRow, tokenizer_id)

    def from_definition() -> bytes:
        definition = _read(scope, owner, FILES + DEFINITION)
        return definitions.pack_merges(definition, learned_merges(scope, owner.id))

    table = _open(scope, owner, kinds.MERGES, from_definition)
    return Selection(table, _positions(table, query), query, TablePage[Merge], list(Merge.model_fields))


def select_glossary(scope: Scope, glossary_id: str, query: TableQuery) -> Selection[TablePage[GlossaryTerm]]:
    with scope.reading() as session:
        owner = resources.find(session, scope, GlossaryRow, glossary_id)
    table = _open(scope, owner, kinds.GLOSSARY)
    return Selection(table, _positions(table, query), query, TablePage[GlossaryTerm], ["text", "category"])
