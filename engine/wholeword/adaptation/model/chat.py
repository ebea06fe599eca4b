"""This module puts text into a model's chat template."""

from contextlib import suppress
from typing import Any

import transformers

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import special_token_roles

_MESSAGE = "MESSAGE"


def chat_frame(tokenizer: LoadedTokenizer) -> tuple[str, str] | None:
    """Return the text before a user's message, and the text between it and the answer.

    A model that does not chat has neither.
    """
    if template := tokenizer.config.get("chat_template"):
        # A template is free to refuse a chat, and there may be no default one.
        with suppress(Exception):
            renderer: Any = transformers.PreTrainedTokenizerFast(
                tokenizer_object=tokenizer.tokenizer, chat_template=template, **special_token_roles(tokenizer)
            )
            options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
            chat = renderer.apply_chat_template([{"role": "user", "content": _MESSAGE}], **options)
            before, after = chat.rsplit(_MESSAGE, 1)
            return before, after
    return None
