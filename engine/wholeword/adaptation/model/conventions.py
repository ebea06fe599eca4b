"""This module gives a tokenizer the model's roles, its tokens around a text, and its chat template."""

import json
from dataclasses import replace
from typing import Any

from tokenizers import Tokenizer

from wholeword.adaptation.model.wording import list_some
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import ROLES, special_token_roles

Wrapping = list[tuple[str | int, int]]
"""These are the parts of an input with their type ids. A part is a special token or a text's number."""


def adopt_conventions(new: LoadedTokenizer, old: LoadedTokenizer) -> tuple[LoadedTokenizer, list[str]]:
    """Return `new` as the model of `old` needs it, and warnings. No id of `new` changes."""
    new, warnings = _restore_added_tokens(new, old)
    given = new.config.get("chat_template")
    if given and chat_templates(old) and not set(chat_templates(new)) <= set(chat_templates(old)):
        warnings.append(
            "The tokenizer has another chat template than the model, and the model's was kept. "
            "To change it, edit the adapted folder."
        )
    new = replace(new, config=_merged_config(new, old))
    return _with_wrapping(new, old), warnings


def counterpart(token: str, new: LoadedTokenizer, old: LoadedTokenizer) -> str | None:
    """Return the token of `new` that does an old special token's job: itself, or one in the same role."""
    if token in new.layout.all_ids:
        return token
    new_roles = special_token_roles(new)
    shared = (role for role, each in special_token_roles(old).items() if each == token and role in new_roles)
    return next((new_roles[role] for role in shared), None)


def chat_templates(tokenizer: LoadedTokenizer) -> list[str]:
    given = tokenizer.config.get("chat_template") or []
    return [given] if isinstance(given, str) else [each["template"] for each in given]


def wrapping(tokenizer: Tokenizer, *, is_pair: bool) -> Wrapping:
    encoding = tokenizer.encode("a", "a" if is_pair else None)
    parts: Wrapping = []
    for token, text, type_id in zip(encoding.tokens, encoding.sequence_ids, encoding.type_ids, strict=True):
        if text is None or (text, type_id) not in parts:
            parts.append((token if text is None else text, type_id))
    return parts


def wanted_wrapping(new: LoadedTokenizer, old: LoadedTokenizer, *, is_pair: bool) -> Wrapping:
    """Return the model's own wrapping in the new tokens. A token without a counterpart keeps its old name."""
    return [
        (counterpart(part, new, old) or part if isinstance(part, str) else part, type_id)
        for part, type_id in wrapping(old.tokenizer, is_pair=is_pair)
    ]


def _restore_added_tokens(new: LoadedTokenizer, old: LoadedTokenizer) -> tuple[LoadedTokenizer, list[str]]:
    """Append what a tokenizer class adds on loading, if `new` extends the model's bare vocabulary file."""
    added = dict(sorted(old.tokenizer.get_added_tokens_decoder().items()))
    missing = [token for token in added.values() if token.content not in new.layout.all_ids]
    ordinary = {entry: index for entry, index in old.layout.all_ids.items() if index not in added}
    if not missing or not ordinary.items() <= new.layout.all_ids.items():
        return new, []
    library = Tokenizer.from_buffer(new.definition)
    library.add_tokens(missing)
    warning = (
        f"The tokenizer lacked the model's {list_some(token.content for token in missing)}, which got ids "
        "after its last one. Use the tokenizer in the adapted folder."
    )
    return replace(new, definition=library.to_str().encode()), [warning]


def _merged_config(new: LoadedTokenizer, old: LoadedTokenizer) -> dict[str, Any]:
    """Prefer the model's settings, since those of a tokenizer made from a bare file are only guesses."""
    known, old_roles = new.layout.all_ids, special_token_roles(old)
    config = new.config | {key: it for key, it in old.config.items() if it is not None and key not in ROLES}
    roles = {role: found for role, it in old_roles.items() if (found := counterpart(it, new, old))}
    config |= roles | special_token_roles(new) | {role: it for role, it in old_roles.items() if it in known}
    # transformers would give a token that the vocabulary lacks an id beyond the model's rows.
    listed, named = list[str](), dict[str, str]()
    for given in (new.config, old.config):
        listed += given.get("additional_special_tokens", [])
        named |= given.get("extra_special_tokens", {})
    config["additional_special_tokens"] = [token for token in dict.fromkeys(listed) if token in known]
    config["extra_special_tokens"] = {role: token for role, token in named.items() if token in known}
    return config


def _with_wrapping(new: LoadedTokenizer, old: LoadedTokenizer) -> LoadedTokenizer:
    """Put the model's special tokens around texts and pairs, unless `new` chose others or lacks them."""
    single, pair = (wrapping(new.tokenizer, is_pair=is_pair) for is_pair in (False, True))
    wanted_single, wanted_pair = (wanted_wrapping(new, old, is_pair=is_pair) for is_pair in (False, True))
    ids = {it: new.layout.all_ids.get(it) for it, _ in wanted_single + wanted_pair if isinstance(it, str)}
    has_its_own = len(single) > 1 and single != wanted_single
    if not ids or None in ids.values() or has_its_own or (single, pair) == (wanted_single, wanted_pair):
        return new
    template = {
        "type": "TemplateProcessing",
        "single": _template_items(wanted_single),
        "pair": _template_items(wanted_pair),
        "special_tokens": {it: {"id": it, "ids": [index], "tokens": [it]} for it, index in ids.items()},
    }
    document = json.loads(new.definition)
    current = document.get("post_processor") or {}
    # A ByteLevel step only trims offsets, so it stays.
    kept = [step for step in current.get("processors", [current]) if step.get("type") == "ByteLevel"]
    document["post_processor"] = {"type": "Sequence", "processors": [*kept, template]} if kept else template
    return replace(new, definition=json.dumps(document, ensure_ascii=False).encode())


def _template_items(parts: Wrapping) -> list[dict[str, Any]]:
    return [
        {"SpecialToken": {"id": part, "type_id": type_id}}
        if isinstance(part, str)
        else {"Sequence": {"id": "AB"[part], "type_id": type_id}}
        for part, type_id in parts
    ]
