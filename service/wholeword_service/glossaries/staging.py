"""Read and pack a glossary before the transaction that stores it."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Self

from sqlalchemy.orm import Session

from wholeword.corpus.glossary import Glossary
from wholeword.processes import Answer
from wholeword.reading.source import Source
from wholeword_service.access.quotas import require_storage
from wholeword_service.aside import run_aside
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import GlossaryRow
from wholeword_service.glossaries.packing import pack_glossary, read_and_pack
from wholeword_service.schemas import GlossaryOptions
from wholeword_service.tables.kinds import GLOSSARY

_SMALL_FILE_BYTES = 64 << 10
_children = threading.Semaphore(2)


@dataclass(frozen=True)
class StagedGlossary:
    name: str
    packed: Answer
    """This comes from `pack_glossary`."""

    @classmethod
    def of(cls, name: str, glossary: Glossary) -> Self:
        return cls(name, pack_glossary(glossary))

    def record(self, session: Session, scope: Scope) -> str:
        columns, table = self.packed
        require_storage(session, scope, len(table))
        row = resources.add(session, scope, GlossaryRow, self.name, stored_bytes=len(table), **columns)
        resources.add_artifacts(session, row.id, {GLOSSARY.name: table})
        return row.id


def stage_glossary(scope: Scope, source: Source, options: GlossaryOptions) -> StagedGlossary:
    reading = scope.backend.limits.model_dump(), options.encoding, options.term_field
    is_large = source.path.stat().st_size > _SMALL_FILE_BYTES
    with _children if is_large else nullcontext():
        packed = run_aside(read_and_pack, source.name, str(source.path), *reading, is_large=is_large)
    return StagedGlossary(options.name or source.name, packed)
