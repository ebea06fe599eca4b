"""Record which resources a request touches, for its line in the log. Only ids are recorded."""

from collections import defaultdict
from typing import Literal

from sqlalchemy import event
from sqlalchemy.orm import Session

from wholeword_service.database.rows import JobRow, ResourceRow
from wholeword_service.schemas.job_kinds import PUBLIC_KINDS

Action = Literal["read", "downloaded", "changed", "created", "deleted", "refused"]


class Accesses:
    def __init__(self) -> None:
        self._actions: dict[str, Action] = {}

    def note(self, action: Action, resource_id: str) -> None:
        """Record an action. Whatever else is done with a resource says more than that it was read."""
        if self._actions.get(resource_id, "read") == "read":
            self._actions[resource_id] = action

    def note_changes_of(self, session: Session) -> None:
        """Record every resource that the session's transaction adds, changes or deletes, if it commits."""
        changes: list[tuple[Action, str]] = []

        @event.listens_for(session, "after_flush")
        def collect(*_: object) -> None:
            changed = filter(session.is_modified, session.dirty)
            changes.extend(("changed", row.id) for row in changed if _is_visible(row))
            changes.extend(("created", row.id) for row in session.new if _is_visible(row))
            changes.extend(("deleted", row.id) for row in session.deleted if _is_visible(row))

        @event.listens_for(session, "after_commit")
        def keep(_: Session) -> None:
            # Creating or deleting a job also changes it.
            for action, resource_id in sorted(changes, key=lambda change: change[0] == "changed"):
                self.note(action, resource_id)

    def by_action(self) -> dict[Action, list[str]]:
        ids = defaultdict(list)
        for resource_id, action in self._actions.copy().items():
            ids[action].append(resource_id)
        return dict(ids)


def _is_visible(row: object) -> bool:
    return row.kind in PUBLIC_KINDS if isinstance(row, JobRow) else isinstance(row, ResourceRow)
