"""This module loads a model with its tokenizer. Code that comes with a model is never run."""

from dataclasses import dataclass
from typing import Any

import transformers

from wholeword.errors import TokenizerError
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import ROLES
from wholeword.formats.untrusted.isolation import library_faults

_FIX = "Give a folder written by save_pretrained, with its tokenizer, or a Hugging Face repository name."


@dataclass(frozen=True)
class Source:
    network: Any
    tokenizer: LoadedTokenizer


def load_model(name: str, offline: bool = False) -> Source:
    """The model with the head that it was saved with, and its tokenizer as `transformers` runs it."""
    with library_faults(f"transformers cannot load the model {name}", _FIX):
        config = transformers.AutoConfig.from_pretrained(
            name, trust_remote_code=False, local_files_only=offline
        )
        architecture = getattr(transformers, (config.architectures or ["AutoModel"])[0])
        network = architecture.from_pretrained(
            name, dtype="auto", trust_remote_code=False, local_files_only=offline
        ).eval()
        own = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, local_files_only=offline
        )
        definition = own.backend_tokenizer.to_str().encode()
    # Without tokenizer files, transformers 5 makes one of special tokens alone rather than fail.
    if len(own) < 2 * len(own.all_special_ids):
        raise TokenizerError(f"The model {name} comes without its tokenizer.", _FIX)
    settings = {key: getattr(own, key) for key in (*ROLES, "model_max_length", "chat_template")}
    return Source(network, LoadedTokenizer(name, definition, settings))
