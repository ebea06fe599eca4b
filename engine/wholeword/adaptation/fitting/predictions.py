"""This module records the states from which the model predicts tokens, to fit output rows on.

The network is frozen and the input rows are final, so each state is computed once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from wholeword.adaptation.fitting.alignment import Spans, new_ids
from wholeword.adaptation.fitting.contexts import Contexts, Mention
from wholeword.adaptation.fitting.network import Network, batches
from wholeword.adaptation.fitting.schedule import Advance

ROUNDS = 4
"""In each round, every token is mentioned once for the first time and is repeated once."""
FEWEST_REPEATS_PER_ROUND = 500
"""With fewer tokens than this, each is repeated more often, or its row would fit only those few contexts."""
ORDINARY_TOKENS_PER_ROUND = 10_000
_MORE_PER_SHARE, _MOST_MORE = 20, 2
"""Common tokens need more ordinary text. If they are a tenth of it or more, they get three times as much."""
_OWN_TEXTS, _OWN_TEXT_TOKENS = 64, 48
"""The model writes so many texts for each round, of so many tokens each."""
_MASKED_SHARE = 0.15
_JOINERS = ("\n", ".", ".\n", ". Again,", "\nOnce more:", ". As I said,", "\nIn short,", '." The copy reads')

_QUESTION_SHARE = 0.25

ORDINARY, OWN_WRITING, FIRST_MENTION, REPEAT, NO_REPEAT = range(5)
"""These are the kinds of position. The last lies after a mention, where the model must not write it again."""


class Example(NamedTuple):
    ids: list[int]
    positions: dict[int, int]
    """The model is to predict the tokens at these positions, each of which has a kind."""


@dataclass(frozen=True)
class Predictions:
    """Each tensor has a row for each predicted position."""

    states: Tensor
    """These are the inputs of the output layer."""
    log_sum: Tensor
    """This is the log of the summed exponentials of the logits that are not fitted."""
    targets: Tensor
    kinds: Tensor


def record_predictions(
    network: Network, contexts: Contexts, mask_id: int | None, rng: Random, advance: Advance
) -> Predictions:
    """Run the model on ordinary text and on the new tokens. With `mask_id`, it predicts masked tokens."""
    head, scale = network.model.get_output_embeddings(), network.logit_scale
    is_fitted = torch.ones(len(head.weight), dtype=torch.bool, device=network.device)
    is_fitted[: len(contexts.counts)] = False
    is_fitted[list(contexts.written)] = True
    parts = []
    for examples, done in _batches(network, contexts, mask_id is not None, rng, advance):
        chosen = [(row, at) for row, each in enumerate(examples) for at in each.positions]
        ids, mask = network.pad([each.ids for each in examples])
        rows, positions = torch.tensor(chosen, device=network.device).T
        targets = ids[rows, positions]
        if mask_id is not None:
            ids[rows, positions] = mask_id
        states = network.head_inputs(network.table[ids], mask)[rows, positions - int(mask_id is None)]
        log_sum = (head(states).float() * scale).masked_fill_(is_fitted, -torch.inf).logsumexp(1)
        kinds = torch.tensor([examples[row].positions[at] for row, at in chosen])
        parts.append((states.cpu(), log_sum.cpu(), targets.cpu(), kinds))
        if advance(done) >= 1:
            break
    return Predictions(*map(torch.cat, zip(*parts, strict=True)))


def _batches(
    network: Network, contexts: Contexts, is_masked: bool, rng: Random, advance: Advance
) -> Iterator[tuple[list[Example], float]]:
    """Yield each round's batches in random order, so that a run that stops early has some of each kind."""
    turns = [contexts.chat[1]] * 3 if contexts.chat else []
    joiners, passages = contexts.aligner.align([*_JOINERS, *turns]), iter(contexts.passages)
    for number in range(ROUNDS):
        examples = list(_ordinary(network, contexts, passages, is_masked, rng))
        if not is_masked and advance(number / ROUNDS) < 1:
            examples += _own_writing(network, contexts, rng)
        for token in contexts.pieces:
            if number < max(1, len(contexts.found[token])):
                mention = contexts.in_text(token, number, rng).window(10, 8 if is_masked else 0)
                ids, at = _encode(mention, contexts)
                examples.append(Example(ids, {at: FIRST_MENTION}))
            for _ in range(0 if is_masked else ceil(FEWEST_REPEATS_PER_ROUND / len(contexts.pieces))):
                ids, at = _encode(_repeated(contexts, token, joiners, rng), contexts)
                between = range(ids.index(token) + 1, at)
                examples.append(Example(ids, dict.fromkeys(between, NO_REPEAT) | {at: REPEAT}))
        if not examples:
            return
        grouped = list(batches([len(each.ids) for each in examples]))
        rng.shuffle(grouped)
        # The regression needs some ordinary text, however early the run stops.
        grouped.insert(0, grouped.pop(next(at for at, batch in enumerate(grouped) if 0 in batch)))
        for index, batch in enumerate(grouped, 1):
            yield [examples[at] for at in batch], (number + index / len(grouped)) / ROUNDS


