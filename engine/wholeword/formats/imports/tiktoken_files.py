"""This module converts tiktoken's ranks to a `tokenizer.json` that gives the same ids."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.imports.known_ranks import RankSettings, assumed_settings, settings_of_maker
from wholeword.formats.imports.merges_from_ranks import merges_from_ranks
from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.tiktoken_format import count_missing_bytes, for_oniguruma, tiktoken_encoder
from wholeword.training.byte_level import spell_bytes

MAX_UNUSED_IDS = 100_000

_FIX = "Download the file again."


def choose_settings(ranks: Mapping[bytes, int], given: Mapping[str, Any]) -> tuple[RankSettings, list[str]]:
    """Return the settings for a file of ranks, and warnings about what had to be assumed."""
    if "pat_str" in given:
        return RankSettings("", given["pat_str"], given.get("special_tokens", {})), []
    if settings := settings_of_maker(ranks):
        return settings, [
            f"These are the ranks of {settings.name}, so its split pattern and special tokens were assumed. "
            "They hold no chat template, and some releases name other special tokens: for those, import the "
            "model's tokenizer.json with its config."
        ]
    settings = assumed_settings(len(ranks))
    return settings, [
        f"A tiktoken file holds no split pattern, so that of {settings.name} was assumed. To set it, "
        'import the file together with a tiktoken.json: {"pat_str": "...", "special_tokens": {...}}.'
    ]


def import_ranks(
    ranks: dict[bytes, int], settings: RankSettings, config: Mapping[str, Any]
) -> tuple[bytes, dict[str, str]]:
    """Return a definition that was checked against tiktoken, and its special tokens' roles."""
    if missing := count_missing_bytes(ranks):
        raise TokenizerError(f"The tiktoken file lacks {missing} of the 256 bytes.", _FIX)
    settings = _with_declared_tokens(settings, ranks, config)
    definition = _definition(ranks, settings)
    encode = tiktoken_encoder(ranks, {"pat_str": settings.pattern, "special_tokens": settings.special_tokens})
    texts = [unicodedata.normalize("NFC", it) if settings.composes else it for it in AWKWARD_TEXTS]
    if encode_texts(LoadedTokenizer("", definition).tokenizer, texts) != encode(texts):
        raise TokenizerError(
            "Under this pattern, tiktoken and the tokenizers library give different ids.",
            "Check that `pat_str` matches every character, or import a tokenizer.json.",
        )
    return definition, dict(settings.roles)


def _with_declared_tokens(
    settings: RankSettings, ranks: Mapping[bytes, int], config: Mapping[str, Any]
) -> RankSettings:
    """Put the added tokens of a `tokenizer_config.json` at their ids, in place of any that we assumed."""
    taken, listed = set(ranks.values()), config.get("added_tokens_decoder", {})
    declared = {it["content"]: int(index) for index, it in listed.items() if int(index) not in taken}
    replaced = set(declared.values())
    special = {it: index for it, index in settings.special_tokens.items() if index not in replaced} | declared
    roles = {role: token for role, token in settings.roles.items() if token in special}
    return replace(settings, special_tokens=special, roles=roles)


def _definition(ranks: Mapping[bytes, int], settings: RankSettings) -> bytes:
    vocab = {spell_bytes(raw): rank for raw, rank in ranks.items()}
    merges, unmerged = merges_from_ranks(vocab)
    # Where several special tokens share an id, only the first can keep it.
    by_id = {index: token for token, index in reversed(list(settings.special_tokens.items()))}
    special = {token: index for index, token in by_id.items()}
    vocab |= special
    used = set(vocab.values())
    if len(used) < len(vocab) or min(used) < 0 or max(used) >= len(used) + MAX_UNUSED_IDS:
        raise TokenizerError("The tiktoken file's ranks repeat, or lie far apart.", _FIX)
    # Models size their tables by the number of entries, so unused ids get a placeholder.
    vocab |= {f"<|unused {index}|>": index for index in range(max(used)) if index not in used}
    steps = [json_parts.split_by(for_oniguruma(settings.pattern)), json_parts.byte_level(False)]
    start = [settings.roles["bos_token"]] if settings.adds_bos and "bos_token" in settings.roles else []
    return json_parts.assemble(
        {"type": "BPE", "ignore_merges": bool(unmerged), "vocab": vocab, "merges": merges},
        special,
        normalizer={"type": "NFC"} if settings.composes else None,
        pre_tokenizer=json_parts.sequence("pretokenizers", steps),
        post_processor=json_parts.template(start, [], special, start) if start else None,
        decoder=json_parts.byte_level(False),
    )
