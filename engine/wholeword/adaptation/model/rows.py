"""This module rewrites every tensor that has a row for each id: embeddings, output layers and biases."""

import math
from collections.abc import Mapping
from typing import Any

import torch
import transformers

from wholeword.adaptation.model.special_ids import nested_configs
from wholeword.errors import TokenizerError
from wholeword.formats.untrusted.isolation import library_faults

T5_FAMILY = ("t5", "mt5", "umt5", "longt5")

_MAX_PADDING_MULTIPLE = 128
_ROWS_AT_ONCE = 4096
_OTHER_MODEL = "Choose a model that has one embedding table."


def count_rows(network: Any) -> int:
    return int(network.get_input_embeddings().weight.shape[0])


def is_tied(network: Any) -> bool | None:
    """Return whether the output layer is the embedding table, or None if there is no output layer."""
    output = network.get_output_embeddings()
    return (
        None
        if output is None
        else output.weight.data_ptr() == network.get_input_embeddings().weight.data_ptr()
    )


def untie(network: Any) -> bool:
    """Give the output layer rows of its own without changing any logit. Return whether it has them now."""
    if not is_tied(network):
        return network.get_output_embeddings() is not None
    if getattr(network.config, "scale_decoder_outputs", False):
        # T5 scales its states only before a tied output layer, so the factor moves into the rows.
        _give_own_copy(network, "lm_head.weight")
        network.lm_head.weight.data *= network.config.d_model**-0.5
        network.config.scale_decoder_outputs = False
        return True
    # In BART and its kin, the setting that ties the output layer also makes the two halves share a table.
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
    new_rows = max(
        math.ceil(new_ids / multiple) * multiple, old_rows if keeps_rows or new_ids == old_ids else 0
    )
    before = dict(network.state_dict())
    # A change of size makes every such tensor show itself, also where the size ends as it was.
    _resize(network, new_rows + (new_rows == old_rows))
    axes = {
        name: next(axis for axis, size in enumerate(tensor.shape) if size != before[name].shape[axis])
        for name, tensor in network.state_dict().items()
        if tensor.shape != before[name].shape
    }
    _resize(network, new_rows)
    _separate(network, {name: before[name] for name in axes})
    _record_size(network, old_rows, new_rows)
    after = network.state_dict()
    for name in {after[name].data_ptr(): name for name in axes}.values():
        old, new = (tensors[name].movedim(axes[name], 0) for tensors in (before, after))
        _fill(new, old, mapped, old_ids, new_ids)


def _resize(network: Any, rows: int) -> None:
    with library_faults(f"The vocabulary of a {type(network).__name__} cannot be resized", _OTHER_MODEL):
        network.resize_token_embeddings(rows, mean_resizing=False)
    # An untied RoBERTa has a second bias beside its output layer, which transformers forgets.
    output = network.get_output_embeddings()
    for head in network.modules():
        bias = getattr(head, "bias", None)
        if isinstance(bias, torch.nn.Parameter) and output in head.children():
            bias.data = torch.nn.functional.pad(bias.data, (0, rows - len(bias)))


def _record_size(network: Any, old_rows: int, new_rows: int) -> None:
    """Update the copies of the vocabulary's size, of which `transformers` updates only one."""
    for config in nested_configs(network.config):
        for key, value in vars(config).items():
            if key.endswith("vocab_size") and value == old_rows:
                setattr(config, key, new_rows)


def _separate(network: Any, before: Mapping[str, Any]) -> None:
    """Undo the ties that resizing makes: between an untied BERT's two biases, and in an untied T5."""
    sources: dict[int, int] = {}
    for name, tensor in network.state_dict().items():
        if name in before:
            source = before[name].data_ptr()
            if sources.setdefault(tensor.data_ptr(), source) != source:
                _give_own_copy(network, name)


def _fill(new: Any, old: Any, mapped: Mapping[int, list[int]], old_ids: int, new_ids: int) -> None:
    # Where resizing tied two tensors, it overwrote the rows of one.
    kept = min(len(old), len(new))
    new[:kept] = old[:kept]
    average = _mean(old[:old_ids])
    # Training has taught the model never to predict its padding rows.
    new[new_ids:] = _mean(old[old_ids:]) if len(old) > old_ids else average
    for index, sources in mapped.items():
        new[index] = old[sources].float().mean(0) if sources else average


def _mean(rows: Any) -> Any:
    """Average in float32, without a copy of the whole table in that precision."""
    return sum(block.float().sum(0) for block in rows.split(_ROWS_AT_ONCE)) / len(rows)
