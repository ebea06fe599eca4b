"""This module runs a tokenizer in a child process unless all its parts are known to be safe.

Validation on import is not enough, because no set of trials finds every text on which a pattern backtracks.
"""

import base64
import math
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import IO, Any, TypeVar, get_type_hints
from weakref import WeakKeyDictionary

from pydantic import TypeAdapter, validate_call
from pydantic_core import to_jsonable_python

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer, Step
from wholeword.formats.untrusted.isolation import run_isolated
from wholeword.formats.untrusted.safe_patterns import is_safe_pattern
from wholeword.formats.untrusted.validation import MAX_GROWTH
from wholeword.processes import Answer, qualified_name

Result = TypeVar("Result")

CALL_SECONDS = 20.0

_is_safe: WeakKeyDictionary[ParsedTokenizer, bool] = WeakKeyDictionary()


def call_safely(function: Callable[..., Result], tokenizer: LoadedTokenizer, *arguments: Any) -> Result:
    """Call a top-level function on a tokenizer, in this process if that is safe and otherwise in a child."""
    if is_safe(tokenizer.layout):
        return function(tokenizer, *arguments)
    call = qualified_name(function), to_jsonable_python(arguments)
    answer = run_isolated(_call, *call, data=[tokenizer.definition], seconds=CALL_SECONDS)
    result: Result = TypeAdapter(get_type_hints(function)["return"]).validate_python(answer.value)
    return result


def _call(definition: IO[bytes], function: str, arguments: list[Any]) -> Iterator[Answer]:
    """This runs in the child. The function's annotations turn its arguments from JSON back into objects."""
    result = validate_call(resolve_name(function))(LoadedTokenizer("", definition.read()), *arguments)
    yield Answer(to_jsonable_python(result))


def is_safe(parsed: ParsedTokenizer) -> bool:
    if parsed not in _is_safe:
        _is_safe[parsed] = _has_only_safe_parts(parsed)
    return _is_safe[parsed]


def _has_only_safe_parts(parsed: ParsedTokenizer) -> bool:
    return (
        all(map(is_safe_pattern, parsed.patterns))
        and len(parsed.steps) <= 16
        and math.prod(map(_growth, parsed.normalizers + parsed.pre_tokenizers)) <= 64
        and math.prod(map(_growth, parsed.decoders)) <= 64
        and parsed.model.get("max_input_chars_per_word", 0) <= MAX_GROWTH
        and max(map(len, parsed.vocab), default=0) <= MAX_GROWTH
    )


def _growth(step: Step) -> int:
    """Estimate how many times longer a step can make a text."""
    if step.get("type") == "Precompiled":
        # The table holds the size of a trie, the trie, and then the replacements, each ending in NUL.
        table = base64.b64decode(step["precompiled_charsmap"] or "")
        texts = table[4 + int.from_bytes(table[:4], "little") :]
        return 1 + max(map(len, texts.split(b"\0"))) // 4
    if step.get("type") == "ByteLevel":
        return 2
    return max(1, len(step.get("content") or step.get("prepend", "")))
