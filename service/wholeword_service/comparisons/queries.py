"""Read, rename and delete comparisons. A comparison is created when its job succeeds."""

from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import ComparisonRow
from wholeword_service.deleting import delete_resource
from wholeword_service.schemas import Comparison, Deletion, ListQuery, Page


def _describe(row: ComparisonRow) -> Comparison:
    return Comparison.model_validate({**vars(row), **row.details})


def get_comparison(scope: Scope, comparison_id: str) -> Comparison:
    with scope.reading() as session:
        return _describe(resources.find(session, scope, ComparisonRow, comparison_id))


def list_comparisons(scope: Scope, query: ListQuery | None = None) -> Page[Comparison]:
    with scope.reading() as session:
        rows, has_more = resources.find_page(session, scope, ComparisonRow, query)
        return Page(data=list(map(_describe, rows)), has_more=has_more)


def rename_comparison(scope: Scope, comparison_id: str, name: str) -> Comparison:
    resources.rename(scope, ComparisonRow, comparison_id, name)
    return get_comparison(scope, comparison_id)


def delete_comparison(scope: Scope, comparison_id: str) -> Deletion:
    return delete_resource(scope, ComparisonRow, comparison_id)
