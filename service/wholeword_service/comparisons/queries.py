"""Read, rename and delete comparisons. A comparison is created when its job succeeds."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import ComparisonRow, InputRow
from wholeword_service.resources.deleting import delete_resource
from wholeword_service.resources.renaming import current_names
from wholeword_service.schemas import Comparison, Deletion, ListQuery, Page


def _describe(session: Session, scope: Scope, rows: Sequence[ComparisonRow]) -> list[Comparison]:
    return [
        Comparison.model_validate({**vars(row), **names.in_details()})
        for row, names in zip(rows, current_names(session, scope, rows), strict=True)
    ]


def get_comparison(scope: Scope, comparison_id: str) -> Comparison:
    with scope.reading() as session:
        return _describe(session, scope, [resources.find(session, scope, ComparisonRow, comparison_id)])[0]


def list_comparisons(scope: Scope, query: ListQuery | None = None) -> Page[Comparison]:
    with scope.reading() as session:
        rows, has_more = resources.find_page(session, scope, ComparisonRow, query)
        return Page(data=_describe(session, scope, rows), has_more=has_more)


def list_checks(scope: Scope, tokenizer_id: str) -> list[Comparison]:
    """List the checks of a tokenizer, the newest first."""
    rows = select(ComparisonRow).filter_by(workspace_id=scope.workspace_id).order_by(ComparisonRow.id.desc())
    rows = rows.join(InputRow, InputRow.owner_id == ComparisonRow.id).where(InputRow.input_id == tokenizer_id)
    with scope.reading() as session:
        return _describe(session, scope, [row for row in session.scalars(rows) if "check" in row.details])


def rename_comparison(scope: Scope, comparison_id: str, name: str) -> Comparison:
    resources.rename(scope, ComparisonRow, comparison_id, name)
    return get_comparison(scope, comparison_id)


def delete_comparison(scope: Scope, comparison_id: str) -> Deletion:
    return delete_resource(scope, ComparisonRow, comparison_id)
