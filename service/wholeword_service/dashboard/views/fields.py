"""Build form fields from the models' schemas, so that a new field of the spec appears automatically."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from wholeword.errors import SpecError
from wholeword.operations import OPERATIONS, tokenizer_fields
from wholeword.presets import fill_defaults
from wholeword.spec import Spec
from wholeword_reports.views.formatting import ALGORITHMS

_REFERENCES = {
    **dict.fromkeys(tokenizer_fields(), "tokenizer"),
    "baselines": "tokenizers",
    "tokenizers": "tokenizers",
    "corpus": "corpus",
    "parallel": "corpus",
    "evaluate_on": "corpora",
    "corpora": "weights",
    "glossary": "glossary",
    "exclude": "glossary",
}
_KINDS = {"integer": "number", "number": "number", "boolean": "flag", "array": "words", "string": "text"}
_LABELS = {
    "vocab_size": "Vocabulary size",
    "corpora": "Blend corpora",
    "parallel": "Parallel corpus",
    "evaluate_on": "Also report on",
}
_DEFAULT_ALGORITHM = ALGORITHMS[str(fill_defaults(Spec()).algorithm)]
_HINTS = {
    "corpora": "Give a weight to each corpus to mix in. The one chosen above weighs 1 unless you say.",
    "special_tokens": "Separated by spaces. Those that the algorithm needs are added. An extension adds "
    "these to its base's.",
    "algorithm": f"Default: {_DEFAULT_ALGORITHM}, or that of the base tokenizer.",
}
_BASE_FIELDS = [operation.base_field for operation in OPERATIONS if operation.base_field]
_FIELDS_THAT_SET_DEFAULTS = ("preset", "algorithm", "lowercase", "focus", *_BASE_FIELDS)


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
    kind = _REFERENCES.get(name) or ("choice" if "enum" in schema else _KINDS[schema["type"]])
    options = [(each, ALGORITHMS.get(each, each)) for each in schema.get("enum", ())]
    if kind == "flag":
        options = [(True, "Yes"), (False, "No")]
    limits = {
        "min": schema.get("minimum", schema.get("exclusiveMinimum")),
        "max": schema.get("maximum"),
        "step": 1 if schema.get("type") == "integer" else "any",
    }
    label = _LABELS.get(name, name.replace("_", " ").capitalize())
    hint = _HINTS.get(name, outer.get("description", ""))
    return FormField(name, label, kind, hint, value, default, options, limits)


def chosen_values(spec: Spec) -> dict[str, Any]:
    """Return the values in a recorded spec that differ from their defaults.

    The form leaves the other fields empty, so that they follow a change of the algorithm or the preset.
    """
    values = spec.model_dump(mode="json")
    try:
        plain = fill_defaults(Spec(**{name: values[name] for name in _FIELDS_THAT_SET_DEFAULTS}))
    except SpecError:
        return values
    defaults, unset = plain.model_dump(mode="json"), Spec().model_dump(mode="json")
    return {
        name: value
        for name, value in values.items()
        if value != (unset if name in _FIELDS_THAT_SET_DEFAULTS else defaults)[name]
    }
