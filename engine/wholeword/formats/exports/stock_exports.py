"""The exports that the `tokenizers` library loads: its own file, and plain lists of entries and merges."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from tokenizers import Tokenizer, models

from wholeword.formats.exports.verification import Encoder, Export, Format, Withheld, encode_each
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import MERGES_HEADER
from wholeword.formats.transformers_config import ROLES, transformers_config

_NEEDS_SPLIT = "carries no split pattern or normaliser: use those in manifest.json, or ids will differ."


def json_file(content: Any) -> bytes:
    return (json.dumps(content, ensure_ascii=False, indent=2) + "\n").encode()


def unmerged_entries(tokenizer: LoadedTokenizer) -> dict[str, int]:
    """Entries that only `ignore_merges` reaches, each with the number of pieces that merges leave of it."""
    layout = tokenizer.layout
    if not layout.ignore_merges:
        return {}
    # Without an unknown token or byte fallback, since only the number of pieces matters.
    markers = {"continuing_subword_prefix": layout.prefix, "end_of_word_suffix": layout.suffix}
    model = models.BPE(layout.vocab, layout.merges, cache_capacity=0, **markers)
    words = [
        entry
        for entry, index in layout.vocab.items()
        if index not in layout.added and not (layout.byte_fallback and entry.startswith("<0x"))
    ]
    if layout.suffix:
        # A word is looked up without its marker, so entries that have one are not reached this way.
        words = [entry for entry in words if len(entry) > 1 and not entry.endswith(layout.suffix)]
    cuts = {entry: model.tokenize(entry) for entry in words}
    return {entry: len(cut) for entry, cut in cuts.items() if [token.value for token in cut] != [entry]}


def _encoder(tokenizer: Tokenizer) -> Encoder:
    return lambda texts: [each.ids for each in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


def _encoder_around(model: models.Model, tokenizer: LoadedTokenizer) -> Encoder:
    """A model that was read from plain files, under the normaliser and split that the manifest records."""
    rebuilt = Tokenizer(model)
    rebuilt.normalizer = tokenizer.tokenizer.normalizer
    rebuilt.pre_tokenizer = tokenizer.tokenizer.pre_tokenizer
    rebuilt.add_tokens([token for _, token in sorted(tokenizer.layout.added.items())])
    return partial(encode_each, rebuilt)


def _export_tokenizer_json(tokenizer: LoadedTokenizer) -> Export:
    settings = tokenizer.layout.document
    # The service runs this very file, but for these two settings.
    differs = settings.get("truncation") or settings.get("padding")
    loaded = Tokenizer.from_buffer(tokenizer.definition) if differs else tokenizer.tokenizer
    for token in settings.get("added_tokens", []):
        if loaded.token_to_id(token["content"]) != token["id"]:
            raise Withheld(f"The added token with id {token['id']} gets another id when the file is loaded.")
    config = transformers_config(tokenizer)
    for role in ROLES:
        if role in config and loaded.token_to_id(config[role]) is None:
            raise Withheld(f"Its {role} is not in the vocabulary, so transformers would add an id for it.")
    note = (
        "For AutoTokenizer.from_pretrained. Keep tokenizer_class as it is: under a model's own class, "
        "or beside a qwen2 or qwen3_5 config.json, transformers 5 replaces the normaliser and the split."
    )
    return Export([tokenizer.definition, json_file(config)], _encoder(loaded) if differs else None, note)


def _export_merges(tokenizer: LoadedTokenizer) -> Export:
    layout = tokenizer.layout
    if unmerged := unmerged_entries(tokenizer):
        raise Withheld(
            f"{len(unmerged):,} entries, such as glossary terms, are whole words that no merge leads to "
            "(ignore_merges), which a list of merges cannot express. Use tokenizer.json."
        )
    has_space = re.search(r"\s", "".join(map("".join, layout.merges)))
    if has_space or any(left.startswith(MERGES_HEADER) for left, _ in layout.merges):
        raise Withheld("Some merges hold white space or look like the header, so lines cannot list them.")
    lines = [f"{MERGES_HEADER}: 0.2", *map(" ".join, layout.merges), ""]
    vocab = {entry: layout.vocab[entry] for entry in layout.listing.entries}
    contents = [orjson.dumps(vocab), "\n".join(lines).encode()]
    keys = ("unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk", "byte_fallback")
    options = {key: value for key in keys if (value := layout.model.get(key))}
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in MERGES.files]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        model = models.BPE.from_file(str(paths[0]), str(paths[1]), **options)
    return Export(contents, _encoder_around(model, tokenizer), f"This pair {_NEEDS_SPLIT}")


def _export_codes(tokenizer: LoadedTokenizer) -> Export:
    """subword-nmt's codes have the syntax of `merges.txt`, and no ids."""
    merges = _export_merges(tokenizer)
    note = "For `subword-nmt apply-bpe`, which splits only at spaces: first split text as manifest.json says."
    return Export(merges.contents[1:], merges.encode, note)


def _export_vocab_txt(tokenizer: LoadedTokenizer) -> Export:
    layout = tokenizer.layout
    content = "\n".join([*layout.listing.entries, ""]).encode()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "vocab.txt")
        path.write_bytes(content)
        vocab = models.WordPiece.read_file(str(path))
    if vocab != layout.vocab:
        raise Withheld("Some entries hold a line break or end in a space, or the ids have gaps.")
    keys = ("unk_token", "continuing_subword_prefix", "max_input_chars_per_word")
    model = models.WordPiece(vocab, **{key: layout.model[key] for key in keys})
    return Export([content], _encoder_around(model, tokenizer), f"This file {_NEEDS_SPLIT}")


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
