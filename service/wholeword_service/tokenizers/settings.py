"""Record the settings of compared tokenizers, so that a comparison still has them when one is deleted."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import orjson
from pydantic import BaseModel
from xxhash import xxh32_hexdigest

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import Step
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import ComparisonRow, Json, TokenizerRow
from wholeword_service.errors import NotFoundError
from wholeword_service.resources.names import ID, names_of
from wholeword_service.tokenizers.storing import open_tokenizer

_ARTIFACT = "settings"
_NOT_OF_TRAINING = {
    *("baselines", "evaluate_on", "hidden_size"),
    *("algorithm", "vocab_size", "lowercase", "normalization", "byte_fallback", "special_tokens", "template"),
    "add_prefix_space",
}
"""The first fields only shape the report, and the file tells the others."""
_OFFSETS_ONLY = ("type", "trim_offsets")
_LONGEST_VALUE = 24


class TokenizerSettings(BaseModel):
    """A part that is not known is empty."""

    file: Json = {}
    training: Json = {}
    names: dict[str, str] = {}
    """These were the names of the resources whose ids are in `training`."""


def pack_settings(scope: Scope, contenders: Sequence[Json]) -> dict[str, bytes]:
    """Return the artifact that a comparison stores."""
    return {_ARTIFACT: orjson.dumps([each.model_dump() for each in _read(scope, contenders)])}


def compared_settings(scope: Scope, comparison_id: str) -> list[TokenizerSettings]:
    """Return the settings in the report's order. Release 0.1.0 recorded none, so those are read now."""
    with scope.reading() as session:
        row = resources.find(session, scope, ComparisonRow, comparison_id)
        packed = resources.read_artifact(session, row, _ARTIFACT)
    if packed is None:
        return _read(scope, row.details["contenders"])
    return list(map(TokenizerSettings.model_validate, orjson.loads(packed)))


def _read(scope: Scope, contenders: Sequence[Json]) -> list[TokenizerSettings]:
    found = [TokenizerSettings() for _ in contenders]
    for settings, contender in zip(found, contenders, strict=True):
        with suppress(NotFoundError):
            settings.file = _from_file(open_tokenizer(scope, contender["tokenizer_id"]))
            with scope.reading() as session:
                details = resources.find(session, scope, TokenizerRow, contender["tokenizer_id"]).details
                spec = details.get("spec", {})
                settings.training = {name: it for name, it in spec.items() if name not in _NOT_OF_TRAINING}
                current = names_of(session, scope, re.findall(ID, str(settings.training)))
                settings.names = details.get("names", {}) | current
    return found


def _from_file(tokenizer: LoadedTokenizer) -> Json:
    layout = tokenizer.layout
    return {
        "algorithm": layout.algorithm or "word-level",
        "lowercase": layout.lowercases,
        "removes_accents": any(map(_removes_accents, layout.normalizers)),
        "normalization": _describe(layout.normalizers),
        "splitting": _describe(layout.pre_tokenizers),
        "byte_fallback": layout.byte_fallback,
        "whole_words_before_merges": layout.ignore_merges,
        "special_tokens": [token.content for token in layout.added.values() if token.special],
        "tokens_around_a_text": tokenizer.tokenizer.encode("").tokens,
    }


def _removes_accents(step: Step) -> bool:
    # Where BERT's normaliser does not say, it removes accents if it changes the case.
    stated = step.get("strip_accents")
    return step.get("type") == "StripAccents" or bool(step.get("lowercase") if stated is None else stated)


def _describe(steps: Iterable[Step]) -> list[str]:
    described = []
    for step in steps:
        chosen = (_option(name, it) for name, it in sorted(step.items()) if it and name not in _OFFSETS_ONLY)
        options = ", ".join(chosen)
        described.append(f"{step.get('type')} ({options})" if options else str(step.get("type")))
    return described


def _option(name: str, value: Any) -> str:
    """Describe a step's option. A long value, such as a pattern, is told from others by its checksum."""
    text = "".join(map(str, value.values())) if isinstance(value, dict) else str(value)
    shown = f"#{xxh32_hexdigest(text.encode())}" if len(text) > _LONGEST_VALUE else f"“{text}”"
    return name.replace("_", " ") + ("" if value is True else f" {shown}")
