"""This module fits the output rows of new tokens, so that the model writes them where it should.

The recorded states and the other rows' logits are fixed, so this is a logistic regression that never runs the
network. A token has few examples, so part of every row is learned from the examples of all tokens.
"""

from random import Random

import numpy as np
import torch
from torch import Tensor

from wholeword.adaptation.fitting.contexts import Contexts
from wholeword.adaptation.fitting.network import Network
from wholeword.adaptation.fitting.predictions import NO_REPEAT, ORDINARY, OWN_WRITING, REPEAT, Predictions
from wholeword.adaptation.fitting.schedule import Advance

STEPS = 300
"""These are the steps for up to a thousand tokens. More tokens have more examples, and get more steps."""
_BATCH = 2048
_OWN_RATE, _SHARED_RATE = 0.03, 0.1
"""What a token learns alone rests on few examples, so it must move more slowly than what all tokens share."""
_ROW_RIDGE, _BIAS_RIDGE, _GAIN_RIDGE_FACTOR = 4.0, 0.05, 10
_TRUST_IN_ORIGINAL = 0.7
"""The original's own prediction of a group counts this much, and the text counts for the rest."""
_REPEAT_SHARE = 0.02
"""Repeats of new tokens count as if they were this share of all text. More makes the model write new tokens
where they do not belong, and less keeps it from repeating a term that it has just read."""
_RARE_TOKEN_WEIGHT = 0.4
"""First mentions count for less than their frequency, since the model also reads text of other domains."""


class _Rows:
    """A row is that of the token's first piece, with a bias and a correction.

    The correction is learned in coordinates where the states are uncorrelated and of equal size. Its squared
    length is then the variance that it adds to the token's logit, which is what the ridge penalty limits.
    """

    def __init__(self, network: Network, contexts: Contexts, ordinary: Tensor) -> None:
        tokens, pieces = list(contexts.written), list(contexts.written.values())
        old, width = network.original.outputs, ordinary.shape[1]
        assert old is not None
        variances, axes = torch.linalg.eigh((ordinary.T @ ordinary / len(ordinary)).cpu().double())
        # A direction in which the states hardly vary must not get a huge weight.
        whitening = (axes / variances.clamp(min=variances[-len(ordinary) :].median() / 100).sqrt()).float()
        self.whitening = whitening.to(ordinary.device) / width**0.5
        # This row's product with any state is about 1, so it stands in for a bias where the model has none.
        self.constant = self.whitening @ (ordinary @ self.whitening).mean(0) * width
        first, last = (old[[each[at] for each in pieces]].to(ordinary) for at in (0, -1))
        mean = torch.stack([old[list(each)].to(ordinary).mean(0) for each in pieces])
        self.start = first * network.logit_scale + _log_shares(contexts).to(ordinary)[:, None] * self.constant
        # The model copies a token by what its input row holds, so those rows are the most useful feature.
        features = [network.table[tokens].float()] if network.table.shape[1] == width else []
        stacked = torch.stack([*features, first, last, mean])
        stacked = (stacked - stacked.mean(1, keepdim=True)) @ axes.float().to(ordinary.device)
        self.features = stacked / stacked.square().mean(1, keepdim=True).sqrt().clamp(min=1e-9)
        # Openers, rare tokens and common ones need different corrections, so each kind shares its own.
        kinds = [(token in contexts.pieces) + (token in contexts.common) for token in tokens]
        self.kind = torch.tensor(kinds, device=ordinary.device)
        shapes = (len(stacked), 3, width), (len(tokens), width), (len(tokens), 1), (3, 1)
        self.gains, self.own, self.bias, self.shared_bias = (
            ordinary.new_zeros(shape).requires_grad_() for shape in shapes
        )

    def __call__(self) -> Tensor:
        correction = (self.gains[:, self.kind] * self.features).sum(0) + self.own
        bias = self.bias + self.shared_bias[self.kind]
        return self.start + bias * self.constant + correction @ self.whitening.T

    def penalty(self) -> Tensor:
        # A kind may have only a few tokens, and their shared gains could then learn noise as well.
        corrections = self.own.square().mean(1).sum() + _GAIN_RIDGE_FACTOR * self.gains.square().mean(2).sum()
        return (_ROW_RIDGE * corrections + _BIAS_RIDGE * self.bias.square().sum()) / 2


class _Groups:
    """An opener and the new tokens that start with it should share the probability that it had alone.

    The original row gives that probability at every position, so it is a far better guide than the text,
    above all in other domains. The text is needed to say which token of a group comes.
    """

    def __init__(self, network: Network, contexts: Contexts) -> None:
        original, openers = network.original, list(contexts.openers.values())
        assert original.outputs is not None
        rows = original.outputs[openers].to(network.device).float()
        bias = rows.new_zeros(len(rows)) if original.bias is None else original.bias[openers].to(rows)
        self._rows, self._bias = rows * network.logit_scale, bias * network.logit_scale
        # Group 0 stands for every token that starts with another piece.
        numbers = {piece: number for number, piece in enumerate(openers, 1)}
        groups = [numbers.get(pieces[0], 0) for pieces in contexts.written.values()]
        self._of_class = torch.tensor([0, *groups], device=network.device)

    def change_of_loss(self, states: Tensor, logits: Tensor, classes: Tensor) -> Tensor:
        """Return what each loss gains if the original's prediction replaces the group that the text has."""
        wanted = torch.cat([logits[:, :1].detach(), states @ self._rows.T + self._bias], 1).softmax(1)
        groups = torch.zeros_like(wanted).index_add(1, self._of_class, logits.softmax(1))
        logs = groups.clamp(min=1e-20).log()
        return logs.gather(1, self._of_class[classes, None])[:, 0] - (wanted * logs).sum(1)