def _ordinary(
    network: Network, contexts: Contexts, passages: Iterator[str], is_masked: bool, rng: Random
) -> Iterator[Example]:
    share = contexts.counts[list(contexts.common)].sum() / max(contexts.counts.sum(), 1)
    taken, wanted = 0, ORDINARY_TOKENS_PER_ROUND * (1 + min(_MORE_PER_SHARE * share, _MOST_MORE))
    while taken < wanted and (passage := next(passages, None)):
        ids = contexts.aligner.new.encode(passage).ids[: network.most_tokens]
        taken += len(ids)
        if positions := range(1, len(ids)):
            masked = rng.sample(positions, ceil(len(positions) * _MASKED_SHARE))
            yield Example(ids, dict.fromkeys(masked if is_masked else positions, ORDINARY))


def _own_writing(network: Network, contexts: Contexts, rng: Random) -> list[Example]:
    """Let the model write freely. Its texts stand for other domains, where most new tokens do not belong."""
    opening, size = new_ids(contexts.aligner.template[0]), len(contexts.counts)
    # Tokenizers give their low ids to common text, which makes an ordinary start.
    ids, mask = network.pad([[*opening, rng.randrange(size // 20, size // 4)] for _ in range(_OWN_TEXTS)])
    sampling = {"do_sample": True, "temperature": 1.0, "top_k": 0, "top_p": 1.0, "num_beams": 1}
    length = {"min_new_tokens": _OWN_TEXT_TOKENS, "max_new_tokens": _OWN_TEXT_TOKENS, "max_length": None}
    # The output rows of new tokens are not fitted yet, so the model spells with the others.
    spelling = {"suppress_tokens": list(contexts.pieces), "pad_token_id": 0}
    # The caller's random numbers are left as they were.
    with torch.random.fork_rng():
        torch.manual_seed(rng.getrandbits(32))
        written = network.model.generate(ids, attention_mask=mask, **spelling, **sampling, **length)
    tokenizer = contexts.aligner.new
    encodings = tokenizer.encode_batch(tokenizer.decode_batch(written.tolist()))
    texts = [each.ids[: network.most_tokens] for each in encodings]
    return [Example(ids, dict.fromkeys(range(1, len(ids)), OWN_WRITING)) for ids in texts if len(ids) > 1]


def _repeated(contexts: Contexts, token: int, joiners: list[Spans], rng: Random) -> Mention:
    """Return a mention that is followed by its last few words again, up to the token."""
    if contexts.chat and rng.random() < _QUESTION_SHARE:
        # The model would spell the word with a capital from its old pieces, which it no longer sees.
        word = contexts.word(token, rng)
        return word.between(word.between(*rng.choice(contexts.questions)).window(8, 24).spans, [])
    is_made_up = rng.random() < 0.5
    first = contexts.in_frame(token, rng) if is_made_up else contexts.in_text(token, rng.getrandbits(16), rng)
    first = first.window(4, rng.randint(1, 6))
    again = first.window(first.word().at + rng.randint(1, 3), 0)
    return again.between([*first.spans, *rng.choice(joiners)], [])


def _encode(mention: Mention, contexts: Contexts) -> tuple[list[int], int]:
    """Return the mention's ids as the model reads them, and the position of its token."""
    _, spans, at = mention.between(*contexts.aligner.template)
    return new_ids(spans), len(new_ids(spans[:at])) + spans[at].new.index(mention.token)
