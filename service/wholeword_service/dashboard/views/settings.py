"""Put the settings of compared tokenizers side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wholeword_reports.views.formatting import algorithm_name, count
from wholeword_service.dashboard.views.wording import label_of
from wholeword_service.resources.names import table_of

_ITEMS_SHOWN = 12


@dataclass(frozen=True)
class Setting:
    label: str
    values: list[str | None]
    """A value that is not known is `None`."""
    is_alike: bool
    """The setting is known for every tokenizer, and is the same."""


def compare_settings(columns: Sequence[Mapping[str, Any]], names: Mapping[str, str]) -> list[Setting]:
    """Return one row for each setting that any column knows. `names` has the names that ids stand for."""
    return [
        Setting(
            label_of(name),
            [_show(column[name], names) if name in column else None for column in columns],
            all(name in column and column[name] == columns[0][name] for column in columns),
        )
        for name in dict.fromkeys(name for column in columns for name in column)
    ]


def _show(value: Any, names: Mapping[str, str]) -> str:
    match value:
        case None | []:
            return "none"
        case bool():
            return "yes" if value else "no"
        case int():
            return count(value)
        case float():
            return f"{value:g}"
        case list():
            more = f" and {count(len(value) - _ITEMS_SHOWN)} more" if value[_ITEMS_SHOWN:] else ""
            return ", ".join(_show(each, names) for each in value[:_ITEMS_SHOWN]) + more
        case {"id": corpus, "weight": weight}:
            return _show(corpus, names) + ("" if weight == 1 else f" × {weight:g}")
        case str() if table := table_of(value):
            return names.get(value, f"a deleted {table.resource}")
    return algorithm_name(str(value))
