"""This module gives a base other entries, and renumbers every id that the rest of its file holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from wholeword.formats import json_parts
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import Step
from wholeword.formats.transformers_config import special_token_roles

Pair = tuple[str, str]


def named_tokens(base: LoadedTokenizer) -> list[str]:
    """Return the tokens that the base's file and config refer to by name, in the order of their ids."""
    layout, ids = base.layout, base.layout.all_ids
    named = {token.content for token in layout.added.values()}
    named.update(special_token_roles(base).values(), _template_tokens(layout.document.get("post_processor")))
    if layout.unknown_id is not None:
        named.add(str(base.tokenizer.id_to_token(layout.unknown_id)))
    return sorted(named & ids.keys(), key=ids.__getitem__)


def rebuild(
    base: LoadedTokenizer,
    entries: Sequence[str],
    merges: Iterable[Pair] = (),
    scores: Sequence[float] | None = None,
    **model_options: Any,
) -> LoadedTokenizer:
    """Return the base with these entries, which hold its `named_tokens`. Missing added tokens follow."""
    layout, ids = base.layout, {entry: index for index, entry in enumerate(entries)}
    model: dict[str, Any] = {"type": layout.kind, **layout.model, "vocab": dict(ids), **model_options}
    if layout.kind == "BPE":
        model["merges"] = list(merges)
    if scores is not None:
        model["vocab"] = list(zip(entries, scores, strict=True))
        if layout.unknown_id is not None:
            model["unk_id"] = ids[str(base.tokenizer.id_to_token(layout.unknown_id))]
    # The library numbers the added tokens that the model lacks in the same way.
    added = [
        {"id": ids.setdefault(it.content, len(ids)), **it.__getstate__()} for it in layout.added.values()
    ]
    document = layout.document | {
        "truncation": None,
        "padding": None,
        "added_tokens": sorted(added, key=lambda token: token["id"]),
        "post_processor": _renumbered(layout.document.get("post_processor"), ids),
        "model": model,
    }
    return LoadedTokenizer("wholeword", json_parts.as_bytes(document), base.config)


def _template_tokens(processor: Step | None) -> Iterator[str]:
    if processor:
        for inner in processor.get("processors", ()):
            yield from _template_tokens(inner)
        for special in processor.get("special_tokens", {}).values():
            yield from special["tokens"]
        yield from (processor[role][0] for role in ("cls", "sep") if role in processor)


def _renumbered(processor: Step | None, ids: Mapping[str, int]) -> Step | None:
    if not processor:
        return None
    changed: Step = {role: [it[0], ids[it[0]]] for role in ("cls", "sep") if (it := processor.get(role))}
    if "processors" in processor:
        changed["processors"] = [_renumbered(inner, ids) for inner in processor["processors"]]
    if "special_tokens" in processor:
        changed["special_tokens"] = {
            name: special | {"ids": [ids[token] for token in special["tokens"]]}
            for name, special in processor["special_tokens"].items()
        }
    return processor | changed
