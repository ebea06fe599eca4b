"""Create, read and delete glossaries. They are parsed while the caller waits."""

from wholeword.corpus import glossary as engine
from wholeword.reading.source import Source
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency, create_once
from wholeword_service.database.rows import GlossaryRow
from wholeword_service.glossaries.staging import stage_glossary
from wholeword_service.resources.deleting import delete_resource
from wholeword_service.schemas import Deletion, Glossary, GlossaryOptions, ListQuery, Page
from wholeword_service.tables.kinds import GLOSSARY
from wholeword_service.tables.stored import unpack


def create_glossary(
    scope: Scope, source: Source, options: GlossaryOptions, idempotency: Idempotency | None = None
) -> Glossary:
    staged = stage_glossary(scope, source, options)
    with scope.changing() as session:
        glossary_id = create_once(session, scope, idempotency, lambda: staged.record(session, scope))
    return get_glossary(scope, glossary_id)


def get_glossary(scope: Scope, glossary_id: str) -> Glossary:
    with scope.reading() as session:
        return Glossary.model_validate(vars(resources.find(session, scope, GlossaryRow, glossary_id)))


def list_glossaries(scope: Scope, query: ListQuery | None = None) -> Page[Glossary]:
    with scope.reading() as session:
        rows, has_more = resources.find_page(session, scope, GlossaryRow, query)
        return Page(data=[Glossary.model_validate(vars(row)) for row in rows], has_more=has_more)


def rename_glossary(scope: Scope, glossary_id: str, name: str) -> Glossary:
    resources.rename(scope, GlossaryRow, glossary_id, name)
    return get_glossary(scope, glossary_id)


def delete_glossary(scope: Scope, glossary_id: str) -> Deletion:
    return delete_resource(scope, GlossaryRow, glossary_id)


def open_glossary(scope: Scope, glossary_id: str) -> engine.Glossary:
    with scope.reading() as session:
        row = resources.find(session, scope, GlossaryRow, glossary_id)
        packed = resources.require_artifact(session, row, GLOSSARY.name)
    terms = [engine.Term(text=term["text"], category=term["category"]) for term in unpack(packed)]
    return engine.Glossary(terms=terms, warnings=row.warnings)
