"""This module gives the real tokenizers of Llama, Qwen and Mistral, from the packages of their makers."""

import json
import subprocess
from functools import cache

import pytest

from support.consumers import maker
from support.consumers.environments import ENVIRONMENTS
from wholeword.formats.imports.load import load_tokenizer

MAKERS = ("llama3", "qwen", "mistral")
"""These come as the hub has them, with a tokenizer.json. `maker.FILES` lists the makers' own files."""


def maker_folder(name):
    """Return the folder of a tokenizer.json and its config, which transformers made from the maker's file."""
    return _installed(f"tokenizers/{name}")


def maker_file(name):
    """Return the maker's own file: ranks, a tekken.json or a SentencePiece model."""
    return _installed(f"lib/python3*/site-packages/{maker.FILES[name]}")


@cache
def maker_tokenizer(name):
    return load_tokenizer(maker_folder(name))


def maker_ids(name, texts):
    """Return the ids that the maker's own encoder gives, without BOS. Each call starts a process."""
    command = [_installed("bin/python"), "-P", maker.__file__, "encode", name]
    given = json.dumps(list(texts)).encode()
    return json.loads(subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout)


def _installed(pattern):
    return next(ENVIRONMENTS.glob(f"makers/{pattern}"), None) or pytest.skip(
        f"{pattern} is missing: run .ci/consumers"
    )
