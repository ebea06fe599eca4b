"""What outside programs rely on, as data; and the changes between two versions that would break them."""

import dataclasses
import inspect
import re
from importlib import import_module
from tempfile import TemporaryDirectory

from hypothesis import find, settings, strategies
from hypothesis.errors import NoSuchExample
from pydantic import BaseModel

from support.command_reference import commands
from wholeword_service.app import create_app
from wholeword_service.backend import Backend
from wholeword_service.settings import Settings

PUBLIC_MODULES = ("wholeword", "wholeword_cli", "wholeword_service.schemas")
_PROSE = ("description", "title", "summary", "examples", "tags")
_BOUNDS = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems"), 1),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems"), -1),
}


def current_interface():
    with TemporaryDirectory() as folder:
        backend = Backend(Settings(data_dir=folder, database_url=None, broker_url=None))
        document = create_app(backend).openapi()
    names = {f"WHOLEWORD_{name.upper()}": None for name in Settings.model_fields}
    for path, command in commands():
        names |= {path: None, **{f"{path} {flag}": None for flag in _flags(command)}}
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            names |= _names_in(f"{module.__name__}.{name}", getattr(module, name))
    return {"openapi": _without_prose(document), "names": dict(sorted(names.items()))}


def _flags(command):
    return [flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-"]


def _without_prose(value, holds_names=False):
    if isinstance(value, dict):
        kept = {key: each for key, each in value.items() if holds_names or key not in _PROSE}
        return {
            key: _without_prose(each, key == "properties" and not holds_names) for key, each in kept.items()
        }
    return [_without_prose(each) for each in value] if isinstance(value, list) else value


def _names_in(path, thing):
    """Each public name, with its parameters if it is a function."""
    if inspect.isfunction(thing):
        return {path: parameters_of(thing)}
    names = {path: None}
    if inspect.isclass(thing):
        fields = list(thing.model_fields) if issubclass(thing, BaseModel) else []
        fields += [each.name for each in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        names |= {f"{path}.{field}": None for field in fields}
        for owner in reversed([each for each in thing.__mro__ if each.__module__.startswith("wholeword")]):
            for name, member in vars(owner).items():
                is_constructor = name == "__init__" and not fields
                if (is_constructor or not name.startswith(("_", "model_"))) and name not in fields:
                    names[f"{path}.{name}"] = parameters_of(member) if inspect.isfunction(member) else None
    return names


def parameters_of(function):
    """Spelled as in a signature: `files`, `out=`, `*`, `report=`, `**`."""
    spelled = []
    for each in inspect.signature(function).parameters.values():
        if each.kind in (each.KEYWORD_ONLY, each.VAR_POSITIONAL) and "*" not in spelled:
            spelled.append("*")
        if each.kind == each.VAR_KEYWORD:
            spelled += ["**"] if "*" in spelled else ["*", "**"]
        elif each.kind != each.VAR_POSITIONAL:
            spelled.append(each.name + "=" * (each.default is not each.empty))
    return spelled


def breaking_changes(old, new):
    return [*_broken_names(old["names"], new["names"]), *_Documents(old["openapi"], new["openapi"]).breaks()]


def _broken_names(old, new):
    for name, parameters in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif parameters is not None and not _takes_the_same_calls(parameters, new[name] or []):
            yield f"{name} took {parameters}, and now takes {new[name]}"


def _takes_the_same_calls(old, new):
    def positional(parameters):
        return [each.rstrip("=") for each in [*parameters, "*"][: [*parameters, "*"].index("*")]]

    keeps_order = positional(new)[: len(positional(old))] == positional(old)
    keeps_each = all(each == "*" or each in new or f"{each}=" in new for each in old)
    return keeps_order and keeps_each and all(each.endswith(("=", "*")) or each in old for each in new)


class _Documents:
    """A request may come to accept more, and a response to hold more fields and more values of an enum."""

    def __init__(self, old, new):
        self._old, self._new = old, new

    def breaks(self):
        for path, operations in self._old["paths"].items():
            for method, old in operations.items():
                place, new = f"{method.upper()} {path}", self._new["paths"].get(path, {}).get(method)
                if new is None or new["operationId"] != old["operationId"]:
                    yield f"{place} is gone, or has another operationId"
                    continue
                for part, is_request in ((_request, True), (_responses, False)):
                    for name, schema in part(old).items():
                        if name in part(new):
                            yield from self._compare(f"{place} {name}", schema, part(new)[name], is_request)
                        else:
                            yield f"{place} {name} is gone"

    def _compare(self, place, old, new, is_request):
        """Each shape that the sender may send must fit one that the receiver expects."""
        olds, news = (
            _shapes(self._old, old),
            _shapes(self._new, new if is_request else _known_models(old, new)),
        )
        pairs = (
            [[(o, n) for n in news] for o in olds] if is_request else [[(o, n) for o in olds] for n in news]
        )
        for candidates in pairs:
            alike = [(o, n) for o, n in candidates if o.get("type") == n.get("type")]
            faults = [list(self._compare_shapes(place, o, n, is_request)) for o, n in alike]
            yield from min(faults, key=len, default=[f"{place} has another type"])
        if is_request and old.get("default") not in (None, new.get("default")):
            yield f"{place} has another default"

    def _compare_shapes(self, place, old, new, is_request):
        if _values(new) and not (_values(old) and set(_values(old)) <= set(_values(new))):
            yield f"{place} has lost values"
        was, now = set(old.get("required", ())), set(new.get("required", ()))
        for name in sorted(now - was if is_request else (was - now) & set(new.get("properties", ()))):
            yield f"{place}.{name} has become {'required' if is_request else 'optional'}"
        for name, schema in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self._compare(f"{place}.{name}", schema, new["properties"][name], is_request)
            else:
                yield f"{place}.{name} is gone"
        for inner in ("items", "additionalProperties"):
            if isinstance(old.get(inner), dict) and isinstance(new.get(inner), dict):
                yield from self._compare(f"{place}[]", old[inner], new[inner], is_request)
        if is_request and _is_stricter(old, new):
            yield f"{place} accepts less"


def _request(operation):
    listed = operation.get("parameters", [])
    parameters = {
        "properties": {each["name"]: each["schema"] for each in listed},
        "required": [each["name"] for each in listed if each.get("required")],
    }
    bodies = operation.get("requestBody", {}).get("content", {})
    return {"parameters": parameters, **{kind: body.get("schema", {}) for kind, body in bodies.items()}}


def _responses(operation):
    return {
        f"{status} {kind}": body.get("schema", {})
        for status, response in operation["responses"].items()
        for kind, body in response.get("content", {}).items()
    }


def _shapes(document, schema):
    if "$ref" in schema:
        return _shapes(document, document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    return [shape for each in schema.get("anyOf", ()) for shape in _shapes(document, each)] or [schema]


def _known_models(old, new):
    """Leave out the models that a union of models has gained. Each comes with a new kind of job."""
    models = old.get("anyOf", [])
    is_wider = len(models) > 1 and all("$ref" in it and it in new.get("anyOf", ()) for it in models)
    return {"anyOf": [it for it in new["anyOf"] if it in models or "$ref" not in it]} if is_wider else new


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _is_stricter(old, new):
    tighter = (
        name not in old or sign * new[name] > sign * old[name]
        for name, sign in _BOUNDS.items()
        if name in new
    )
    return any(tighter) or _matches_less(old.get("pattern", ""), new.get("pattern", ""))


def _matches_less(old, new):
    """Search for a text that only the old pattern matches."""
    if new in ("", old):
        return False
    try:
        seeded = settings(derandomize=True, database=None, max_examples=300)
        find(strategies.from_regex(old), lambda text: not re.search(new, text), settings=seeded)
    except NoSuchExample:
        return False
    return True
