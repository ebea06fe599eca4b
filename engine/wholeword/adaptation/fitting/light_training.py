"""This module trains low-rank adapters and the new input rows together, and merges the adapters in.

The target is the original model's own predictions rather than the text. So the model learns its new tokens
and little else, and a chat model keeps its behaviour.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate, cycle
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear
from transformers.pytorch_utils import Conv1D

from wholeword.adaptation.fitting import input_rows
from wholeword.adaptation.fitting.alignment import Spans, new_ids, old_ids
from wholeword.adaptation.fitting.contexts import Contexts, Mention
from wholeword.adaptation.fitting.network import Network, TrainedRows
from wholeword.adaptation.fitting.schedule import Advance
from wholeword.formats.id_map import map_ids
from wholeword.formats.loaded import LoadedTokenizer

STEPS = 500
_TEXTS_AT_ONCE = 4
_TEXT_CHARACTERS, _TEXT_TOKENS = 1000, 112
"""Most texts are cut to the same length, so a batch has little padding."""
_CHAT_SHARE = 0.25
_RANK = 16
_ADAPTER_RATE = 1e-3
_INPUT_RATE = 0.012
"""This is a share of the table's standard deviation."""
_BETAS = (0.8, 0.98)


class Adapters:
    """Each linear layer of the network gets a product of two thin matrices added to its weights."""

    def __init__(self, network: Network, seed: int) -> None:
        generator, self._is_on = torch.Generator().manual_seed(seed), True
        self.factors: dict[Any, tuple[Tensor, Tensor]] = {}
        for layer in network.layers.modules():
            if isinstance(layer, torch.nn.Linear | Conv1D):
                outputs, inputs = _as_linear(layer).shape
                down = torch.randn(_RANK, inputs, generator=generator) / inputs**0.5
                down, up = (
                    each.to(network.device).requires_grad_() for each in (down, torch.zeros(outputs, _RANK))
                )
                self.factors[layer] = down, up

    @contextmanager
    def attached(self) -> Iterator[None]:
        with ExitStack() as hooks:
            for layer in self.factors:
                hooks.enter_context(layer.register_forward_hook(self._add))
            yield

    @contextmanager
    def off(self) -> Iterator[None]:
        """Run the original network, as the teacher."""
        self._is_on = False
        with torch.no_grad():
            yield
        self._is_on = True

    def merge(self) -> None:
        for layer, (down, up) in self.factors.items():
            _as_linear(layer).data.copy_(_as_linear(layer).float() + up @ down)

    def _add(self, layer: Any, arguments: Any, output: Tensor) -> Tensor:
        if not self._is_on:
            return output
        down, up = (each.to(output.dtype) for each in self.factors[layer])
        return output + linear(linear(arguments[0], down), up)


def _as_linear(layer: Any) -> Tensor:
    """GPT-2's layers store their weights the other way round."""
    return layer.weight.T if isinstance(layer, Conv1D) else layer.weight


def train_lightly(
    network: Network,
    contexts: Contexts,
    new: LoadedTokenizer,
    old: LoadedTokenizer,
    rng: Random,
    advance: Advance,
) -> None:
    tokens, adapters = list(contexts.pieces), Adapters(network, rng.getrandbits(32))
    # An old token that opens new ones is now rarer, and tells more about what follows it.
    found = (contexts.new_id(pieces[0]) for pieces in contexts.pieces.values())
    first_pieces = {it for it in found if it is not None} - set(tokens)
    tokens += sorted(first_pieces) if network.task == "causal" else []
    inputs = TrainedRows(network.table, tokens)
    loss = _state_loss(network, adapters, inputs)
    if network.task == "causal":
        spellings = {token: [token] for token in new.layout.all_ids.values()} | map_ids(new, old)
        loss = _prediction_loss(network, adapters, inputs, spellings)
    groups = [
        {"params": [each for pair in adapters.factors.values() for each in pair], "lr": _ADAPTER_RATE},
        {"params": [inputs.rows], "lr": _INPUT_RATE * network.original.inputs.std().item()},
    ]
    optimizer = torch.optim.Adam(groups, betas=_BETAS)
    rates, texts = (
        [group["lr"] for group in groups],
        (_cut(spans, min(_TEXT_TOKENS, network.most_tokens)) for spans in _texts(contexts, rng)),
    )
    with adapters.attached():
        for step in range(STEPS):
            if (done := advance(step / STEPS)) >= 1:
                break
            (input_rows.LOSS_SCALE * loss([next(texts) for _ in range(_TEXTS_AT_ONCE)])).backward()
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                # The rate rises over the first steps, while Adam's estimates are still rough.
                group["lr"] = rate * min(1, (step + 1) / 10) * (1 - done)
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        parameter.grad.nan_to_num_(0, 0, 0)
            optimizer.step()
            optimizer.zero_grad()
    adapters.merge()
    inputs.store()


