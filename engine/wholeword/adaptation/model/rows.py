"""Rewrites every tensor that has a row for each id: embeddings, output layers and their biases."""

import math
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import torch
import transformers

from wholeword.errors import TokenizerError

_MAX_PADDING_MULTIPLE = 128


def count_rows(network: Any) -> int:
    return int(network.get_input_embeddings().weight.shape[0])


def is_tied(network: Any) -> bool | None:
    output = network.get_output_embeddings()
    return (
        None
        if output is None
        else output.weight.data_ptr() == network.get_input_embeddings().weight.data_ptr()
    )


def untie(network: Any) -> bool:
    """Give the output layer rows of its own, and return whether it has them now.

    In an encoder-decoder, the setting that ties the output layer also makes the two halves share a table.
    """
    if not is_tied(network):
        return network.get_output_embeddings() is not None
    if network.config.is_encoder_decoder:
        return False
    # BERT's head also ties two biases, and each must now be saved.
    for name in network.get_expanded_tied_weights_keys(all_submodels=True):
        _give_own_copy(network, name)
    for module in network.modules():
        if isinstance(module, transformers.PreTrainedModel):
            module.config.tie_word_embeddings = module.config.get_text_config().tie_word_embeddings = False
            module.all_tied_weights_keys = {}
    return not is_tied(network)


def _give_own_copy(network: Any, name: str) -> None:
    owner, _, attribute = name.rpartition(".")
    shared = network.get_parameter(name)
    own = torch.nn.Parameter(shared.detach().clone(), shared.requires_grad)
    setattr(network.get_submodule(owner), attribute, own)


def move_rows(
    network: Any, mapped: Mapping[int, list[int]], old_ids: int, new_ids: int, *, keeps_rows: bool
) -> None:
    """Give each id of `mapped` the mean of its old ids' rows. Other ids keep their rows."""
    old_rows = count_rows(network)
    if old_ids > old_rows:
        raise TokenizerError(
            f"The model's own tokenizer has {old_ids:,} ids, but the model has rows for {old_rows:,}.",
            "Call resize_token_embeddings on the model and save it, then adapt that.",
        )
    # A table was padded for the sake of fast kernels or sharding, so the new one is padded alike.
    multiple = math.gcd(old_rows, _MAX_PADDING_MULTIPLE) if old_rows > old_ids else 1
    new_rows = max(math.ceil(new_ids / multiple) * multiple, old_rows if keeps_rows else 0)
    before = dict(network.state_dict())
    # Growing first makes every such tensor show itself, also where the size ends as it was.
    network.resize_token_embeddings(max(old_rows, new_rows) + 1, mean_resizing=False)
    axes = {
        name: next(axis for axis, size in enumerate(tensor.shape) if size != before[name].shape[axis])
        for name, tensor in network.state_dict().items()
        if tensor.shape != before[name].shape
    }
    network.resize_token_embeddings(new_rows, mean_resizing=False)
    _separate(network, {name: before[name] for name in axes})
    after = network.state_dict()
    for name in {after[name].data_ptr(): name for name in axes}.values():
        old, new = (tensors[name].movedim(axes[name], 0) for tensors in (before, after))
        _fill(new, old, mapped, old_ids, new_ids)


def _separate(network: Any, before: Mapping[str, Any]) -> None:
    """Resizing makes an untied BERT's two biases one tensor, and saving would drop the one in use."""
    sources: dict[int, int] = {}
    for name, tensor in network.state_dict().items():
        if name in before:
            source = before[name].data_ptr()
            if sources.setdefault(tensor.data_ptr(), source) != source:
                _give_own_copy(network, name)


def _fill(new: Any, old: Any, mapped: Mapping[int, list[int]], old_ids: int, new_ids: int) -> None:
    shape = old.shape[1:]
    table = old.reshape(len(old), -1).float().contiguous()
    average = table[:old_ids].mean(0)
    # Training has taught the model never to predict its padding rows.
    padding = table[old_ids:].mean(0) if len(table) > old_ids else average
    new[new_ids:] = padding.reshape(shape).to(new.dtype)
    if not mapped:
        return
    sources = torch.tensor([each for ids in mapped.values() for each in ids], dtype=torch.long)
    starts = torch.tensor([0, *accumulate(map(len, mapped.values()))][:-1])
    means = torch.nn.functional.embedding_bag(sources, table, starts, mode="mean")
    means[torch.tensor([not ids for ids in mapped.values()])] = average
    new[list(mapped)] = means.reshape(-1, *shape).to(new.dtype)
