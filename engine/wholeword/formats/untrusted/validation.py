"""Keeps a stranger's tokenizer from hanging or crashing the process that serves it.

`vet` tries a file once, on import. No set of trials finds every text on which a pattern backtracks, so
`guarded` also keeps a tokenizer out of the calling process unless all its parts are known to be cheap.
"""

import base64
import math
import re
import string
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import IO, Any, TypeVar, get_type_hints
from weakref import WeakKeyDictionary

from pydantic import TypeAdapter, validate_call
from pydantic_core import to_jsonable_python

from wholeword.errors import TokenizerError
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer, Step
from wholeword.formats.untrusted.isolation import library_faults, run_isolated
from wholeword.formats.untrusted.safe_patterns import is_cheap_pattern
from wholeword.processes import Answer, qualified_name

Result = TypeVar("Result")

CALL_SECONDS = 20.0
MAX_GROWTH = 1024
"""Tokens for each character, characters for each token, and the length of an entry. Llama 3 reaches 256."""

_FIX = "Use the file as its publisher saved it, or choose another tokenizer."
_verdicts: WeakKeyDictionary[ParsedTokenizer, bool] = WeakKeyDictionary()


def guarded(function: Callable[..., Result], tokenizer: LoadedTokenizer, *arguments: Any) -> Result:
    """Call a top-level function on a tokenizer: here if that is safe, else in a child process."""
    if is_cheap(tokenizer.layout):
        return function(tokenizer, *arguments)
    call = qualified_name(function), to_jsonable_python(arguments)
    answer = run_isolated(_call, *call, data=[tokenizer.definition], seconds=CALL_SECONDS)
    result: Result = TypeAdapter(get_type_hints(function)["return"]).validate_python(answer.value)
    return result


def _call(definition: IO[bytes], function: str, arguments: list[Any]) -> Iterator[Answer]:
    """This runs in the child. The function's annotations turn its arguments from JSON back into objects."""
    result = validate_call(resolve_name(function))(LoadedTokenizer("", definition.read()), *arguments)
    yield Answer(to_jsonable_python(result))


def is_cheap(layout: ParsedTokenizer) -> bool:
    if layout not in _verdicts:
        _verdicts[layout] = _has_only_cheap_parts(layout)
    return _verdicts[layout]


def _has_only_cheap_parts(layout: ParsedTokenizer) -> bool:
    return (
        all(map(is_cheap_pattern, layout.patterns))
        and len(layout.steps) <= 16
        and math.prod(map(_growth, layout.normalizers + layout.pre_tokenizers)) <= 64
        and math.prod(map(_growth, layout.decoders)) <= 64
        and layout.model.get("max_input_chars_per_word", 0) <= MAX_GROWTH
        and max(map(len, layout.vocab), default=0) <= MAX_GROWTH
    )


def _growth(step: Step) -> int:
    """Roughly how many times longer a step can make a text."""
    if step.get("type") == "Precompiled":
        # A table of replacements: its size, a trie, and then their texts, each ending in NUL.
        table = base64.b64decode(step["precompiled_charsmap"] or "")
        texts = table[4 + int.from_bytes(table[:4], "little") :]
        return 1 + max(map(len, texts.split(b"\0"))) // 4
    return (
        2 if step.get("type") == "ByteLevel" else max(1, len(step.get("content") or step.get("prepend", "")))
    )


def check_growth(made: int, given: int) -> None:
    if made > MAX_GROWTH * (given + 1):
        raise TokenizerError(f"The tokenizer makes its input over {MAX_GROWTH:,} times longer.", _FIX)


def vet(tokenizer: LoadedTokenizer) -> None:
    """Raises for a file that fails on ordinary or awkward text. It may hang: call it in a child process."""
    with library_faults("The file is not a tokenizer that the tokenizers library can load"):
        library, layout = tokenizer.tokenizer, tokenizer.layout
    _check_ids(layout)
    with library_faults("The tokenizer fails on ordinary text"):
        for text in [*AWKWARD_TEXTS, *_runs(layout)]:
            ids = library.encode(text).ids
            check_growth(len(ids), len(text))
            check_growth(len(library.decode(ids, skip_special_tokens=False)), len(ids))
        ids = library.encode("One text.", "Another.").ids + library.encode("One text.").ids
    if missing := [each for each in ids if library.id_to_token(each) is None]:
        raise TokenizerError(f"The tokenizer's template gives the id {missing[0]}, which it lacks.", _FIX)


def _check_ids(layout: ParsedTokenizer) -> None:
    entries = layout.model["vocab"]
    if not entries:
        raise TokenizerError("The tokenizer has no entries.", _FIX)
    # The library walks every id up to the highest when it saves, and reports size their tables by it.
    if layout.kind != "Unigram" and (highest := max(entries.values())) > 2 * len(entries) + 1000:
        raise TokenizerError(f"The tokenizer has {len(entries):,} entries, but ids up to {highest:,}.", _FIX)


def _runs(layout: ParsedTokenizer) -> list[str]:
    """Long runs of one character with another after them, on which careless patterns backtrack."""
    if all(map(is_cheap_pattern, layout.patterns)):
        return []
    named = sorted(set(re.sub(r"\\p\{\w+\}", "", "".join(layout.patterns))))[:100]
    characters = dict.fromkeys([*string.printable, "é", "中", *named])
    return [character * 64 + ending for character in characters for ending in ("\x01", "é")]
