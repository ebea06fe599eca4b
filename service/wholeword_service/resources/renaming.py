"""Show a result under the names that its inputs have now. What is stored keeps the names that it recorded.

A result's details list its `contenders`, and have the `names` that its inputs had, by id.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from wholeword.evaluation.names import distinct
from wholeword.evaluation.report import Report
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import AdviceRow, ComparisonRow, CorpusRow, Json, TokenizerRow
from wholeword_service.resources.names import names_of, table_of

Renames = list[tuple[str, str]]
"""Each pair has a recorded name and the current one."""

# A name may also be an ordinary word, a part of a longer name, or a part of a command between backticks.
_BEFORE = r"(?<![\w./`-])(?<!\d,)(?<!\bthe )(?<!\bthis )(?<!\bno )(?<!\ba )"
_AFTER = r"(?![\w/%`-]|[.,]\w)"


def input_names(session: Session, scope: Scope, job_id: str) -> Json:
    """Return the part of a result's details that records the names of its job's inputs."""
    return {"names": names_of(session, scope, resources.inputs_of(session, job_id))}


def _replace(text: str, renames: Renames) -> str:
    if all(old == new for old, new in renames):
        return text
    # A sentence cannot tell apart two inputs that had one name, so it keeps that name.
    olds = [old for old, _ in renames]
    new_names = {old: new if olds.count(old) == 1 else old for old, new in renames}
    longest_first = "|".join(map(re.escape, sorted(olds, key=len, reverse=True)))
    return re.sub(f"{_BEFORE}(?:{longest_first}){_AFTER}", lambda found: new_names[found[0]], text)


@dataclass(frozen=True)
class CurrentNames:
    details: Json
    tokenizers: Renames
    """These follow the order of the report's tokenizers, and no two new names are the same."""
    corpora: Renames
    deleted: dict[str, str]
    """These are the recorded names of the inputs that are gone, by id."""

    @classmethod
    def of(cls, details: Json, current: dict[str, str]) -> "CurrentNames":
        contenders = [(each["tokenizer_id"], each["name"]) for each in details.get("contenders", ())]
        recorded = details.get("names", {}) | dict(contenders)
        new_names = distinct([current.get(each, old) for each, old in contenders])
        return cls(
            details,
            [(old, new) for (_, old), new in zip(contenders, new_names, strict=True)],
            [(old, current.get(each, old)) for each, old in recorded.items() if table_of(each) is CorpusRow],
            {each: old for each, old in recorded.items() if each not in current},
        )

    @property
    def applies_to_json(self) -> bool:
        """A result of release 0.1.0 recorded no names. The API's JSON stays as that release gave it."""
        return "names" in self.details

    def in_each(self, texts: list[str]) -> list[str]:
        return [_replace(text, [*self.tokenizers, *self.corpora]) for text in texts]

    def in_details(self) -> Json:
        details = self.details | {"deleted_inputs": self.deleted}
        if not self.applies_to_json:
            return details
        named = zip(self.details["contenders"], self.tokenizers, strict=True)
        return details | {
            "verdict": _replace(self.details["verdict"], self.tokenizers),
            "warnings": self.in_each(self.details["warnings"]),
            "contenders": [contender | {"name": new} for contender, (_, new) in named],
        }

    def in_report(self, report: Report) -> Report:
        """Change the report in place, and return it."""
        for summary, (_, new) in zip(report.tokenizers, self.tokenizers, strict=True):
            summary.name = new
        for corpus in (report.corpus, *report.other_corpora):
            corpus.name = _replace(corpus.name, self.corpora)
        if report.extension:
            report.extension.base = _replace(report.extension.base, self.tokenizers)
        if report.trim:
            report.trim.base = _replace(report.trim.base, self.tokenizers)
        report.verdict = _replace(report.verdict, self.tokenizers)
        report.jargon_rule = _replace(report.jargon_rule, self.tokenizers)
        report.warnings, report.notes = self.in_each(report.warnings), self.in_each(report.notes)
        return report


def current_names(
    session: Session, scope: Scope, rows: Sequence[TokenizerRow | ComparisonRow | AdviceRow]
) -> list[CurrentNames]:
    ids = [each["tokenizer_id"] for row in rows for each in row.details.get("contenders", ())]
    current = names_of(session, scope, [*ids, *(it for row in rows for it in row.details.get("names", ()))])
    return [CurrentNames.of(row.details, current) for row in rows]


def names_in(scope: Scope, result_id: str) -> CurrentNames:
    with scope.reading() as session:
        is_comparison = table_of(result_id) is ComparisonRow
        row = (
            resources.find(session, scope, ComparisonRow, result_id)
            if is_comparison
            else resources.find(session, scope, TokenizerRow, result_id)
        )
        return current_names(session, scope, [row])[0]
