"""Provide the code snippets that load a tokenizer's files and that call the API."""

import shlex
from collections.abc import Collection

FOLDER = "tokenizer"

_SNIPPET_BY_FILE = {
    "tokenizer_config.json": (
        "transformers",
        f"""from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("./{FOLDER}")
ids = tokenizer.encode("Your text", add_special_tokens=False)""",
    ),
    "tokenizer.json": (
        "tokenizers",
        f"""from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file("{FOLDER}/tokenizer.json")
ids = tokenizer.encode("Your text", add_special_tokens=False).ids""",
    ),
    "tokenizer.tiktoken": (
        "tiktoken",
        f"""import base64, json, pathlib, tiktoken

folder = pathlib.Path("{FOLDER}")
lines = (folder / "tokenizer.tiktoken").read_bytes().splitlines()
ranks = {{base64.b64decode(a): int(b) for a, b in map(bytes.split, lines)}}
settings = json.loads((folder / "tiktoken.json").read_bytes())
tokenizer = tiktoken.Encoding("mine", mergeable_ranks=ranks, **settings)
ids = tokenizer.encode("Your text")""",
    ),
    "tokenizer.model": (
        "sentencepiece",
        f"""from sentencepiece import SentencePieceProcessor

tokenizer = SentencePieceProcessor(model_file="{FOLDER}/tokenizer.model")
ids = tokenizer.encode("Your text")""",
    ),
}


def loading_code(files: Collection[str]) -> dict[str, str]:
    """Return the snippet of each library that can load one of `files`, by the library's name."""
    return dict(snippet for name, snippet in _SNIPPET_BY_FILE.items() if name in files)


def curl(origin: str, path: str, has_keys: bool, *arguments: str) -> str:
    key = ['-H "Authorization: Bearer $WHOLEWORD_API_KEY"'] * has_keys
    return " \\\n  ".join([f"curl {shlex.quote(origin + path)}", *key, *arguments])
