"""This module parses a `tokenizer.json`, and hides the differences between its old and new layouts."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import orjson
from tokenizers import AddedToken, Tokenizer

from wholeword.spec import Algorithm

Step = dict[str, Any]
"""A step is one normaliser, pre-tokenizer or decoder, as JSON."""

MERGES_HEADER = "#version"
"""The library skips any line of merges that starts with this text."""


class ParsedTokenizer:
    def __init__(self, definition: bytes, library: Tokenizer) -> None:
        self.document: dict[str, Any] = orjson.loads(definition)
        self.model: dict[str, Any] = self.document["model"]
        # Older files have no `model.type`, so the library says which model it loaded.
        self.kind: str = self.model.get("type") or type(library.model).__name__
        self.added: dict[int, AddedToken] = dict(sorted(library.get_added_tokens_decoder().items()))
        self.normalizers = list(flat_steps(self.document.get("normalizer")))
        self.pre_tokenizers = list(flat_steps(self.document.get("pre_tokenizer")))
        self.decoders = list(flat_steps(self.document.get("decoder")))
        self.steps = [*self.normalizers, *self.pre_tokenizers, *self.decoders]
        self.byte_level = any(step.get("type") == "ByteLevel" for step in self.steps)
        self.prefix: str = self.model.get("continuing_subword_prefix") or ""
        self.suffix: str = self.model.get("end_of_word_suffix") or ""
        self.byte_fallback = bool(self.model.get("byte_fallback"))
        self.ignore_merges = bool(self.model.get("ignore_merges"))

    @property
    def algorithm(self) -> Algorithm | None:
        """This is our algorithm that encodes in the same way. It is None for a plain list of words."""
        if self.kind == "BPE":
            return "bpe" if self.byte_level else "sentencepiece-bpe" if self.space_mark else "char-bpe"
        return "wordpiece" if self.kind == "WordPiece" else "unigram" if self.kind == "Unigram" else None

    @property
    def lowercases(self) -> bool:
        return any(step.get("type") == "Lowercase" or step.get("lowercase") for step in self.normalizers)

    @cached_property
    def space_mark(self) -> str | None:
        """This character stands for a space in the entries of the SentencePiece family."""
        for step in self.steps:
            if step.get("type") == "Metaspace":
                return str(step["replacement"])
            if step.get("type") == "Replace" and step["content"] == "▁":
                return "▁"
        return None

    @cached_property
    def vocab(self) -> dict[str, int]:
        """This maps the model's entries to their ids. It leaves out added tokens that the model lacks."""
        if self.kind == "Unigram":
            return {entry: index for index, (entry, _) in enumerate(self.model["vocab"])}
        entries: dict[str, int] = self.model["vocab"]
        return entries

    @cached_property
    def all_ids(self) -> dict[str, int]:
        """This maps every token to its id, added tokens included."""
        return self.vocab | {token.content: index for index, token in self.added.items()}

    @cached_property
    def merges(self) -> list[tuple[str, str]]:
        listed = self.model.get("merges", [])
        if listed and isinstance(listed[0], str):
            listed = [line.split(" ") for line in listed if not line.startswith(MERGES_HEADER)]
        return [(left, right) for left, right in listed]

    @cached_property
    def entries(self) -> list[str]:
        """These are the model's entries, in the order of their ids."""
        return sorted(self.vocab, key=self.vocab.__getitem__)

    @cached_property
    def merged_ids(self) -> list[int]:
        """For each merge, this has the id of the entry that it makes, or -1 if that entry is missing."""
        return [self.vocab.get(self.joined(*pair), -1) for pair in self.merges]

    @cached_property
    def merge_ranks(self) -> dict[tuple[str, str], int]:
        """A pair that is listed twice has its last rank, as in the library."""
        return {pair: rank for rank, pair in enumerate(self.merges)}

    @cached_property
    def unknown_id(self) -> int | None:
        if self.kind == "Unigram":
            index: int | None = self.model.get("unk_id")
        else:
            index = self.model["vocab"].get(self.model.get("unk_token"))
        return index

    @cached_property
    def patterns(self) -> list[str]:
        """These are all the regular expressions that encoding or decoding runs."""
        return [step["pattern"]["Regex"] for step in self.steps if "Regex" in step.get("pattern", ())]

    def joined(self, left: str, right: str) -> str:
        """Return the entry that a merge makes."""
        return left + right[len(self.prefix) :]


def flat_steps(step: Step | None) -> Iterator[Step]:
    """Yield a step, or the steps inside it if it is a sequence."""
    if not step:
        return
    for key in ("normalizers", "pretokenizers", "decoders"):
        if key in step:
            for inner in step[key]:
                yield from flat_steps(inner)
            return
    yield step