def fit_output_rows(
    network: Network, contexts: Contexts, seen: Predictions, rng: Random, advance: Advance
) -> None:
    head, tokens, device = network.model.get_output_embeddings(), list(contexts.written), network.device
    # Class 0 stands for all the tokens that are not fitted.
    classes = torch.zeros(len(head.weight), dtype=torch.long)
    classes[tokens] = torch.arange(1, len(tokens) + 1)
    classes = classes[seen.targets]
    is_new = torch.isin(seen.targets, torch.tensor(list(contexts.pieces)))
    is_running = (seen.kinds == ORDINARY) | (seen.kinds == OWN_WRITING)
    weights = _weights(contexts, seen, is_new)
    rows = _Rows(network, contexts, seen.states[is_running].to(device).float())
    # The original does not expect a repeat of a token whose pieces it has not seen.
    groups, trust = _Groups(network, contexts), _TRUST_IN_ORIGINAL * (is_running | ~is_new)
    bias = 0.0
    if head.bias is not None and network.original.bias is not None:
        first_pieces = [each[0] for each in contexts.written.values()]
        head.bias.data[tokens] = network.original.bias[first_pieces].to(head.bias)
        bias = head.bias[tokens].float() * network.logit_scale

    # The new tokens' own examples are few, so they are drawn more often, and weigh less to make up for it.
    chances = torch.where(is_new, 3.0, 1.0)
    chances /= chances.sum()
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    optimizer = torch.optim.Adam(
        [{"params": [rows.own, rows.bias]}, {"params": [rows.gains, rows.shared_bias]}]
    )
    steps = round(STEPS * max(1.0, len(tokens) / 1000) ** 0.5)
    for step in range(steps + 1):
        if (done := advance(step / steps)) >= 1:
            break
        batch = torch.multinomial(chances, _BATCH, replacement=True, generator=generator)
        states, targets = seen.states[batch].to(device).float(), classes[batch].to(device)
        logits = torch.cat([seen.log_sum[batch, None].to(device), states @ rows().T + bias], 1)
        losses = torch.nn.functional.cross_entropy(logits, targets, reduction="none")
        if contexts.openers:
            losses = losses + trust[batch].to(device) * groups.change_of_loss(states, logits, targets)
        ((losses * (weights / chances)[batch].to(device)).mean() + rows.penalty()).backward()
        for group, rate in zip(optimizer.param_groups, (_OWN_RATE, _SHARED_RATE), strict=True):
            group["lr"] = rate * (1 - done)
        optimizer.step()
        optimizer.zero_grad()
    head.weight.data[tokens] = (rows().detach() / network.logit_scale).to(head.weight)


def _log_shares(contexts: Contexts) -> Tensor:
    """For each token, return the log of its share of the places where the old text has its first piece."""
    own = contexts.counts[list(contexts.written)] + 0.5
    first_pieces = [each[0] for each in contexts.written.values()]
    alone = map(contexts.new_id, first_pieces)
    still_alone = [0 if it is None or it in contexts.openers else contexts.counts[it] for it in alone]
    return torch.tensor(np.log(own / (np.bincount(first_pieces, own)[first_pieces] + still_alone + 1)))


def _weights(contexts: Contexts, seen: Predictions, is_new: Tensor) -> Tensor:
    """Weigh the examples so that together they stand for running text, in which new tokens are rare."""
    size, own, repeats = (int((seen.kinds == kind).sum()) for kind in (ORDINARY, OWN_WRITING, REPEAT))
    # The positions before a repeat weigh as much as it does, or the model would loop on a term.
    is_in_repeat = (seen.kinds == REPEAT) | (seen.kinds == NO_REPEAT)
    # A new token that the model writes freely, such as a curly quote, is as common as it is there.
    is_first = is_new & ~is_in_repeat & (seen.kinds != OWN_WRITING)
    frequencies = torch.tensor((contexts.counts + 0.5) / (contexts.counts.sum() + 1)).float()
    # A common token, such as a phrase, belongs to any text, so it keeps its whole frequency.
    expected = size * frequencies * (frequencies * 1e4).clamp(_RARE_TOKEN_WEIGHT, 1)
    weights = torch.ones(len(seen.targets))
    examples = torch.bincount(seen.targets[is_first], minlength=len(expected))
    weights[is_first] = (expected / examples)[seen.targets[is_first]]
    weights[is_in_repeat] = _REPEAT_SHARE * (size + own) / max(1, repeats)
    return weights
