"""This module reads from a model's `config.json` what a report on its tokenizer needs."""

from collections.abc import Mapping
from typing import Any

_WIDTH_KEYS = (
    # ALBERT, ELECTRA and OPT have an embedding table that is narrower than their hidden states.
    *("embedding_size", "word_embed_proj_dim"),
    *("hidden_size", "n_embd", "n_embed", "d_model", "dim", "emb_dim"),
)
_TEXT_PARTS = ("text_config", "llm_config", "language_config", "decoder")
_MAX_WIDTH = 1_000_000


def embedding_width(config: Mapping[str, Any]) -> int | None:
    """Return how many parameters one row of the model's embedding table has, if the config says."""
    # Beside a part for text, a width at the top may be that of the images or the sound.
    parts = [part for key in _TEXT_PARTS if isinstance(part := config.get(key), Mapping)]
    widths = (part.get(key) for part in parts or [config] for key in _WIDTH_KEYS)
    return next((width for width in widths if type(width) is int and 0 < width <= _MAX_WIDTH), None)
