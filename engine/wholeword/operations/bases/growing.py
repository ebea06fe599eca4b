"""This module appends entries to a `tokenizer.json`, and leaves all else in it as it was."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.training.vocabulary import Merge

JOIN_BONUS = 0.01
"""A new Unigram piece scores this much above its old pieces for each join, so that it just beats them."""


class Addition(NamedTuple):
    entry: str
    merge: Merge | None = None
    """In BPE, this merge makes the entry."""
    score: float = 0.0
    """In Unigram, this is the entry's log probability."""
    is_term: bool = False


def grow(tokenizer: LoadedTokenizer, additions: Sequence[Addition], **replaced: Any) -> LoadedTokenizer:
    """Return the tokenizer with the additions. `replaced` gives other parts of the file by their keys."""
    layout = tokenizer.layout
    # Added tokens outside the model's own entries would be renumbered on loading once those grow.
    outside = {
        it.content: index for index, it in sorted(layout.added.items()) if it.content not in layout.vocab
    }
    first = next_id(tokenizer)
    ids = outside | {addition.entry: index for index, addition in enumerate(additions, first)}
    model: dict[str, Any] = {"type": layout.kind, **layout.model}
    if layout.kind == "Unigram":
        scored = [(addition.entry, addition.score) for addition in additions]
        lowest = lowest_score(tokenizer)
        model["vocab"] = [*model["vocab"], *((entry, lowest) for entry in outside), *scored]
    else:
        model["vocab"] = layout.vocab | ids
    if layout.kind == "BPE":
        model["merges"] = [*layout.merges, *(it.merge[:2] for it in additions if it.merge)]
    added = [{"id": index, **token.__getstate__()} for index, token in sorted(layout.added.items())]
    document = layout.document | {"truncation": None, "padding": None, "added_tokens": added, "model": model}
    return LoadedTokenizer(tokenizer.name, orjson.dumps(document | replaced), tokenizer.config)


def next_id(tokenizer: LoadedTokenizer) -> int:
    layout = tokenizer.layout
    highest = len(layout.model["vocab"]) - 1 if layout.kind == "Unigram" else max(layout.vocab.values())
    return max([highest, *layout.added]) + 1


def lowest_score(tokenizer: LoadedTokenizer) -> float:
    """Return Unigram's lowest score. Skip byte pieces, which may be far lower to keep text from matching."""
    layout = tokenizer.layout
    if layout.kind != "Unigram":
        return 0.0
    return float(min(score for entry, score in layout.model["vocab"] if not entry.startswith("<0x")))
