"""This module fits the input rows of new tokens, so that the network reads each as it read its old pieces.

The teacher is the network on the old pieces, and the student is the same network on the new row. The row is
moved until their hidden states agree. This is Token Distillation (Dobler, Elliott and de Melo, 2025).
"""

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from wholeword.adaptation.fitting.alignment import new_ids, old_ids
from wholeword.adaptation.fitting.contexts import Contexts, Mention
from wholeword.adaptation.fitting.network import Network, TrainedRows, batches
from wholeword.adaptation.fitting.row_descent import RowDescent
from wholeword.adaptation.fitting.schedule import Advance

ROUNDS, REFINING_ROUNDS = 20, 6
"""In each round, every token is read in one context, and then all rows take one step."""
_LEARNING_RATE, _REFINING_RATE = 0.175, 0.056
"""These are shares of the table's standard deviation."""
_FEWEST_LAYERS = 10
_FRAME_SHARE, _REFINING_FRAME_SHARE = 0.3, 0.7
_ALONE_SHARE, _ALONE_SHARE_WITHOUT_HEAD = 0.25, 0.8
"""An encoder reads the term alone this often. For a model of vectors, a query is often no more than that."""
_STATE_WEIGHT = 0.1
"""In a model without a head, the states of single tokens matter this much beside the pooled vector."""
_COMPARED_LOGITS = 2048
"""So many logits, taken evenly from the vocabulary, stand for all of them."""
_SMALL_STATE_ERROR, _SMALL_LOGIT_ERROR = 0.001, 0.01
"""A causal model's squared errors count by their root above these sizes. The errors some words after a token
are small beside the first, but they show what the model kept of its meaning."""
LOSS_SCALE = 256
"""The optimizers ignore this factor, which keeps small gradients from rounding to zero in float16."""


class States(NamedTuple):
    spans: Tensor
    """There is one state for each span of all the texts."""
    mean: Tensor
    first: Tensor


def fit_input_rows(network: Network, contexts: Contexts, rng: Random, advance: Advance) -> None:
    def example(token: int, number: int) -> Mention:
        draw = rng.random()
        if network.task == "causal":
            in_text = contexts.in_text(token, number, rng).window(3, 4)
            return contexts.in_frame(token, rng) if draw < _FRAME_SHARE else in_text
        if draw < alone_share:
            return contexts.word(token, rng)
        return contexts.in_text(token, number, rng).window(rng.randint(1, 6), rng.randint(1, 6))

    rounds, alone_share = ROUNDS, _ALONE_SHARE
    if network.task == "embedding":
        # A term alone is short, so a model of vectors gets more rounds in the same time.
        rounds, alone_share = ROUNDS * 3 // 2, _ALONE_SHARE_WITHOUT_HEAD
    _descend(network, contexts, rounds, _LEARNING_RATE, example, partial(_state_loss, network), advance)


