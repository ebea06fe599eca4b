"""This module runs a network on texts, in batches that are small beside its weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

from wholeword.formats.loaded import LoadedTokenizer, encode_texts
from wholeword.formats.transformers_config import special_token_roles

_TOKENS_AT_ONCE = 1024
_USUAL_CONTEXT = 2048


def is_causal(network: Any) -> bool:
    name = type(network).__name__
    if network.config.is_encoder_decoder or name in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES.values():
        return False
    return name in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values() or bool(network.can_generate())


@dataclass(frozen=True)
class Runner:
    network: Any
    tokenizer: LoadedTokenizer
    advance: Callable[[int], None]
    """It is called with the number of texts that each batch finished."""

    @cached_property
    def context(self) -> int:
        length = getattr(self.network.config.get_text_config(), "max_position_embeddings", None) or 0
        return length if length > 0 else _USUAL_CONTEXT

    @cached_property
    def body(self) -> Any:
        """This part of the network turns ids into hidden states."""
        return (
            self.network.get_encoder() if self.network.config.is_encoder_decoder else self.network.base_model
        )

    def prompt_ids(self, texts: Sequence[str]) -> list[list[int]]:
        """Encode texts to be continued, with the start token if the model uses one, and no end token."""
        library = self.tokenizer.tokenizer
        start = special_token_roles(self.tokenizer).get("bos_token")
        opening = [each for each in library.encode("a").ids[:1] if library.id_to_token(each) == start]
        return [[*opening, *ids] for ids in encode_texts(library, list(texts))]

    def batches(
        self, rows: Sequence[list[int]], most: int = _TOKENS_AT_ONCE
    ) -> Iterator[tuple[list[int], Any]]:
        """Yield the indexes and the inputs of at most `most` rows of one length, so that none is padded."""
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
        for length, group in groupby(order, lambda index: len(rows[index])):
            alike, size = list(group), min(most, max(1, _TOKENS_AT_ONCE // length))
            for start in range(0, len(alike), size):
                indexes = alike[start : start + size]
                yield indexes, self._inputs([rows[index] for index in indexes])
                self.advance(len(indexes))

    def generate(
        self, rows: Sequence[list[int]], length: int, is_done: Callable[[int, str], bool]
    ) -> list[str]:
        """Continue each row greedily, until `is_done` accepts its index and its text so far."""
        length = min(length, self.context // 2)
        rows = [row[length - self.context :] for row in rows]
        size, written = max(1, _TOKENS_AT_ONCE // max(map(len, rows), default=1)), []
        for start in range(0, len(rows), size):
            written += self._generate(rows[start : start + size], start, length, is_done)
            self.advance(len(written) - start)
        return written

    def _generate(
        self, rows: Sequence[list[int]], first: int, length: int, is_done: Callable[[int, str], bool]
    ) -> list[str]:
        inputs, library, own = self._inputs(rows), self.tokenizer.tokenizer, self.network.generation_config
        width, texts, finished = max(map(len, rows)), [""] * len(rows), [False] * len(rows)
        ends = own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id]

        def stop(ids: Any, scores: Any, **_: Any) -> Any:
            for at, new in enumerate(ids[:, width:].tolist()):
                if not finished[at]:
                    # Decoded alone, the answer could lose its leading space.
                    prompt = library.decode(rows[at])
                    texts[at] = library.decode(rows[at] + new)[len(prompt) :]
                    finished[at] = new[-1] in ends or is_done(first + at, texts[at])
            return torch.tensor(finished, device=ids.device)

        # The model's own settings may sample, or penalise the repeats that are to be counted.
        self.network.generation_config = transformers.GenerationConfig(max_new_tokens=length, pad_token_id=0)
        try:
            self.network.generate(**inputs, stopping_criteria=transformers.StoppingCriteriaList([stop]))
        finally:
            self.network.generation_config = own
        return texts

    def _inputs(self, rows: Sequence[list[int]]) -> dict[str, Any]:
        width, device = max(map(len, rows)), self.network.device
        ids = torch.tensor([[-1] * (width - len(row)) + row for row in rows], device=device)
        return {"input_ids": ids.clamp(min=0), "attention_mask": (ids >= 0).long()}
