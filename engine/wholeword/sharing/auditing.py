"""This module is `wholeword.audit`."""

from typing import get_args

from pydantic import BaseModel, Field

from wholeword.errors import SpecError
from wholeword.evaluation.privacy.risk import describe_audit, ranked
from wholeword.evaluation.report import Audit, AuditFlag
from wholeword.inputs.paths import File, path_name
from wholeword.result import TrainingResult
from wholeword.sharing.entries import Entry
from wholeword.sharing.folders import TrainedFiles
from wholeword.sharing.lookup import Lookup, look_up


class Findings(BaseModel):
    """This is what an audit found. Its `repr` quotes no entry, since notebooks save what they show."""

    summary: str = Field(description="What was checked, what was found, and what was not checked.")
    audit: Audit = Field(repr=False)
    entries: list[Entry] = Field(repr=False, description="The flagged entries, with the highest risk first.")
    found: Lookup | None = Field(default=None, repr=False, description="What is held of the text to find.")


def audit(
    tokenizer: File | TrainingResult,
    *,
    find: str | None = None,
    flag: AuditFlag | None = None,
    offline: bool = False,
) -> Findings:
    """List the entries that may reveal something of the corpus, or only those with one `flag`.

    With `find`, also look up that text. Give the folder that training wrote, since a tokenizer's file alone
    says nothing of names and documents.
    """
    if flag is not None and flag not in get_args(AuditFlag):
        raise SpecError("There is no such flag.", f"Choose from {', '.join(get_args(AuditFlag))}.")
    audited = open_trained(tokenizer, offline).audited()
    return Findings(
        summary=describe_audit(audited.audit),
        audit=audited.audit,
        entries=ranked(audited.entries, flag),
        found=None if find is None else look_up(audited, find),
    )


def open_trained(tokenizer: File | TrainingResult, offline: bool) -> TrainedFiles:
    if isinstance(tokenizer, TrainingResult):
        return TrainedFiles.of(tokenizer)
    return TrainedFiles.open(path_name(tokenizer), offline)
