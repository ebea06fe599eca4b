"""This module holds a finished tokenizer together with what its audit says of each entry."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from pydantic import BaseModel, Field, model_validator

from wholeword.evaluation.privacy.risk import SHAPE_FLAGS, risk_of, shape_flags, summarise
from wholeword.evaluation.report import Audit, AuditFlag, EntryKind, Risk
from wholeword.formats.encoding.pieces import piece_text
from wholeword.formats.loaded import LoadedTokenizer

_PARTIAL_CHARACTER = re.compile("<0x[0-9A-F]{2}>")


class Entry(BaseModel):
    """This is one entry of a vocabulary.

    Figures that come from training are null for an imported tokenizer.
    """

    id: int
    token: str = Field(description="The entry as `tokenizer.json` spells it.")
    text: str = Field(description="The entry as it is shown to people.")
    kind: EntryKind | None = None
    occurrences: int | None = Field(
        default=None, description="Its count in the text that the report measures."
    )
    documents: int | None = Field(
        default=None, description="At most this many training documents, or groups, hold its text."
    )
    flags: list[AuditFlag] = Field(default=[], description="Why it may reveal something about the corpus.")
    risk: Risk | None = Field(default=None, description="How likely a flagged entry is to identify someone.")

    @model_validator(mode="after")
    def _judge_risk(self) -> Self:
        # Release 0.1.0 stored only the flags.
        if self.flags and not self.risk:
            self.risk = risk_of(self.flags)
        return self


@dataclass(frozen=True, repr=False)
class AuditedTokenizer:
    tokenizer: LoadedTokenizer
    entries: list[Entry]
    audit: Audit

    @classmethod
    def without_corpus(cls, tokenizer: LoadedTokenizer) -> Self:
        """Audit a tokenizer of which only the file is known."""
        entries = list(entries_of(tokenizer))
        return cls(tokenizer, entries, audit_of_file(entries))

    @cached_property
    def by_id(self) -> dict[int, Entry]:
        return {entry.id: entry for entry in self.entries}


def spelling(tokenizer: LoadedTokenizer, entry: Entry) -> str:
    """Return an entry's whole characters, without the markers `##` and `</w>` and outer spaces."""
    text = entry.text.removeprefix(tokenizer.layout.prefix).removesuffix(tokenizer.layout.suffix)
    return _PARTIAL_CHARACTER.sub("", text).strip()


def can_exclude(entry: Entry) -> bool:
    """Say whether `exclude` could remove the entry. It leaves the alphabet and a base alone."""
    is_text = any(map(str.isalnum, entry.text.removesuffix("</w>"))) and not _PARTIAL_CHARACTER.search(
        entry.text
    )
    return entry.kind in ("learned", "term") and is_text


def audit_of_file(entries: Iterable[Entry]) -> Audit:
    return summarise(entries, checked=SHAPE_FLAGS, examples=[])


def entries_of(tokenizer: LoadedTokenizer) -> Iterator[Entry]:
    """Yield the entries by id, with what the tokenizer's file alone says of them."""
    for index, token in sorted((each, token) for token, each in tokenizer.tokenizer.get_vocab().items()):
        added, text = tokenizer.layout.added.get(index), piece_text(tokenizer, index)
        kind: EntryKind | None = "special" if added and added.special else None
        flags = [] if kind else shape_flags(text)
        yield Entry(id=index, token=token, text=text, kind=kind, flags=flags)