def refine_input_rows(network: Network, contexts: Contexts, rng: Random, advance: Advance) -> None:
    """Make a causal model's predictions after a token agree too, mostly in frames that ask what it means.

    States that are close in the lower layers can still lead to other predictions. A round costs four times
    as much here, so it pays only once the rows are nearly right.
    """
    outputs = network.original.outputs
    assert outputs is not None
    compared = outputs[:: max(1, len(outputs) // _COMPARED_LOGITS)].to(network.device).float()
    # A change that is the same for every logit changes no prediction.
    compared = compared - compared.mean(0)

    def example(token: int, number: int) -> Mention:
        if rng.random() < _REFINING_FRAME_SHARE:
            return contexts.in_frame(token, rng)
        return contexts.in_text(token, ROUNDS + number, rng).window(3, 8)

    def loss(mentions: Sequence[Mention], trained: TrainedRows) -> Tensor:
        with torch.no_grad():
            teacher = _read(network, mentions, None, network.head_inputs).spans
        errors = (_read(network, mentions, trained, network.head_inputs).spans - teacher) @ compared.T
        sizes = (errors.square().mean(1) + _SMALL_LOGIT_ERROR).sqrt()
        # Errors of logits are large, so they need no scale.
        return sizes @ _comparable(mentions, errors) / LOSS_SCALE

    _descend(network, contexts, REFINING_ROUNDS, _REFINING_RATE, example, loss, advance)


def _descend(
    network: Network,
    contexts: Contexts,
    rounds: int,
    rate: float,
    example: Callable[[int, int], Mention],
    loss: Callable[[Sequence[Mention], TrainedRows], Tensor],
    advance: Advance,
) -> None:
    """`example` gives a token's context in the round of that number."""
    trained = TrainedRows(network.table, list(contexts.pieces))
    descent = RowDescent(trained.rows)
    done, rate = 0.0, rate * network.original.inputs.std().item()
    for number in range(rounds):
        mentions = [example(token, number).between(*contexts.aligner.template) for token in contexts.pieces]
        grouped = list(batches([len(old_ids(mention.spans)) for mention in mentions]))
        rate_of_round = rate * (1 - 0.9 * done)
        for index, batch in enumerate(grouped, 1):
            (LOSS_SCALE * loss([mentions[at] for at in batch], trained)).backward()
            if (done := advance((number + index / len(grouped)) / rounds)) >= 1:
                break
        descent.step(rate_of_round)
        if done >= 1:
            break
    trained.store()


def _state_loss(network: Network, mentions: Sequence[Mention], trained: TrainedRows) -> Tensor:
    with torch.no_grad():
        teacher = read_states(network, mentions, None)
    return distance(network, mentions, read_states(network, mentions, trained), teacher)


def read_states(network: Network, mentions: Sequence[Mention], trained: TrainedRows | None) -> States:
    """Run the student if `trained` is given, and the teacher if not."""
    # The lower layers of a causal model turn pieces into a word, and the upper layers add little to that.
    depth = max(_FEWEST_LAYERS, len(network.layers) // 3) if network.task == "causal" else None
    return _read(network, mentions, trained, partial(network.states, depth=depth))


def _read(
    network: Network,
    mentions: Sequence[Mention],
    trained: TrainedRows | None,
    run: Callable[[Tensor, Tensor], Tensor],
) -> States:
    ids, mask = network.pad([(new_ids if trained else old_ids)(mention.spans) for mention in mentions])
    states = run(trained.look_up(ids) if trained else network.old_rows(ids), mask).float()
    sizes = [len(span.new if trained else span.old) for mention in mentions for span in mention.spans]
    lengths = torch.tensor(sizes, device=network.device)
    tokens, ends = states[mask.bool()], lengths.cumsum(0)
    if network.task == "causal":
        spans = tokens[(ends - 1).clamp(min=0)]
    elif network.task == "tagging":
        # A word's label is read from its first token.
        spans = tokens[(ends - lengths).clamp(max=len(tokens) - 1)]
    else:
        owners = torch.arange(len(sizes), device=network.device).repeat_interleave(lengths)
        spans = tokens.new_zeros(len(sizes), tokens.shape[1]).index_add(0, owners, tokens)
        spans = spans / lengths.clamp(min=1)[:, None]
    return States(spans, (states * mask[..., None]).sum(1), states[:, 0])


def distance(network: Network, mentions: Sequence[Mention], student: States, teacher: States) -> Tensor:
    """Return how far the student's states are from the teacher's, summed over the texts."""
    errors = (student.spans - teacher.spans).square().sum(1) / teacher.spans.square().sum(1).clamp(min=1e-9)
    if network.task == "causal":
        errors = (errors + _SMALL_STATE_ERROR).sqrt()
    by_span = errors @ _comparable(mentions, errors)
    if network.task in ("causal", "tagging"):
        return by_span
    # A sentence's vector is the mean of its states, or else its first state.
    pooled = (
        2 - cosine_similarity(student.mean, teacher.mean) - cosine_similarity(student.first, teacher.first)
    )
    weight = _STATE_WEIGHT if network.task == "embedding" else 1.0
    return pooled.sum() + weight * by_span * len(mentions) / len(errors)


def _comparable(mentions: Sequence[Mention], like: Tensor) -> Tensor:
    """Return 1 for each span that has tokens on both sides, and 0 for the others."""
    return like.new_tensor([bool(span.new and span.old) for mention in mentions for span in mention.spans])
