"""Read, rename and delete advice. It is created when its job succeeds."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import AdviceRow
from wholeword_service.resources.deleting import delete_resource
from wholeword_service.resources.renaming import CurrentNames, current_names
from wholeword_service.schemas import Deletion, ListQuery, Page, StoredAdvice


def _describe(session: Session, scope: Scope, rows: Sequence[AdviceRow]) -> list[StoredAdvice]:
    return list(map(_under_current_names, rows, current_names(session, scope, rows)))


def _under_current_names(row: AdviceRow, names: CurrentNames) -> StoredAdvice:
    advice = StoredAdvice.model_validate({**vars(row), **row.details, "deleted_inputs": names.deleted})
    advice.corpus, advice.recommendation = names.in_each([advice.corpus, advice.recommendation])
    advice.notes, advice.warnings = names.in_each(advice.notes), names.in_each(advice.warnings)
    for option in advice.options:
        option.model_name = dict(names.tokenizers).get(option.model_name, option.model_name)
    return advice


def get_advice(scope: Scope, advice_id: str) -> StoredAdvice:
    with scope.reading() as session:
        return _describe(session, scope, [resources.find(session, scope, AdviceRow, advice_id)])[0]


def list_advice(scope: Scope, query: ListQuery | None = None) -> Page[StoredAdvice]:
    with scope.reading() as session:
        rows, has_more = resources.find_page(session, scope, AdviceRow, query)
        return Page(data=_describe(session, scope, rows), has_more=has_more)


def rename_advice(scope: Scope, advice_id: str, name: str) -> StoredAdvice:
    resources.rename(scope, AdviceRow, advice_id, name)
    return get_advice(scope, advice_id)


def delete_advice(scope: Scope, advice_id: str) -> Deletion:
    return delete_resource(scope, AdviceRow, advice_id)
