"""Store trained, uploaded and fetched tokenizers in the database, and load them again."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from wholeword.formats.imports.hub import fetch_tokenizer
from wholeword.formats.imports.names import parse_name
from wholeword.formats.loaded import LoadedTokenizer
from wholeword_service.access.quotas import require_storage
from wholeword_service.backend import Scope
from wholeword_service.cache import Cache, new_cache
from wholeword_service.database import resources
from wholeword_service.database.rows import TokenizerRow

FILES = "files/"
DEFINITION, CONFIG = "tokenizer.json", "tokenizer_config.json"

# A loaded tokenizer takes about twenty times the size of its file.
_loaded: Cache[LoadedTokenizer] = new_cache(400 << 20, lambda tokenizer: 20 * len(tokenizer.definition))


@dataclass(frozen=True)
class StagedTokenizer:
    """Everything here is computed beforehand, so that the transaction only has to write."""

    details: dict[str, Any]
    artifacts: dict[str, bytes] = field(repr=False)

    @classmethod
    def of(
        cls,
        tokenizer: LoadedTokenizer,
        files: Mapping[str, bytes],
        statistics: Mapping[str, bytes],
        **details: Any,
    ) -> "StagedTokenizer":
        listed = [
            {"name": name, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
            for name, content in sorted(files.items())
        ]
        vocab_size = tokenizer.tokenizer.get_vocab_size()
        return cls(
            {"vocab_size": vocab_size, "sha256": tokenizer.sha256, "files": listed, **details},
            {**{FILES + name: content for name, content in files.items()}, **statistics},
        )

    @classmethod
    def imported(cls, tokenizer: LoadedTokenizer) -> "StagedTokenizer":
        files = {DEFINITION: tokenizer.definition}
        if tokenizer.config:
            files[CONFIG] = json.dumps(tokenizer.config, indent=2).encode()
        algorithm = tokenizer.layout.algorithm or "word-level"
        return cls.of(tokenizer, files, {}, algorithm=algorithm, warnings=list(tokenizer.warnings))

    def record(self, session: Session, scope: Scope, name: str, **columns: Any) -> str:
        size = sum(map(len, self.artifacts.values()))
        require_storage(session, scope, size)
        row = resources.add(
            session, scope, TokenizerRow, name, details=self.details, stored_bytes=size, **columns
        )
        resources.add_artifacts(session, row.id, self.artifacts)
        return row.id


def open_tokenizer(scope: Scope, tokenizer_id: str) -> LoadedTokenizer:
    with scope.reading() as session:
        row = resources.find(session, scope, TokenizerRow, tokenizer_id)

    def load() -> LoadedTokenizer:
        with scope.reading() as session:
            definition = resources.require_artifact(session, row, FILES + DEFINITION)
            config = resources.read_artifact(session, row, FILES + CONFIG)
        assumed = () if row.job_id else tuple(row.details["warnings"])
        return LoadedTokenizer(row.name, definition, json.loads(config or b"{}"), assumed)

    return _loaded(row.id, row.name, load)


def _find_stored(session: Session, scope: Scope, repository: str) -> str | None:
    stored = select(TokenizerRow.id).filter_by(workspace_id=scope.workspace_id, repository=repository)
    return session.scalar(stored.order_by(TokenizerRow.id.desc()).limit(1))


def store_repository(scope: Scope, repository: str, name: str | None = None) -> str:
    """Return the id of the workspace's copy of a repository. It is fetched once and then never changes."""
    repository = str(parse_name(repository) or repository)
    with scope.reading() as session:
        if stored := _find_stored(session, scope, repository):
            return stored
    settings = scope.backend.settings
    token = settings.hf_token and settings.hf_token.get_secret_value()
    fetched = fetch_tokenizer(repository, offline=settings.offline, token=token or None)
    staged, name = StagedTokenizer.imported(fetched), name or repository
    with scope.changing() as session:
        if stored := _find_stored(session, scope, repository):
            return stored
        stored = staged.record(session, scope, name, repository=repository)
    _loaded(stored, name, lambda: fetched if fetched.name == name else replace(fetched, name=name))
    return stored
