"""This module converts tiktoken's file of ranks to a `tokenizer.json` that gives the same ids."""

from collections.abc import Mapping
from typing import Any

from wholeword.errors import TokenizerError
from wholeword.formats import json_parts
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.imports.merges_from_ranks import merges_from_ranks
from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.tiktoken_format import count_missing_bytes, for_oniguruma, read_ranks, tiktoken_encoder
from wholeword.formats.untrusted.known_patterns import CL100K, GPT2, O200K
from wholeword.training.byte_level import spell_bytes

MAX_UNUSED_IDS = 100_000

_END, _PROMPT_END = "<|endoftext|>", "<|endofprompt|>"
_FIM = {f"<|fim_{part}|>": 100258 + at for at, part in enumerate(("prefix", "middle", "suffix"))}
_ENCODINGS_BY_SIZE: dict[int, tuple[str, str, dict[str, int]]] = {
    50256: ("r50k_base", GPT2, {_END: 50256}),
    50280: ("p50k_base", GPT2, {_END: 50256}),
    100256: ("cl100k_base", CL100K, {_END: 100257, **_FIM, _PROMPT_END: 100276}),
    199998: ("o200k_base", O200K, {_END: 199999, _PROMPT_END: 200018}),
}


def import_tiktoken(content: bytes, settings: Mapping[str, Any]) -> tuple[bytes, list[str]]:
    """Return a definition that was checked against tiktoken, and warnings about what had to be assumed."""
    ranks, warnings = read_ranks(content), []
    if missing := count_missing_bytes(ranks):
        raise TokenizerError(
            f"The tiktoken file lacks {missing} of the 256 bytes.", "Download the file again."
        )
    if "pat_str" not in settings:
        name, pattern, special = _ENCODINGS_BY_SIZE.get(len(ranks), ("cl100k_base", CL100K, {}))
        settings = {"pat_str": pattern, "special_tokens": special}
        warnings.append(
            f"A tiktoken file holds no split pattern, so that of {name} was assumed. To set it, import the "
            'file together with a tiktoken.json: {"pat_str": "...", "special_tokens": {...}}.'
        )
    settings = {"special_tokens": {}, **settings}
    definition = _definition(ranks, settings)
    converted, texts = LoadedTokenizer("", definition).tokenizer, list(AWKWARD_TEXTS)
    if encode_texts(converted, texts) != tiktoken_encoder(ranks, settings)(texts):
        raise TokenizerError(
            "Under this pattern, tiktoken and the tokenizers library give different ids.",
            "Check that `pat_str` matches every character, or import a tokenizer.json.",
        )
    return definition, warnings


def _definition(ranks: Mapping[bytes, int], settings: Mapping[str, Any]) -> bytes:
    vocab = {spell_bytes(raw): rank for raw, rank in ranks.items()}
    merges, unmerged = merges_from_ranks(vocab)
    # Where several special tokens share an id, only the first can keep it.
    by_id = {index: token for token, index in reversed(settings["special_tokens"].items())}
    special = {token: index for index, token in by_id.items()}
    vocab |= special
    used = set(vocab.values())
    if len(used) < len(vocab) or min(used) < 0 or max(used) >= len(used) + MAX_UNUSED_IDS:
        raise TokenizerError(
            "The tiktoken file's ranks repeat, or lie far apart.", "Download the file again."
        )
    # Models size their tables by the number of entries, so unused ids get a placeholder.
    vocab |= {f"<|unused {index}|>": index for index in range(max(used)) if index not in used}
    steps = [json_parts.split_by(for_oniguruma(settings["pat_str"])), json_parts.byte_level(False)]
    return json_parts.assemble(
        {"type": "BPE", "ignore_merges": bool(unmerged), "vocab": vocab, "merges": merges},
        special,
        pre_tokenizer=json_parts.sequence("pretokenizers", steps),
        decoder=json_parts.byte_level(False),
    )
