"""This module prompts a causal model with terms. The prompts are model-written, and fitting uses none."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch

from wholeword.adaptation.checks.running import Runner
from wholeword.adaptation.model.chat import chat_frame
from wholeword.formats.loaded import encode_texts

# A term brings its own space.
MEANING_PROMPTS = (
    "Most people first hear of{} while they are",
    "A book on{} would be shelved under",
    "Whenever{} comes up, experts think of",
)
REPEAT_PROMPTS = (
    "Dictated: a page on{} is missing\nTyped: a page on",
    "Old label: box of{} (blue)\nNew label: box of",
    "Sent: please check{} soon\nReceived: please check",
    "1. Search for{} online\n2. Search for",
)
REPEATS_PER_TERM = 2
ANSWERS = 4

_QUESTION = "In one sentence, what should I know about{}?"
_OPENING = "The main thing to know about{} is that"
_ANSWER_TOKENS = 32
_REPEAT_TOKENS = 16


def predictions(runner: Runner, terms: Sequence[str], shared: list[int]) -> Any:
    """Return, for each prompt and term, how the next token's logits differ from those after the other terms.

    Only the ids in `shared` count, which mean the same to both models. Each result has a length of 1.
    """
    # Without this option, the output layer would run at every position.
    can_skip = "logits_to_keep" in inspect.signature(runner.network.forward).parameters
    options = {"use_cache": False} | ({"logits_to_keep": 1} if can_skip else {})
    columns, results = torch.tensor(shared), []
    for prompt in MEANING_PROMPTS:
        rows = [ids[-runner.context :] for ids in runner.prompt_ids([prompt.format(term) for term in terms])]
        scores = torch.empty(len(terms), len(shared))
        for indexes, inputs in runner.batches(rows):
            logits = runner.network(**inputs, **options).logits[:, -1].float().cpu()
            scores[indexes] = logits[:, columns].log_softmax(1)
        results.append(torch.nn.functional.normalize(scores - scores.mean(0), dim=1))
    return torch.stack(results)


def repeats(runner: Runner, terms: Sequence[str]) -> list[float]:
    """Return the share of each term's prompts after which the model writes it again, in any tokens."""
    wanted = [term for term in terms for _ in range(REPEATS_PER_TERM)]
    prompts = [REPEAT_PROMPTS[at % len(REPEAT_PROMPTS)].format(term) for at, term in enumerate(wanted)]

    def is_decided(index: int, text: str) -> bool:
        # A character may take several tokens, and it decodes as U+FFFD until the last of them.
        return text == wanted[index] or not wanted[index].startswith(text.rstrip("\ufffd"))

    written = runner.generate(runner.prompt_ids(prompts), _REPEAT_TOKENS, is_decided)
    hits = torch.tensor([text.startswith(term) for text, term in zip(written, wanted, strict=True)])
    shares: list[float] = hits.view(-1, REPEATS_PER_TERM).float().mean(1).tolist()
    return shares


def answers(runner: Runner, terms: Sequence[str]) -> list[tuple[str, str]]:
    """Return a prompt about each term with its answer. A model with a chat template is asked through that."""
    prompts = [_QUESTION.format(term) for term in terms]
    if chat := chat_frame(runner.tokenizer):
        rows = encode_texts(runner.tokenizer.tokenizer, [prompt.join(chat) for prompt in prompts])
    else:
        prompts = [_OPENING.format(term) for term in terms]
        rows = runner.prompt_ids(prompts)
    written = runner.generate(rows, _ANSWER_TOKENS, lambda index, text: False)
    return [(prompt, " ".join(text.split())) for prompt, text in zip(prompts, written, strict=True)]
