"""This module tries a stranger's tokenizer once, on import, and refuses one that fails or is unsound."""

import re
import string

from wholeword.errors import TokenizerError
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.formats.untrusted.safe_patterns import is_safe_pattern

MAX_GROWTH = 1024
"""This limits tokens per character, characters per token and an entry's length. Llama 3 reaches 256."""

_FIX = "Use the file as its publisher saved it, or choose another tokenizer."


def check_growth(made: int, given: int) -> None:
    if made > MAX_GROWTH * (given + 1):
        raise TokenizerError(f"The tokenizer makes its input over {MAX_GROWTH:,} times longer.", _FIX)


def validate_tokenizer(tokenizer: LoadedTokenizer) -> None:
    """Refuse a file that fails on ordinary or awkward text. This may hang, so call it in a child process."""
    with library_faults("The file is not a tokenizer that the tokenizers library can load"):
        library, parsed = tokenizer.tokenizer, tokenizer.layout
    _check_ids(parsed)
    with library_faults("The tokenizer fails on ordinary text"):
        for text in [*AWKWARD_TEXTS, *_backtracking_texts(parsed)]:
            ids = library.encode(text).ids
            check_growth(len(ids), len(text))
            check_growth(len(library.decode(ids, skip_special_tokens=False)), len(ids))
        ids = library.encode("One text.", "Another.").ids + library.encode("One text.").ids
    if missing := [each for each in ids if library.id_to_token(each) is None]:
        raise TokenizerError(f"The tokenizer's template gives the id {missing[0]}, which it lacks.", _FIX)


def _check_ids(parsed: ParsedTokenizer) -> None:
    entries = parsed.model["vocab"]
    if not entries:
        raise TokenizerError("The tokenizer has no entries.", _FIX)
    # The library walks every id up to the highest when it saves, and our reports allocate that many rows.
    if parsed.kind != "Unigram" and (highest := max(entries.values())) > 2 * len(entries) + 1000:
        raise TokenizerError(f"The tokenizer has {len(entries):,} entries, but ids up to {highest:,}.", _FIX)


def _backtracking_texts(parsed: ParsedTokenizer) -> list[str]:
    """Return long runs of one character followed by another, on which careless patterns backtrack."""
    if all(map(is_safe_pattern, parsed.patterns)):
        return []
    named = sorted(set(re.sub(r"\\p\{\w+\}", "", "".join(parsed.patterns))))[:100]
    characters = dict.fromkeys([*string.printable, "é", "中", *named])
    return [character * 64 + ending for character in characters for ending in ("\x01", "é")]
