"""This module ranks flagged entries, and sums up an audit. The API imports it, so it runs no kernel."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from wholeword.evaluation.report import Audit, AuditFlag, Risk

FEW_DOCUMENTS = 2
FLAG_LABELS: dict[AuditFlag, str] = {
    "person": "Like a person's name",
    "identifier": "Like an identifier",
    "number": "Like a number",
    "address": "Like an address",
    "common_name": "Common name",
    "fragment": "Part of a name",
    "proper_noun": "Proper noun",
    "few_documents": "Rare",
}
SHAPE_FLAGS: list[AuditFlag] = ["number", "address"]
CAUTION = (
    "The audit lowers risk. It is neither legal de-identification nor a guarantee: it can miss a name, and "
    "the order of entries also says something about the corpus."
)

_RISKS: tuple[Risk, ...] = ("low", "medium", "high")
_LESSER_RISKS: dict[str, Risk] = {
    "common_name": "medium",
    "fragment": "medium",
    "proper_noun": "medium",
    "few_documents": "low",
}
_SHAPES: dict[AuditFlag, re.Pattern[str]] = {
    "number": re.compile(r"\d{5}|[^\W\d_]-?\d{4}|\d{4}-?[^\W\d_s]|\d+[-/.]\d+[-/.]\d+|\d{3}[-. ]\d{4}"),
    "address": re.compile(
        r"(?i)\w@\w|://\w|www\.\w|\w\.(?:com|org|net|edu|gov)\b|\bP\.? ?O\.? Box\b"
        r"|\w (?:street|avenue|road|boulevard|lane|ave|blvd)\b"
    ),
}
_MAY_HAVE_A_SHAPE = re.compile(r"[\d@./]|\w \w")


class Flagged(Protocol):
    text: str
    flags: list[AuditFlag]
    risk: Risk | None


AnyEntry = TypeVar("AnyEntry", bound=Flagged)


def shape_flags(text: str) -> list[AuditFlag]:
    """Return the flags that an entry's readable text earns by itself, with no corpus to consult."""
    if "<0x" in text or not _MAY_HAVE_A_SHAPE.search(text):
        return []
    return [flag for flag, pattern in _SHAPES.items() if pattern.search(text)]


def risk_of(flags: Sequence[str]) -> Risk | None:
    return max((_LESSER_RISKS.get(flag, "high") for flag in flags), key=_RISKS.index, default=None)


def risk_key(text: str, flags: Sequence[str]) -> tuple[int, ...]:
    """Return a key that grows with the risk. At one risk, rare names, capitals and phrases reveal more."""
    if not (level := risk_of(flags)):
        return (-1,)
    return _RISKS.index(level), "common_name" not in flags, not text.islower(), " " in text.strip()


def ranked(entries: Iterable[AnyEntry], flag: AuditFlag | None = None) -> list[AnyEntry]:
    """Return the flagged entries, or those with one flag. Equal risks keep their order."""
    chosen = [each for each in entries if (flag in each.flags if flag else each.flags)]
    return sorted(chosen, key=lambda each: risk_key(each.text, each.flags), reverse=True)


def summarise(entries: Iterable[Flagged], **others: Any) -> Audit:
    """Count the flags. `others` are the remaining fields of `Audit`."""
    flagged = [each for each in entries if each.flags]
    return Audit(
        flagged=len(flagged),
        by_flag=Counter(flag for each in flagged for flag in each.flags),
        by_risk=Counter(each.risk for each in flagged),
        caution=CAUTION,
        **others,
    )


def count_by_risk(audit: Audit) -> dict[Risk, int]:
    """Return `by_risk` with every level. For an audit of release 0.1.0, work it out from the flags."""
    shaped = min(sum(audit.by_flag.get(flag, 0) for flag in SHAPE_FLAGS), audit.flagged)
    known = audit.by_risk or {"high": shaped, "low": audit.flagged - shaped}
    return {level: known.get(level, 0) for level in _RISKS}


def describe_audit(audit: Audit) -> str:
    """Say what was checked, what was found, and what was not checked. This quotes no entry."""
    counts = {level: f"{count:,}" if count else "none" for level, count in count_by_risk(audit).items()}
    has_names, has_corpus = "person" in audit.checked, "few_documents" in audit.checked
    sought = "names of people and identifiers" if has_names else "the shapes of numbers and addresses"
    sentences = [f"The audit checked the entries for {sought}, and found {counts['high']}."]
    if has_corpus:
        doubtful = (
            f"parts of those, common names and other proper nouns: {counts['medium']}; " if has_names else ""
        )
        rare = f"other entries from at most {FEW_DOCUMENTS} {audit.unit}: {counts['low']}"
        sentences.append(f"At lower risk are {doubtful}{rare}.")
    if not has_corpus:
        sentences.append(
            "It could not check for names or rare entries, since that needs a report of training."
        )
    elif not has_names:
        sentences.append(
            "It is from an earlier release, which did not check for names. Train again to check."
        )
    return " ".join([*sentences, *audit.unchecked])
