"""This module spells one tokenizer's entries in the ids of another. New embeddings start from those ids."""

import json
from collections.abc import Mapping

from wholeword.formats.encoding.pieces import entry_bytes
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.formats.transformers_config import special_token_roles
from wholeword.training.byte_level import spell_bytes

ID_MAP_FILE = "new_tokens.json"
ID_MAP_VERSION = 1


def keeps_ids(new: LoadedTokenizer, old: LoadedTokenizer) -> bool:
    """Return whether `new` extends `old`, that is, gives each of its tokens the same id."""
    return old.layout.all_ids.items() <= new.layout.all_ids.items()


def is_trimmed(new: LoadedTokenizer, old: LoadedTokenizer) -> bool:
    """Return whether `new` has only some of the tokens of `old`, and no other."""
    is_alike = _spelling_rules(new.layout) == _spelling_rules(old.layout)
    return is_alike and new.layout.all_ids.keys() < old.layout.all_ids.keys()


def map_ids(new: LoadedTokenizer, old: LoadedTokenizer) -> dict[int, list[int]]:
    """Map each id whose meaning is new to the old ids that spell it, or to none if `old` cannot spell it."""
    known, parsed = old.layout.all_ids, new.layout
    is_alike = _spelling_rules(parsed) == _spelling_rules(old.layout)
    parts = {parsed.joined(*pair): pair for pair in parsed.merges} if is_alike and keeps_ids(new, old) else {}
    old_roles = special_token_roles(old)
    by_role = {
        it: old_roles[role] for role, it in reversed(special_token_roles(new).items()) if role in old_roles
    }

    def spell(entry: str, index: int | None = None) -> list[int]:
        if index in parsed.added and parsed.added[index].special:
            counterpart = entry if entry in known else by_role.get(entry)
            return [known[counterpart]] if counterpart in known else []
        if entry in known and is_alike:
            return [known[entry]]
        if entry in parts:
            return [each for part in parts[entry] for each in spell(part)]
        ids = _encode_fragment(
            old, entry.encode() if index in parsed.added else _bytes_with_space(parsed, entry)
        )
        return [each for each in ids if each != old.layout.unknown_id]

    spelled = {index: spell(entry, index) for entry, index in new.layout.all_ids.items()}
    return {index: spelled[index] for index in sorted(spelled) if spelled[index] != [index]}


def id_map_file(base: LoadedTokenizer, mapped: Mapping[int, list[int]]) -> bytes:
    content = {"schema_version": ID_MAP_VERSION, "base_sha256": base.sha256, "old_ids": mapped}
    return (json.dumps(content) + "\n").encode()


def _spelling_rules(parsed: ParsedTokenizer) -> tuple[object, ...]:
    return parsed.byte_level, parsed.space_mark, parsed.prefix, parsed.suffix


def _bytes_with_space(parsed: ParsedTokenizer, entry: str) -> bytes:
    """Return an entry's bytes, after a space if its family's markers say that it starts a word."""
    if parsed.prefix and entry.startswith(parsed.prefix) and entry != parsed.prefix:
        return entry_bytes(parsed, entry[len(parsed.prefix) :])
    if parsed.prefix:
        return b" " + entry_bytes(parsed, entry)
    if parsed.suffix and entry.endswith(parsed.suffix):
        return b" " + entry_bytes(parsed, entry.removesuffix(parsed.suffix))
    return entry_bytes(parsed, entry)


def _encode_fragment(old: LoadedTokenizer, raw: bytes) -> list[int]:
    """Encode part of a word. Unlike `encode`, this does not treat the start of the text as a word's start."""
    parsed, library = old.layout, old.tokenizer
    try:
        text = raw.decode()
    except UnicodeDecodeError:
        if parsed.byte_level:
            return [token.id for token in library.model.tokenize(spell_bytes(raw))]
        return [parsed.vocab[name] for byte in raw if (name := f"<0x{byte:02X}>") in parsed.vocab]
    normalized = library.normalizer.normalize_str(text) if library.normalizer else text
    if parsed.byte_level:
        return [token.id for token in library.model.tokenize(spell_bytes(normalized.encode()))]
    if mark := parsed.space_mark:
        word = mark * (len(text) - len(text.lstrip(" "))) + normalized.replace(" ", mark).lstrip(mark)
        return [token.id for token in library.model.tokenize(word)]
    inside = _match_continuation(parsed, normalized) if parsed.prefix and not text.startswith(" ") else []
    return inside or library.encode(text, add_special_tokens=False).ids


def _match_continuation(parsed: ParsedTokenizer, rest: str) -> list[int]:
    """Return WordPiece's longest matches for text that continues a word."""
    ids = []
    while rest:
        end = next((end for end in range(len(rest), 0, -1) if parsed.prefix + rest[:end] in parsed.vocab), 0)
        if not end:
            return []
        ids.append(parsed.vocab[parsed.prefix + rest[:end]])
        rest = rest[end:]
    return ids
