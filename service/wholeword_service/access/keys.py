"""Manage API keys, and the browser sign-ins that are made with them. Only digests are stored."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel
from sqlalchemy import Select, delete, select
from sqlalchemy.exc import IntegrityError

from wholeword_service.backend import DEFAULT_WORKSPACE, Backend
from wholeword_service.database.columns import new_id
from wholeword_service.database.engine import now
from wholeword_service.database.rows import KeyRow, SignInRow, WorkspaceRow
from wholeword_service.errors import BadRequestError, NotFoundError, UnauthorizedError
from wholeword_service.logs import log_access

SIGN_IN_LIFETIME = timedelta(hours=12)
_WORKSPACE_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,62}")


class Key(BaseModel):
    id: str
    name: str
    workspace: str
    read_only: bool
    hint: str
    """These are the key's first characters, by which its holder can recognise it."""
    created_at: datetime
    revoked_at: datetime | None


class NewKey(Key):
    secret: str
    """The secret is shown only this once."""


@dataclass(frozen=True)
class Caller:
    workspace_id: str
    workspace: str
    read_only: bool = False
    key_id: str | None = None
    """This is `None` on a service that has no keys."""


def _digest(secret: str) -> str:
    # A secret is 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _describe(row: KeyRow, workspace: str) -> Key:
    fields = {name: getattr(row, name) for name in Key.model_fields if name != "workspace"}
    return Key(workspace=workspace, **fields)


def create_key(
    backend: Backend, name: str = "", workspace: str = DEFAULT_WORKSPACE, read_only: bool = False
) -> NewKey:
    """Create a key, and its workspace if that is new. From the first key on, every request needs one."""
    if not name.isprintable():
        raise BadRequestError("A key's name has a control character.", "Leave it out.")
    workspace_id = _ensure_workspace(backend, workspace)
    secret = f"ww_{secrets.token_urlsafe(32)}"
    with backend.database.writing() as session:
        row = KeyRow(id=new_id("key"), workspace_id=workspace_id, name=name, read_only=read_only)
        row.digest, row.hint, row.created_at = _digest(secret), secret[:8], now(session)
        session.add(row)
    return NewKey(**dict(_describe(row, workspace)), secret=secret)


def _ensure_workspace(backend: Backend, name: str) -> str:
    if not _WORKSPACE_NAME.fullmatch(name):
        raise BadRequestError(
            f"{name!r} is not a workspace name.", "Use up to 63 small letters, digits, dots and dashes."
        )
    try:
        with backend.database.writing() as session:
            row = session.scalar(select(WorkspaceRow).filter_by(name=name))
            if row is None:
                session.add(row := WorkspaceRow(id=new_id("wsp"), name=name, created_at=now(session)))
    except IntegrityError:
        # Another process has just created the workspace.
        return _ensure_workspace(backend, name)
    return row.id


def _keys_with_workspaces() -> Select[KeyRow, str]:
    return select(KeyRow, WorkspaceRow.name).join(WorkspaceRow)


def list_keys(backend: Backend, workspace: str | None = None) -> list[Key]:
    with backend.database.reading() as session:
        found = session.execute(_keys_with_workspaces().order_by(KeyRow.id))
        return [_describe(row, name) for row, name in found if workspace in (None, name)]


def revoke_key(backend: Backend, key_id: str) -> Key:
    """Revoke a key from the next request on. Revoking the last key does not open the service again."""
    with backend.database.writing() as session:
        found = session.execute(_keys_with_workspaces().where(KeyRow.id == key_id)).first()
        if found is None:
            raise NotFoundError("There is no key with that id.", "See `wholeword keys list`.")
        row, workspace = found
        row.revoked_at = row.revoked_at or now(session)
    return _describe(row, workspace)


def has_keys(backend: Backend) -> bool:
    with backend.database.reading() as session:
        return session.scalar(select(KeyRow.id).limit(1)) is not None


def _caller(backend: Backend, query: Select[KeyRow, str]) -> Caller | None:
    with backend.database.reading() as session:
        found = session.execute(query.where(KeyRow.revoked_at.is_(None))).first()
        if found is None:
            return None
        row, workspace = found
        return Caller(row.workspace_id, workspace, row.read_only, row.id)


def caller_with_key(backend: Backend, secret: str) -> Caller:
    caller = _caller(backend, _keys_with_workspaces().where(KeyRow.digest == _digest(secret)))
    if caller is None:
        raise UnauthorizedError("The key is unknown or revoked.", "Make one with `wholeword keys create`.")
    return caller


def caller_with_sign_in(backend: Backend, token: str) -> Caller | None:
    with backend.database.reading() as session:
        is_current = SignInRow.expires_at > now(session)
    signed_in = _keys_with_workspaces().join(SignInRow, SignInRow.key_id == KeyRow.id)
    return _caller(backend, signed_in.where(SignInRow.digest == _digest(token), is_current))


def start_sign_in(backend: Backend, secret: str) -> str:
    """Trade a key for a token that expires, so that the browser never keeps the key."""
    caller, token = caller_with_key(backend, secret), secrets.token_urlsafe(32)
    with backend.database.writing() as session:
        expires_at = now(session) + SIGN_IN_LIFETIME
        session.add(SignInRow(digest=_digest(token), key_id=caller.key_id, expires_at=expires_at))
    log_access("signed in", workspace_id=caller.workspace_id, key_id=caller.key_id)
    return token


def end_sign_in(backend: Backend, token: str) -> None:
    with backend.database.writing() as session:
        session.execute(delete(SignInRow).filter_by(digest=_digest(token)))
