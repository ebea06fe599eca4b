"""This module gets an encoder's vectors for texts, and the labels that its head gives them."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import torch

from wholeword.adaptation.checks.running import Runner

Labelled = dict[tuple[int, int], object]
"""This maps a text's index and a word's offset to its label. A whole text's label has the offset 0."""

_WORD = re.compile(r"\w+")
_POOLING_KEYS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


def own_pooling(companions: Mapping[str, Path]) -> list[str]:
    """Return the modes by which a sentence-transformers model pools. Other models have none."""
    modules = json.loads(companions["modules.json"].read_bytes()) if "modules.json" in companions else []
    for module in modules:
        if module["type"].endswith(".Pooling") and (path := companions.get(f"{module['path']}/config.json")):
            config = json.loads(path.read_bytes())
            modes = config.get("pooling_mode") or [it for key, it in _POOLING_KEYS.items() if config.get(key)]
            return [modes] if isinstance(modes, str) else list(modes)
    return []


def label_unit(network: Any) -> Literal["sentences", "words"] | None:
    """Return what the model's head gives labels to. A head with one output gives a score instead."""
    name = type(network).__name__
    if name.endswith("ForTokenClassification"):
        return "words"
    return (
        "sentences" if name.endswith("ForSequenceClassification") and network.config.num_labels > 1 else None
    )


def embed(runner: Runner, texts: Sequence[str], pooling: Sequence[str]) -> tuple[Any, Labelled]:
    """Return the texts' vectors, each of length 1, and the labels if the model has a head for them."""
    network, unit = runner.network, label_unit(runner.network)
    encodings = runner.tokenizer.tokenizer.encode_batch(list(texts))
    # RoBERTa and its kin keep two positions for themselves.
    limit = runner.context - 2
    rows = [it.ids if len(it) <= limit else it.ids[: limit - 1] + it.ids[-1:] for it in encodings]
    # A decoder's head looks for the last token by the padding id, and without one it refuses a batch.
    is_single = unit == "sentences" and getattr(network.config, "pad_token_id", None) is None
    vectors, labels, states = dict[int, Any](), Labelled(), []
    with runner.body.register_forward_hook(lambda module, arguments, output: states.append(output[0])):
        for indexes, inputs in runner.batches(rows, 1 if is_single else len(rows)):
            output = (network if unit else runner.body)(**inputs)
            hidden = states.pop().float()
            pooled = torch.cat([_pool(hidden, mode) for mode in pooling], 1).cpu()
            vectors.update(zip(indexes, pooled, strict=True))
            for index, logits in zip(indexes, output.logits if unit else (), strict=False):
                if unit == "words":
                    found = _word_labels(texts[index], encodings[index], logits, network.config.id2label)
                    labels |= {(index, offset): label for offset, label in found.items()}
                elif network.config.problem_type == "multi_label_classification":
                    labels[index, 0] = (logits > 0).tolist()
                else:
                    labels[index, 0] = int(logits.argmax())
    return torch.nn.functional.normalize(torch.stack([vectors[at] for at in range(len(rows))]), dim=1), labels


def _pool(states: Any, mode: str) -> Any:
    length = states.shape[1]
    if mode in ("cls", "lasttoken"):
        return states[:, 0 if mode == "cls" else -1]
    if mode == "max":
        return states.amax(1)
    if mode == "weightedmean":
        weights = torch.arange(1, length + 1, device=states.device)
        return (states * weights[:, None]).sum(1) / weights.sum()
    return states.sum(1) / (length**0.5 if mode == "mean_sqrt_len_tokens" else length)


def _word_labels(text: str, encoding: Any, logits: Any, names: Mapping[int, str]) -> dict[int, str]:
    """Give each word the label of its first token. Most words are O, and counting those would hide a loss."""
    labels = [names[label] for label in logits.argmax(1).tolist()]
    firsts = {word.start(): encoding.char_to_token(word.start()) for word in _WORD.finditer(text)}
    found = {offset: labels[at] for offset, at in firsts.items() if at is not None and at < len(labels)}
    return {offset: label for offset, label in found.items() if label != "O"}
