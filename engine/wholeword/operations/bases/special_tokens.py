"""This module appends special tokens to a base, before any entry is learned."""

from collections.abc import Sequence
from dataclasses import replace

from wholeword.errors import SpecError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import special_token_roles
from wholeword.operations.bases.growing import Addition, grow, lowest_score, next_id
from wholeword.training import special_tokens

_FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
_FREE_ROLES = ("pad_token", "mask_token")
"""A new token can take these roles. The others belong to the base's template, which stays as it is."""


def with_special_tokens(tokenizer: LoadedTokenizer, wanted: Sequence[str]) -> LoadedTokenizer:
    """Return the tokenizer with those of the special tokens that it lacks, under the next ids."""
    layout = tokenizer.layout
    present = {token.content for token in layout.added.values() if token.special}
    tokens = [
        token for token in special_tokens.complete_special_tokens("bpe", wanted) if token not in present
    ]
    if not tokens:
        return tokenizer
    for token in filter(layout.all_ids.__contains__, tokens):
        raise SpecError(
            f"The special token {token} is an ordinary entry of {tokenizer.name}, and must stay one.",
            "Use a name such as <|note|>.",
        )
    added = [{"id": index, **token.__getstate__()} for index, token in layout.added.items()]
    added += [{"id": index, "content": it, **_FLAGS} for index, it in enumerate(tokens, next_id(tokenizer))]
    additions = [Addition(token, score=lowest_score(tokenizer)) for token in tokens]
    return replace(grow(tokenizer, additions, added_tokens=added), config=_config(tokenizer, tokens))


def _config(tokenizer: LoadedTokenizer, tokens: list[str]) -> dict[str, object]:
    implied = special_tokens.special_token_roles(tokens)
    roles = {role: implied[role] for role in _FREE_ROLES if role in implied} | special_token_roles(tokenizer)
    listed = tokenizer.config.get("additional_special_tokens") or []
    others = [*listed, *(token for token in tokens if token not in roles.values())]
    return tokenizer.config | roles | ({"additional_special_tokens": others} if others else {})
