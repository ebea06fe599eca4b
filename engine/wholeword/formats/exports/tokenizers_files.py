"""This module exports what the `tokenizers` library loads: its own file, and lists of entries and merges."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from tokenizers import Tokenizer, models

from wholeword.formats.encoding.words import with_model
from wholeword.formats.exports.consumer_warnings import CASED_VOCAB_NOTE, consumer_notes
from wholeword.formats.exports.verification import Export, Format, WithheldError
from wholeword.formats.loaded import Encoder, LoadedTokenizer, encode_texts
from wholeword.formats.parsed import MERGES_HEADER
from wholeword.formats.transformers_config import ROLES, transformers_config

_NEEDS_SPLIT = "carries no split pattern or normaliser: use those in manifest.json, or ids will differ."


def json_file(content: Any) -> bytes:
    return (json.dumps(content, ensure_ascii=False, indent=2) + "\n").encode()


def unmerged_entries(tokenizer: LoadedTokenizer) -> dict[str, int]:
    """Return the entries that only `ignore_merges` reaches, and how many pieces merging leaves of each."""
    parsed = tokenizer.layout
    if not parsed.ignore_merges:
        return {}
    # This model needs no unknown token or byte fallback, since only the number of pieces matters.
    markers = {"continuing_subword_prefix": parsed.prefix, "end_of_word_suffix": parsed.suffix}
    model = models.BPE(parsed.vocab, parsed.merges, cache_capacity=0, **markers)
    words = [
        entry
        for entry, index in parsed.vocab.items()
        if index not in parsed.added and not (parsed.byte_fallback and entry.startswith("<0x"))
    ]
    if parsed.suffix:
        # A word is looked up without its marker, so entries that have one are not reached this way.
        words = [entry for entry in words if len(entry) > 1 and not entry.endswith(parsed.suffix)]
    pieces = {entry: [token.value for token in model.tokenize(entry)] for entry in words}
    return {entry: len(found) for entry, found in pieces.items() if found != [entry]}


def _encoder_around(model: models.Model, tokenizer: LoadedTokenizer) -> Encoder:
    """Run a model that was read from plain files, under the normaliser and split of the manifest."""
    return partial(encode_texts, with_model(tokenizer, model))


def _export_tokenizer_json(tokenizer: LoadedTokenizer) -> Export:
    document = tokenizer.layout.document
    # The service already runs this file, except that it turns these two settings off.
    differs = document.get("truncation") or document.get("padding")
    loaded = Tokenizer.from_buffer(tokenizer.definition) if differs else tokenizer.tokenizer
    for token in document.get("added_tokens", []):
        if loaded.token_to_id(token["content"]) != token["id"]:
            raise WithheldError(
                f"The added token with id {token['id']} gets another id when the file is loaded."
            )
    config = transformers_config(tokenizer)
    for role in ROLES:
        if config.get(role) and loaded.token_to_id(config[role]) is None:
            raise WithheldError(
                f"Its {role} is not in the vocabulary, so transformers would add an id for it."
            )
    note = (
        "For AutoTokenizer.from_pretrained. Keep tokenizer_class as it is: under another class, "
        "or beside a qwen2 or qwen3_5 config.json, transformers 5 replaces the normaliser and the split."
    )
    note = " ".join([note, *consumer_notes(tokenizer)])
    return Export([tokenizer.definition, json_file(config)], partial(encode_texts, loaded), note)


def _export_merges(tokenizer: LoadedTokenizer) -> Export:
    parsed = tokenizer.layout
    if unmerged := unmerged_entries(tokenizer):
        raise WithheldError(
            f"{len(unmerged):,} entries, such as glossary terms, are whole words that no merge leads to "
            "(ignore_merges), which a list of merges cannot express. Use tokenizer.json."
        )
    has_space = re.search(r"\s", "".join(map("".join, parsed.merges)))
    if has_space or any(left.startswith(MERGES_HEADER) for left, _ in parsed.merges):
        raise WithheldError(
            "Some merges hold white space or look like the header, so lines cannot list them."
        )
    lines = [f"{MERGES_HEADER}: 0.2", *map(" ".join, parsed.merges), ""]
    vocab = {entry: parsed.vocab[entry] for entry in parsed.entries}
    contents = [orjson.dumps(vocab), "\n".join(lines).encode()]
    keys = ("unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk", "byte_fallback")
    options = {key: value for key in keys if (value := parsed.model.get(key))}
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in MERGES.files]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        model = models.BPE.from_file(str(paths[0]), str(paths[1]), **options)
    return Export(contents, _encoder_around(model, tokenizer), f"This pair {_NEEDS_SPLIT}")


def _export_codes(tokenizer: LoadedTokenizer) -> Export:
    """Export subword-nmt's codes, which have the syntax of `merges.txt` and no ids."""
    merges = _export_merges(tokenizer)
    note = "For `subword-nmt apply-bpe`, which splits only at spaces: first split text as manifest.json says."
    return Export(merges.contents[1:], merges.encode, note)


def _export_vocab_txt(tokenizer: LoadedTokenizer) -> Export:
    parsed = tokenizer.layout
    content = "\n".join([*parsed.entries, ""]).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vocab.txt")
        path.write_bytes(content)
        vocab = models.WordPiece.read_file(str(path))
    if vocab != parsed.vocab:
        raise WithheldError("Some entries hold a line break or end in a space, or the ids have gaps.")
    keys = ("unk_token", "continuing_subword_prefix", "max_input_chars_per_word")
    model = models.WordPiece(vocab, **{key: parsed.model[key] for key in keys})
    cased = "" if parsed.lowercases else f" {CASED_VOCAB_NOTE}"
    return Export([content], _encoder_around(model, tokenizer), f"This file {_NEEDS_SPLIT}{cased}")


TOKENIZER_JSON = Format(
    "tokenizer.json",
    ("tokenizer.json", "tokenizer_config.json"),
    "tokenizers",
    lambda _: True,
    _export_tokenizer_json,
)
MERGES = Format(
    "merges", ("vocab.json", "merges.txt"), "tokenizers", lambda it: it.layout.kind == "BPE", _export_merges
)
VOCAB_TXT = Format(
    "vocab.txt", ("vocab.txt",), "tokenizers", lambda it: it.layout.kind == "WordPiece", _export_vocab_txt
)
SUBWORD_NMT = Format(
    "subword-nmt",
    ("subword-nmt.codes",),
    "tokenizers",
    lambda it: it.layout.suffix == "</w>" and not it.layout.byte_level,
    _export_codes,
)
