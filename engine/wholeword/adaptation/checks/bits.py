"""This module measures bits per byte. Unlike perplexity, that can be compared between tokenizers."""

import math
from collections.abc import Sequence

import torch

from wholeword.adaptation.checks.running import Runner
from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.transformers_config import special_token_roles


def bits_per_byte(runner: Runner, passages: list[str]) -> float:
    roles, library = special_token_roles(runner.tokenizer), runner.tokenizer.tokenizer
    [opening] = encode_texts(library, [roles.get("bos_token") or roles.get("eos_token") or "\n"])
    nats = 0.0
    for encoded in encode_texts(library, passages):
        ids = torch.tensor([(opening or [0])[-1], *encoded], device=runner.network.device)
        for start in range(0, len(ids) - 1, runner.context):
            window = ids[start : start + runner.context + 1]
            logits = runner.network(input_ids=window[None, :-1], use_cache=False).logits[0].float()
            nats += torch.nn.functional.cross_entropy(logits, window[1:], reduction="sum").item()
        runner.advance(1)
    return nats / math.log(2) / sum(len(passage.encode()) for passage in passages)


def loss_warnings(tokenizers: Sequence[LoadedTokenizer], passages: list[str]) -> list[str]:
    return [
        f"{tokenizer.name} loses some of the text, which makes its bits per byte look lower than they are."
        for tokenizer in tokenizers
        if any(_round_trip(tokenizer, passage).split() != passage.split() for passage in passages)
    ]


def _round_trip(tokenizer: LoadedTokenizer, text: str) -> str:
    ids = tokenizer.tokenizer.encode(text, add_special_tokens=False).ids
    return tokenizer.tokenizer.decode(ids, skip_special_tokens=False)
