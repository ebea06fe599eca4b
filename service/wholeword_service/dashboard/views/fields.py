"""Build form fields from the models' schemas, so that a new field of the spec appears automatically."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from wholeword.errors import SpecError
from wholeword.operations import tokenizer_fields
from wholeword.operations.extend import DEFAULT_NEW_TOKENS
from wholeword.presets import fill_defaults
from wholeword.spec import Spec
from wholeword_reports.views.formatting import ALGORITHMS
from wholeword_service.dashboard.views.wording import label_of

_REFERENCES = {
    **dict.fromkeys(tokenizer_fields(), "tokenizer"),
    "baselines": "tokenizers",
    "tokenizers": "tokenizers",
    "models": "tokenizers",
    "corpus": "corpus",
    "general": "corpus",
    "parallel": "corpus",
    "evaluate_on": "corpora",
    "corpora": "weights",
    "glossary": "glossary",
    "exclude": "glossary",
    "terms": "lines",
}
_KINDS = {"integer": "number", "number": "number", "boolean": "flag", "array": "words", "string": "text"}
_DEFAULT_ALGORITHM = ALGORITHMS[str(fill_defaults(Spec()).algorithm)]
_HINTS = {
    "special_tokens": "Separated by spaces or commas. Those that the algorithm needs are added. An extension "
    "adds these to its base's.",
    "algorithm": f"Default: {_DEFAULT_ALGORITHM}.",
    "focus_reference": "The general tokenizer that decides what is jargon.",
    "extend": "Add entries to a model's tokenizer",
    "like": "A new vocabulary with a model's split and templates",
    "trim": "Shrink a model's tokenizer to what your text needs",
    "phrases": "The share of new entries that may hold several words, from 0 to 1. They save more "
    "tokens, but a model needs more training for them.",
    "new_tokens": f"The number of entries to add. Default: {DEFAULT_NEW_TOKENS}.",
}


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    kind: str
    """This selects the control that the template draws."""
    hint: str
    value: Any = None
    default: Any = None
    options: list[tuple[Any, str]] = field(default_factory=list)
    limits: dict[str, Any] = field(default_factory=dict)
    """These are the attributes of a number's input element."""


def form_fields(model: type[BaseModel], values: Mapping[str, Any] | None = None) -> dict[str, FormField]:
    properties = model.model_json_schema()["properties"]
    return {name: _field(name, schema, (values or {}).get(name)) for name, schema in properties.items()}


def _field(name: str, outer: Mapping[str, Any], value: Any) -> FormField:
    schema, default = outer.get("anyOf", [outer])[0], outer.get("default")
    kind = _REFERENCES.get(name) or _KINDS[schema["type"]]
    if schema.get("items", {}).get("type") == "integer":
        kind = "numbers"
    options = [(each, ALGORITHMS.get(each, each)) for each in schema.get("enum", ())]
    if kind == "flag":
        options = [(True, "Yes"), (False, "No")]
    limits = {
        "min": schema.get("minimum", schema.get("exclusiveMinimum")),
        "max": schema.get("maximum"),
        "step": 1 if schema.get("type") == "integer" else "any",
    }
    hint = _HINTS.get(name, outer.get("description", ""))
    return FormField(name, label_of(name), kind, hint, value, default, options, limits)


def chosen_values(spec: Spec) -> dict[str, Any]:
    """Return the values of a spec that its defaults would not give anyway.

    The form leaves the other fields empty, so that they follow a change of the algorithm or the preset.
    """
    values = spec.model_dump(mode="json", exclude_defaults=True)
    filled = _filled(values)
    for name in list(values):
        rest = {other: value for other, value in values.items() if other != name}
        if filled and _filled(rest) == filled:
            values = rest
    return values


def _filled(values: Mapping[str, Any]) -> Spec | None:
    try:
        return fill_defaults(Spec(**values))
    except SpecError:
        return None
