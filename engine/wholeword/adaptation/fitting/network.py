"""This module runs one network as the teacher, on the old rows, and as the student, on the new rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.models.auto import modeling_auto

TOKENS_AT_ONCE = 512
"""A batch is small, so that what the backward pass keeps is small beside the weights."""
_MOST_TOKENS = 256
"""A longer text would cost more than it teaches."""

Task = Literal["causal", "masked", "tagging", "other_head", "embedding"]


@dataclass(frozen=True)
class OriginalRows:
    """These are the model's tables as they were before it got the new tokenizer's rows."""

    inputs: Tensor
    outputs: Tensor | None
    bias: Tensor | None

    @classmethod
    def of(cls, model: Any) -> "OriginalRows":
        inputs, head = model.get_input_embeddings().weight, model.get_output_embeddings()
        table, bias = inputs.detach().clone(), getattr(head, "bias", None)
        outputs = None if head is None else table if head.weight is inputs else head.weight.detach().clone()
        return cls(table, outputs, None if bias is None else bias.detach().clone())


class _DeepEnough(Exception):
    """This ends a forward pass at the module whose states are wanted."""


class Network:
    def __init__(self, model: Any, original: OriginalRows) -> None:
        self.model, self.original, self.task = model.requires_grad_(False), original, _task_of(model)
        self.body = model.get_encoder() if model.config.is_encoder_decoder else model.base_model
        embeddings = model.get_input_embeddings()
        self.table, self.device = embeddings.weight, embeddings.weight.device
        # Some families multiply a row by a constant when they look it up.
        longest = self.table.norm(dim=1).argmax()[None]
        self._scale = (embeddings(longest).float().norm() / self.table[longest].float().norm()).item()
        # RoBERTa and its kin do not use their first two positions. Some families have no limit.
        positions = (getattr(model.config, "max_position_embeddings", None) or 0) - 2
        self.most_tokens = min(_MOST_TOKENS, positions) if positions > 0 else _MOST_TOKENS
        lists = [each for each in self.body.modules() if isinstance(each, torch.nn.ModuleList)]
        self.layers = max(lists, key=lambda each: sum(map(torch.numel, each.parameters())))

    def pad(self, sequences: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Return the ids, padded at the end, and the attention mask."""
        ids = pad_sequence([torch.tensor(each) for each in sequences], True, -1).to(self.device)
        return ids.clamp(min=0), (ids >= 0).long()

    def old_rows(self, ids: Tensor) -> Tensor:
        return self.original.inputs[ids.to(self.original.inputs.device)].to(self.device)

    def states(self, rows: Tensor, mask: Tensor, depth: int | None = None) -> Tensor:
        """Return the hidden states after `depth` layers, or the final ones."""
        if depth is None or depth >= len(self.layers):
            return self.body(**self._inputs(rows, mask))[0].float()
        return self._input_of(self.layers[depth], self.body, rows, mask).float()

    def head_inputs(self, rows: Tensor, mask: Tensor) -> Tensor:
        """Return what the output layer gets at each position, without running that large layer."""
        return self._input_of(self.model.get_output_embeddings(), self.model, rows, mask)

    @cached_property
    def logit_scale(self) -> float:
        """Some families multiply the output layer's result by this constant."""
        ids, mask = self.pad([range(len(self.table) // 2, len(self.table) // 2 + 4)])
        raw = self.model.get_output_embeddings()(self.head_inputs(self.table[ids], mask))
        return float((self.model(**self._inputs(self.table[ids], mask)).logits.float() / raw).nanmedian())

    def _inputs(self, rows: Tensor, mask: Tensor) -> dict[str, Any]:
        inputs = {"inputs_embeds": (rows * self._scale).to(self.table.dtype), "attention_mask": mask}
        return inputs | ({"use_cache": False} if self.task == "causal" else {})

    def _input_of(self, module: Any, run: Any, rows: Tensor, mask: Tensor) -> Tensor:
        captured = []

        def capture(module: Any, arguments: Any, keywords: Any) -> None:
            captured.append(arguments[0] if arguments else keywords["hidden_states"])
            raise _DeepEnough

        with module.register_forward_pre_hook(capture, with_kwargs=True), suppress(_DeepEnough):
            run(**self._inputs(rows, mask))
        return captured[0]


class TrainedRows:
    """These are the rows of one table that are being learned. They are in float32, whatever the model is."""

    def __init__(self, table: Tensor, tokens: Sequence[int]) -> None:
        self._table, self.tokens = table, torch.tensor(tokens, device=table.device)
        self.rows = table[self.tokens].float().requires_grad_()
        self._slots = torch.full((len(table),), -1, device=table.device)
        self._slots[self.tokens] = torch.arange(len(tokens), device=table.device)

    def look_up(self, ids: Tensor) -> Tensor:
        slots = self._slots[ids]
        learned = torch.nn.functional.embedding(slots.clamp(min=0), self.rows)
        return torch.where(slots[..., None] >= 0, learned, self._table[ids].float())

    def store(self) -> None:
        self._table.data[self.tokens] = self.rows.detach().to(self._table.dtype)


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Group indexes by length, so that little of a batch is padding."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > TOKENS_AT_ONCE:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _task_of(model: Any) -> Task:
    name = type(model).__name__
    if model.config.is_encoder_decoder:
        return "other_head"
    if name in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES.values():
        return "masked"
    if model.can_generate():
        return "causal"
    if name.endswith("ForTokenClassification"):
        return "tagging"
    return "embedding" if model.base_model is model and not name.endswith("EncoderModel") else "other_head"
