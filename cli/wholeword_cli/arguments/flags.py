"""Generate flags from the fields of the spec and of the reading options, so that they cannot drift apart."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo
from typer import Option

from wholeword.advice.spec import AdviceOptions
from wholeword.checking.result import Thresholds
from wholeword.operations import tokenizer_fields
from wholeword.reading.options import ReadOptions
from wholeword.spec import Spec

Function = TypeVar("Function", bound=Callable[..., Any])

NONE = "none"


class TermOptions(BaseModel):
    term_field: str | None = Field(
        default=None, description="Read the terms from this column. By default, it is detected."
    )
    term_encoding: str | None = Field(
        default=None, description="Decode the glossary with this encoding. By default, it is detected."
    )


class Flag(NamedTuple):
    """This overrides what a flag would take from its field's name, type and description."""

    metavar: str | None = None
    preferred_name: str | None = None
    """The help lists this name first. The field's own name works too."""
    help: str | None = None


_FLAGS = {
    **dict.fromkeys(tokenizer_fields(), Flag("TOKENIZER")),
    "corpora": Flag("FILE[:WEIGHT]", "--blend", "Also learn from this corpus, as in `news.jsonl:0.2`."),
    "special_tokens": Flag("TOKEN", "--special-token"),
    "glossary": Flag("FILE", "--terms"),
    "exclude": Flag("FILE"),
    "parallel": Flag("FILE"),
    "baselines": Flag(
        "TOKENIZER",
        "--baseline",
        "Compare with this tokenizer, or with `none`. The default depends on the algorithm and language.",
    ),
    "evaluate_on": Flag("FILE"),
    "models": Flag("TOKENIZER", "--model"),
    "general": Flag("FILE"),
    "new_tokens": Flag("N"),
    "language": Flag("CODE"),
    "deduplicate": Flag(help="Keep exact copies of a document."),
    "detect_languages": Flag(help="Do not detect the language of documents that name none."),
}
_METAVARS = {int: "N", float: "X", str: "NAME"}
_HEADINGS: dict[type[BaseModel], str] = {
    Spec: "The spec",
    Thresholds: "Thresholds",
    AdviceOptions: "What to try",
    ReadOptions: "Reading files",
    TermOptions: "Reading the glossary",
}
_BETWEEN_TOKENS = re.compile(r"(?<=[>\]]),\s*(?=[<\[])|\s+")


def with_flags(*models: type[BaseModel]) -> Callable[[Function], Function]:
    """Add one flag for each field to a command that takes `**flags`. A flag that is not given is `None`."""

    def decorate(command: Function) -> Function:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        added = [parameter for model in models for parameter in _parameters(model)]
        command.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        return command

    return decorate


def given_fields(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return the flags that the user gave, converted to the values that the fields take."""
    fields = {name: value for name, value in flags.items() if value is not None and value != []}
    if fields.get("baselines") == [NONE]:
        fields["baselines"] = []
    if tokens := fields.get("special_tokens"):
        fields["special_tokens"] = [each for text in tokens for each in _BETWEEN_TOKENS.split(text) if each]
    if "corpora" in fields:
        fields["corpora"] = list(map(_parse_blend, fields["corpora"]))
    return fields


def fields_to_flags(text: str) -> str:
    """Replace field names in a message with flags, so that `text_field` becomes --text-field."""
    return _field_names().sub(lambda match: _names(match[1])[0], text)


@cache
def _field_names() -> re.Pattern[str]:
    fields = (name for model in _HEADINGS for name in model.model_fields)
    names = "|".join([*fields, "out", "repo", "public", "yes", "offline"])
    return re.compile(f"`({names})(?:\\.[\\w.]+)?`")


def _parse_blend(text: str) -> dict[str, Any]:
    """Parse `FILE[:WEIGHT]`. A colon that no number follows is part of the path."""
    reference, _, weight = text.rpartition(":")
    try:
        return {"id": reference, "weight": float(weight)} if reference else {"id": text}
    except ValueError:
        return {"id": text}


def _names(field: str) -> list[str]:
    usual = _FLAGS.get(field, Flag()).preferred_name
    return [*filter(None, [usual]), f"--{field.replace('_', '-')}"]


def _parameters(model: type[BaseModel]) -> Iterator[inspect.Parameter]:
    for name, field in model.model_fields.items():
        kind, names, flag = _without_none(field.annotation), _names(name), _FLAGS.get(name, Flag())
        metavar, notes = flag.metavar or _METAVARS.get(kind), _default(field)
        if kind is bool:
            names = [_boolean_flag(names[0], field.default)]
        elif get_origin(kind) is list:
            kind, notes = list[str], "Repeat the flag to give several."
        elif get_origin(kind) is Literal:
            # The model checks the value, so that the message is the same as in Python and the API.
            kind, metavar, notes = str, "NAME", f"{notes} Choose from {', '.join(get_args(kind))}."
        description = " ".join(f"{fields_to_flags(flag.help or field.description or '')} {notes}".split())
        option = Option(*names, metavar=metavar, help=description, rich_help_panel=_HEADINGS[model])
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        yield inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _boolean_flag(name: str, default: bool | None) -> str:
    """Declare `--name`, `--no-name` or both, leaving out a form that only repeats the default."""
    return f"{' ' if default else name}{'' if default is False else f'/--no-{name[2:]}'}"


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = (each for each in get_args(annotation) if each is not NoneType)
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _default(field: FieldInfo) -> str:
    is_evident = field.default is None or isinstance(field.default, bool)
    return "" if is_evident else f"The default is {field.default}."
