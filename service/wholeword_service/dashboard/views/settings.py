"""Put the settings of compared tokenizers side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wholeword.evaluation.report import TokenizerSummary
from wholeword.spec import Spec
from wholeword_reports.views.formatting import MISSING, count

_REPORT_ONLY_FIELDS = {"baselines", "evaluate_on", "hidden_size"}


@dataclass(frozen=True)
class Setting:
    name: str
    values: list[str]
    differs: bool


def compare_settings(
    tokenizers: Sequence[tuple[TokenizerSummary, Spec | None]], names: Mapping[str, str]
) -> list[Setting]:
    """Return one row for each setting. `names` maps the ids in a spec to the names of their resources.

    A setting that is not known for a tokenizer does not count as a difference.
    """
    columns = [
        {"model": summary.model, "entries": summary.vocab_size}
        | (spec.model_dump(mode="json", exclude=_REPORT_ONLY_FIELDS) if spec else {})
        for summary, spec in tokenizers
    ]
    settings = []
    for name in max(columns, key=len):
        known = [column[name] for column in columns if name in column]
        shown = [_show(column[name], names) if name in column else MISSING for column in columns]
        settings.append(Setting(name, shown, any(value != known[0] for value in known)))
    return settings


def _show(value: Any, names: Mapping[str, str]) -> str:
    match value:
        case None | []:
            return "none"
        case bool():
            return "yes" if value else "no"
        case int():
            return count(value)
        case list():
            return ", ".join(_show(each, names) for each in value)
        case {"id": corpus, "weight": weight}:
            return _show(corpus, names) + ("" if weight == 1 else f" × {weight:g}")
    return names.get(str(value), str(value))
