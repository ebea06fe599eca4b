"""This script loads exported folders as a user would, and prints the outcome. It does not need Wholeword.

Usage: python consumer.py LIBRARY TASK ROOT, where ROOT has `texts.json` and a folder for each tokenizer.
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


def saved_as_format_2(folder, texts):
    """Save the file again with tokenizers 1.0, and return what that version makes of its own file."""
    from tokenizers import Tokenizer

    Tokenizer.from_file(str(folder / "tokenizer.json")).save(str(folder / "tokenizer.json"))
    return with_tokenizers(folder, texts)


def conventions(folder, texts):
    """Return what transformers does with pairs, masks, words that are split already, and the settings."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    is_byte_level = "Ġ" in tokenizer.get_vocab()
    spaced = AutoTokenizer.from_pretrained(folder, add_prefix_space=True) if is_byte_level else tokenizer
    words = spaced(texts[0].split(), is_split_into_words=True, add_special_tokens=False)
    pair = tokenizer("the", "the")
    settings = (
        "chat_template",
        "special_tokens_map",
        "padding_side",
        "response_template",
        "chat_control_tokens",
    )
    return {
        "size": len(tokenizer),
        "text": tokenizer.convert_ids_to_tokens(tokenizer(texts[0]).input_ids),
        "pair": pair.tokens(),
        "type_ids": pair.get("token_type_ids"),
        "words": words.tokens(),
        "word_ids": words.word_ids(),
        "masked": tokenizer.mask_token and tokenizer.tokenize(f"the {tokenizer.mask_token} the"),
        **{key: getattr(tokenizer, key, None) for key in settings},
    }


def outcome(load, folder, texts):
    try:
        return load(folder, texts)
    except Exception as error:
        return {"error": repr(error)}


def consume(library, task, root):
    """Return JSON with the library's version, and the task's outcome for each folder in `root`."""
    tasks = {"tokenizers": with_tokenizers, "transformers": with_transformers}
    load = (tasks | {"format 2": saved_as_format_2, "conventions": conventions})[task]
    texts = json.loads((root / "texts.json").read_text())
    results = {folder.name: outcome(load, folder, texts) for folder in root.iterdir() if folder.is_dir()}
    return json.dumps({"version": version(library), "results": results})


if __name__ == "__main__":
    print(consume(sys.argv[1], sys.argv[2], Path(sys.argv[3])))
