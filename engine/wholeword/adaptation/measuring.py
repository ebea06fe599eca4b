"""Bits per byte. Unlike perplexity, it can be compared between tokenizers."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import special_token_roles

MEASURED_BYTES = 20_000
_SAMPLED_BYTES = 4_000_000

# Cut by characters rather than tokens, so that the model has the same context under either tokenizer.
_PASSAGE = re.compile(r".{1,1000}(?=\s|\Z)|.{1,1000}", re.DOTALL)


def passages_of(texts: Iterable[str]) -> list[str]:
    """Spread evenly over the first few megabytes, so that no single document decides the figure."""
    passages, size = [], 0
    for passage in (match[0] for text in texts for match in _PASSAGE.finditer(text)):
        passages.append(passage)
        size += len(passage.encode())
        if size >= _SAMPLED_BYTES:
            break
    return passages[:: max(1, round(size / MEASURED_BYTES))]


def is_causal(network: Any) -> bool:
    return type(network).__name__ in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values()


def caveats(network: Any, tokenizers: Sequence[LoadedTokenizer], passages: list[str]) -> list[str]:
    if not is_causal(network):
        return [f"Bits per byte need a causal language model, which {type(network).__name__} is not."]
    return [
        f"{tokenizer.name} loses some of the text, which makes its bits per byte look lower than they are."
        for tokenizer in tokenizers
        if any(_round_trip(tokenizer, passage).split() != passage.split() for passage in passages)
    ]


def bits_per_byte(network: Any, tokenizer: LoadedTokenizer, passages: list[str]) -> float:
    roles, library = special_token_roles(tokenizer), tokenizer.tokenizer
    opening = library.encode(
        roles.get("bos_token") or roles.get("eos_token") or "\n", add_special_tokens=False
    )
    context = getattr(network.config, "max_position_embeddings", None) or 2048
    nats = 0.0
    with torch.no_grad():
        for encoding in library.encode_batch(passages, add_special_tokens=False):
            ids = torch.tensor([(opening.ids or [0])[-1], *encoding.ids])
            for start in range(0, len(ids) - 1, context):
                window = ids[start : start + context + 1]
                logits = network(input_ids=window[None, :-1]).logits[0].float()
                nats += torch.nn.functional.cross_entropy(logits, window[1:], reduction="sum").item()
    return nats / math.log(2) / sum(len(passage.encode()) for passage in passages)


def _round_trip(tokenizer: LoadedTokenizer, text: str) -> str:
    ids = tokenizer.tokenizer.encode(text, add_special_tokens=False).ids
    return tokenizer.tokenizer.decode(ids, skip_special_tokens=False)
