"""The fields of the spec and of the reading options as flags, so that the two cannot drift apart."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo
from typer import Option

from wholeword.reading.options import ReadOptions
from wholeword.spec import Spec

Function = TypeVar("Function", bound=Callable[..., Any])

NONE = "none"


class TermOptions(BaseModel):
    term_field: str | None = Field(default=None, description="The column with the terms. Default: detected.")
    term_encoding: str | None = Field(default=None, description="The glossary's encoding. Default: detected.")


class Flag(NamedTuple):
    """Where a flag is more than its field's name, type and description."""

    metavar: str | None = None
    usual_name: str | None = None
    """Listed first. The field's own name works too."""
    help: str | None = None


_FLAGS = {
    "corpora": Flag("FILE[:WEIGHT]", "--blend", "Another corpus to learn from, such as `news.jsonl:0.2`."),
    "special_tokens": Flag("TOKEN", "--special-token"),
    "focus_reference": Flag("TOKENIZER"),
    "glossary": Flag("FILE", "--terms"),
    "parallel": Flag("FILE"),
    "extend": Flag("TOKENIZER"),
    "baselines": Flag(
        "TOKENIZER",
        "--baseline",
        "A tokenizer to compare with, or `none`. Default: by algorithm and language.",
    ),
    "evaluate_on": Flag("FILE"),
    "language": Flag("CODE"),
    "deduplicate": Flag(help="Keep exact copies of a document."),
    "detect_languages": Flag(help="Leave a language that is not given unknown."),
}
_METAVARS = {int: "N", float: "X", str: "NAME"}
_HEADINGS: dict[type[BaseModel], str] = {
    Spec: "The spec",
    ReadOptions: "Reading files",
    TermOptions: "Reading the glossary",
}
_BETWEEN_TOKENS = re.compile(r"(?<=[>\]]),\s*(?=[<\[])|\s+")


def with_flags(*models: type[BaseModel]) -> Callable[[Function], Function]:
    """Give a command that takes `**flags` one flag for each field. One that is not given is `None`."""

    def decorate(command: Function) -> Function:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        added = [parameter for model in models for parameter in _parameters(model)]
        command.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        return command

    return decorate


def given_fields(flags: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: value for name, value in flags.items() if value is not None and value != []}
    if fields.get("baselines") == [NONE]:
        fields["baselines"] = []
    if tokens := fields.get("special_tokens"):
        fields["special_tokens"] = [each for text in tokens for each in _BETWEEN_TOKENS.split(text) if each]
    if "corpora" in fields:
        fields["corpora"] = list(map(_weighted, fields["corpora"]))
    return fields


def in_flags(text: str) -> str:
    """The engine's messages name fields, as in "set `text_field`". Here they should name flags."""
    return _field_names().sub(lambda match: _names(match[1])[0], text)


@cache
def _field_names() -> re.Pattern[str]:
    names = "|".join(name for model in _HEADINGS for name in model.model_fields)
    return re.compile(f"`({names})(?:\\.[\\w.]+)?`")


def _weighted(text: str) -> dict[str, Any]:
    reference, _, weight = text.rpartition(":")
    try:
        return {"id": reference, "weight": float(weight)} if reference else {"id": text}
    except ValueError:
        return {"id": text}


def _names(field: str) -> list[str]:
    usual = _FLAGS.get(field, Flag()).usual_name
    return [*filter(None, [usual]), f"--{field.replace('_', '-')}"]


def _parameters(model: type[BaseModel]) -> Iterator[inspect.Parameter]:
    for name, field in model.model_fields.items():
        kind, names, flag = _without_none(field.annotation), _names(name), _FLAGS.get(name, Flag())
        metavar, notes = flag.metavar or _METAVARS.get(kind), _default(field)
        if kind is bool:
            names = [_switch(names[0], field.default)]
        elif get_origin(kind) is list:
            kind, notes = list[str], "Repeat it for several."
        elif get_origin(kind) is Literal:
            # The model checks the value, so that the message is the same as in Python and the API.
            kind, metavar, notes = str, "NAME", f"{notes} One of: {', '.join(get_args(kind))}."
        description = " ".join(f"{in_flags(flag.help or field.description or '')} {notes}".split())
        option = Option(*names, metavar=metavar, help=description, rich_help_panel=_HEADINGS[model])
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        yield inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _switch(name: str, default: bool | None) -> str:
    """Only the forms that change something."""
    return f"{' ' if default else name}{'' if default is False else f'/--no-{name[2:]}'}"


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = (each for each in get_args(annotation) if each is not NoneType)
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _default(field: FieldInfo) -> str:
    is_evident = field.default is None or isinstance(field.default, bool)
    return "" if is_evident else f"Default: {field.default}."
