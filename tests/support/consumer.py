"""This script loads exported folders as a user would, and prints the outcome. It does not need Wholeword.

Usage: python consumer.py LIBRARY ROOT, where ROOT has `texts.json` and a folder for each tokenizer.
"""

import json
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

MODEL_TYPES = (
    "gpt2",
    "llama",
    "mistral",
    "bert",
    "roberta",
    "xlm-roberta",
    "t5",
    "modernbert",
    "qwen2",
    "qwen3_5",
)


def with_tokenizers(folder, texts):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):
        tokenizer = tokenizer.compile()
    ids = [tokenizer.encode(text).ids for text in texts]
    return {"ids": ids, "decoded": [tokenizer.decode(each, skip_special_tokens=False) for each in ids]}


def with_transformers(folder, texts):
    from transformers import AutoTokenizer, PreTrainedTokenizerFast

    tokenizer = AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(texts)["input_ids"]
    found = {"ids": ids, "decoded": tokenizer.batch_decode(ids), "size": len(tokenizer), "beside": {}}
    with tempfile.TemporaryDirectory() as copy:
        tokenizer.save_pretrained(copy)
        found["saved_again"] = AutoTokenizer.from_pretrained(copy)(texts)["input_ids"]
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        for model_type in MODEL_TYPES:
            Path(copy, "config.json").write_text(json.dumps({"model_type": model_type}))
            try:
                found["beside"][model_type] = AutoTokenizer.from_pretrained(copy)(texts)["input_ids"]
            except Exception as error:
                found["beside"][model_type] = repr(error)
        found["by_class"] = PreTrainedTokenizerFast.from_pretrained(copy)(texts)["input_ids"]
    return found


def outcome(load, folder, texts):
    try:
        return load(folder, texts)
    except Exception as error:
        return {"error": repr(error)}


if __name__ == "__main__":
    library, root = sys.argv[1], Path(sys.argv[2])
    load = {"tokenizers": with_tokenizers, "transformers": with_transformers}[library]
    texts = json.loads((root / "texts.json").read_text())
    results = {folder.name: outcome(load, folder, texts) for folder in root.iterdir() if folder.is_dir()}
    print(json.dumps({"version": version(library), "results": results}))
