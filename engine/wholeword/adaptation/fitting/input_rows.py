"""This module fits the input rows of new tokens, so that the network reads each as it read its old pieces.

The teacher is the network on the old pieces, and the student is the same network on the new row. The row is
moved until their hidden states agree. This is Token Distillation (Dobler, Elliott and de Melo, 2025).
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity

from wholeword.adaptation.fitting.alignment import new_ids, old_ids
from wholeword.adaptation.fitting.contexts import Contexts, Mention
from wholeword.adaptation.fitting.network import Network, TrainedRows, batches
from wholeword.adaptation.fitting.schedule import Advance

ROUNDS = 20
"""In each round, every token is read in one context, and then all rows take one step."""
_LEARNING_RATE = 0.25
"""This is a share of the table's standard deviation."""
_BETAS = (0.6, 0.9)
"""A row takes few steps, so Adam must forget its early gradients quickly."""
_FEWEST_LAYERS = 10
_FRAME_SHARE = 0.3
_ALONE_SHARE, _ALONE_SHARE_WITHOUT_HEAD = 0.25, 0.8
"""An encoder reads the term alone this often. For a model of vectors, a query is often no more than that."""
_STATE_WEIGHT = 0.1
"""In a model without a head, the states of single tokens matter this much beside the pooled vector."""
LOSS_SCALE = 256
"""Adam ignores this factor, which keeps small gradients from rounding to zero in float16."""


class States(NamedTuple):
    spans: Tensor
    """There is one state for each span of all the texts."""
    mean: Tensor
    first: Tensor


def fit_input_rows(network: Network, contexts: Contexts, rng: Random, advance: Advance) -> None:
    trained = TrainedRows(network.table, list(contexts.pieces))
    optimizer = torch.optim.Adam([trained.rows], betas=_BETAS)
    learning_rate = _LEARNING_RATE * network.original.inputs.std().item()
    # A term alone is short, so a model of vectors gets more rounds in the same time.
    done, rounds = 0.0, ROUNDS * 3 // 2 if network.task == "embedding" else ROUNDS
    for number in range(rounds):
        mentions = [_example(network, contexts, token, number, rng) for token in contexts.pieces]
        grouped = list(batches([len(old_ids(mention.spans)) for mention in mentions]))
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - 0.9 * done)
        for index, batch in enumerate(grouped, 1):
            chosen = [mentions[at] for at in batch]
            with torch.no_grad():
                teacher = read_states(network, chosen, None)
            (
                LOSS_SCALE * distance(network, chosen, read_states(network, chosen, trained), teacher)
            ).backward()
            if (done := advance((number + index / len(grouped)) / rounds)) >= 1:
                break
        trained.rows.grad.nan_to_num_(0, 0, 0)
        optimizer.step()
        optimizer.zero_grad()
        if done >= 1:
            break
    trained.store()


def _example(network: Network, contexts: Contexts, token: int, number: int, rng: Random) -> Mention:
    draw = rng.random()
    if network.task == "causal":
        in_text = contexts.in_text(token, number, rng).window(3, 4)
        mention = contexts.in_frame(token, rng) if draw < _FRAME_SHARE else in_text
    elif draw < (_ALONE_SHARE_WITHOUT_HEAD if network.task == "embedding" else _ALONE_SHARE):
        mention = contexts.word(token, rng)
    else:
        mention = contexts.in_text(token, number, rng).window(rng.randint(1, 6), rng.randint(1, 6))
    return mention.between(*contexts.aligner.template)


def read_states(network: Network, mentions: Sequence[Mention], trained: TrainedRows | None) -> States:
    """Run the student if `trained` is given, and the teacher if not."""
    ids, mask = network.pad([(new_ids if trained else old_ids)(mention.spans) for mention in mentions])
    # The lower layers of a causal model turn pieces into a word, and the upper layers add little to that.
    depth = max(_FEWEST_LAYERS, len(network.layers) // 3) if network.task == "causal" else None
    states = network.states(trained.look_up(ids) if trained else network.old_rows(ids), mask, depth)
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
    weights = [float(bool(span.new and span.old)) for mention in mentions for span in mention.spans]
    errors = (student.spans - teacher.spans).square().sum(1) / teacher.spans.square().sum(1).clamp(min=1e-9)
    by_span = errors @ errors.new_tensor(weights)
    if network.task in ("causal", "tagging"):
        return by_span
    # A sentence's vector is the mean of its states, or else its first state.
    pooled = (
        2 - cosine_similarity(student.mean, teacher.mean) - cosine_similarity(student.first, teacher.first)
    )
    weight = _STATE_WEIGHT if network.task == "embedding" else 1.0
    return pooled.sum() + weight * by_span * len(mentions) / len(weights)
