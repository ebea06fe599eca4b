"""This module has what well-known files of ranks leave to their makers' code: patterns and special tokens."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from wholeword.formats.tiktoken_format import write_ranks
from wholeword.formats.untrusted.known_patterns import CL100K, GPT2, O200K, QWEN


@dataclass(frozen=True)
class RankSettings:
    name: str
    pattern: str
    special_tokens: Mapping[str, int] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    adds_bos: bool = False
    composes: bool = False
    """If this is set, the maker's encoder first normalises text to NFC."""


def settings_of_maker(ranks: Mapping[bytes, int]) -> RankSettings | None:
    """Recognise a model's ranks by their digest, since anyone may train a vocabulary of the same size."""
    make = _BY_DIGEST.get(hashlib.sha256(write_ranks(ranks)).hexdigest()[:16])
    return make(len(ranks)) if make else None


def assumed_settings(size: int) -> RankSettings:
    """Return the settings of OpenAI's encoding of this size, or else the commonest pattern."""
    end, prompt_end = "<|endoftext|>", "<|endofprompt|>"
    fim = _from(100258, ["fim_prefix", "fim_middle", "fim_suffix"])
    return {
        50256: RankSettings("r50k_base", GPT2, {end: 50256}),
        50280: RankSettings("p50k_base", GPT2, {end: 50256}),
        100256: RankSettings("cl100k_base", CL100K, {end: 100257, **fim, prompt_end: 100276}),
        199998: RankSettings("o200k_base", O200K, {end: 199999, prompt_end: 200018}),
    }.get(size, RankSettings("cl100k_base", CL100K))


def _llama_3(size: int) -> RankSettings:
    names = [
        *("begin_of_text", "end_of_text", *_reserved("", 0, 2), "finetune_right_pad_id", "step_id"),
        *("start_header_id", "end_header_id", "eom_id", "eot_id", "python_tag", "image"),
        *_reserved("", 2, 246),
    ]
    return RankSettings("Llama 3", CL100K, _from(size, names), _llama_roles("finetune_right_pad_id"), True)


def _llama_4(size: int) -> RankSettings:
    names = [
        *("begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"),
        *("header_start", "header_end", "eom", "eot", "step", *_reserved("text_post_train_", 0, 6)),
        *("python_start", "python_end", "finetune_right_pad", *_reserved("text_post_train_", 8, 69)),
        *("image_start", "image_end", *_reserved("vision_", 0, 2), "tile_x_separator", "tile_y_separator"),
        *(*_reserved("vision_", 2, 6), "image", *_reserved("vision_", 6, 7), "patch"),
        *(*_reserved("vision_", 7, 1048), *_reserved("reasoning_", 0, 8)),
        *("reasoning_thinking_start", "reasoning_thinking_end", *_reserved("", 0, 904)),
    ]
    return RankSettings("Llama 4", O200K, _from(size, names), _llama_roles("finetune_right_pad"), True)


def _llama_roles(pad: str) -> dict[str, str]:
    return {"bos_token": "<|begin_of_text|>", "eos_token": "<|end_of_text|>", "pad_token": f"<|{pad}|>"}


def _qwen(size: int) -> RankSettings:
    names = ["endoftext", "im_start", "im_end", *(f"extra_{number}" for number in range(205))]
    return RankSettings("Qwen", QWEN, _from(size, names), {"eos_token": "<|endoftext|>"}, composes=True)


def _reserved(kind: str, first: int, end: int) -> list[str]:
    return [f"{kind}reserved_special_token_{number}" for number in range(first, end)]


def _from(first_id: int, names: list[str]) -> dict[str, int]:
    return {f"<|{name}|>": index for index, name in enumerate(names, first_id)}


_BY_DIGEST = {"82e9d31979e92ab9": _llama_3, "d0bdbaf59b0762c8": _llama_4, "b2b1b8dfb5cc5f02": _qwen}