def _texts(contexts: Contexts, rng: Random) -> Iterator[Spans]:
    """Yield passages without end. For a chat model, some of them are cut into two turns of a conversation."""
    opening, closing = contexts.aligner.template
    for passage in cycle(contexts.passages):
        text = passage[:_TEXT_CHARACTERS]
        if contexts.chat and rng.random() < _CHAT_SHARE:
            middle = text.rfind(" ", 0, len(text) // 5) + 1
            yield contexts.aligner.align([text[:middle].strip().join(contexts.chat) + text[middle:]])[0]
        elif spans := contexts.aligner.align([text])[0]:
            yield [*opening, *spans, *closing]


def _cut(spans: Spans, most_tokens: int) -> Spans:
    """Return the first spans that fit the model under both tokenizers."""
    totals = accumulate(max(len(span.new), len(span.old)) for span in spans)
    return spans[: sum(total <= most_tokens for total in totals)]


def _state_loss(network: Network, adapters: Adapters, inputs: TrainedRows) -> Callable[[list[Spans]], Tensor]:
    def loss(texts: list[Spans]) -> Tensor:
        whole = [Mention(-1, spans, -1) for spans in texts]
        with adapters.off():
            teacher = input_rows.read_states(network, whole, None)
        return input_rows.distance(network, whole, input_rows.read_states(network, whole, inputs), teacher)

    return loss


def _prediction_loss(
    network: Network, adapters: Adapters, inputs: TrainedRows, spellings: dict[int, list[int]]
) -> Callable[[list[Spans]], Tensor]:
    """Both sides predict old pieces with the original output layer, so their predictions can be compared."""
    original, scale, joins = network.original, network.logit_scale, find_joins(spellings).to(network.device)
    head = [None if each is None else each.to(network.table) for each in (original.outputs, original.bias)]

    def loss(texts: list[Spans]) -> Tensor:
        (ids, mask), (pieces, pieces_mask) = (
            network.pad(list(map(side, texts))) for side in (new_ids, old_ids)
        )
        (rows, ends), (_, old_ends) = _span_ends(texts, "new"), _span_ends(texts, "old")
        with adapters.off():
            states = network.head_inputs(network.old_rows(pieces), pieces_mask)[rows, old_ends]
            wanted = linear(states * scale, *head).float()
            rule_out_joins(wanted, joins, ids[rows, ends], pieces[rows, old_ends + 1])
        states = network.head_inputs(inputs.look_up(ids), mask)[rows, ends]
        return cross_entropy(linear(states * scale, *head).float(), wanted.softmax(1))

    return loss


def find_joins(spellings: dict[int, list[int]]) -> Tensor:
    """Return the pairs of a new id and an old id that together spell another new token."""
    tokens = {tuple(pieces): token for token, pieces in spellings.items() if pieces}
    pairs = [(tokens[pieces[:-1]], pieces[-1]) for pieces in tokens if pieces[:-1] in tokens]
    return torch.tensor(pairs, dtype=torch.long).reshape(-1, 2)


def rule_out_joins(logits: Tensor, joins: Tensor, last_tokens: Tensor, next_pieces: Tensor) -> None:
    """Tell the teacher what the student knows: with " of the" as a token, " the" seldom follows " of".

    A student that copied the teacher there would pay twice for choosing " of". The text says whether such a
    piece comes next, and the teacher shares out the probability among the pieces on that side.
    """
    rows, pairs = (last_tokens[:, None] == joins[:, 0]).nonzero().T
    would_join = torch.zeros_like(logits, dtype=torch.bool)
    would_join[rows, joins[pairs, 1]] = True
    logits.masked_fill_(would_join != would_join.gather(1, next_pieces[:, None]), -torch.inf)


def _span_ends(texts: Sequence[Spans], side: str) -> tuple[Tensor, Tensor]:
    """Return the text and the position of each span's last token, except where the text ends."""
    places = [
        (row, max(end - 1, 0))
        for row, spans in enumerate(texts)
        for end in accumulate(len(getattr(span, side)) for span in spans[:-1])
    ]
    rows, ends = torch.tensor(places, dtype=torch.long).reshape(-1, 2).T
    return rows, ends
