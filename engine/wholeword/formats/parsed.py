"""What a `tokenizer.json` says, with the differences between its old and new spellings ironed out."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import orjson
from tokenizers import AddedToken, Tokenizer

from wholeword.formats.listing import MERGES_HEADER, Listing
from wholeword.spec import Algorithm

Step = dict[str, Any]
"""One normaliser, pre-tokenizer or decoder, as JSON."""


class ParsedTokenizer:
    def __init__(
        self,
        definition: bytes,
        load: Callable[[], Tokenizer],
        settings: dict[str, Any] | None = None,
        listing: Listing | None = None,
    ) -> None:
        """Whoever wrote the definition can give its settings and lists, which spares parsing it."""
        self._definition, self._load, self._listing = definition, load, listing
        self.settings = settings or self.document
        """The document, for all but its model's entries and merges."""
        model = self.settings["model"]
        # Older files have no `model.type`, so the library is asked what it made of them.
        self.kind: str = model.get("type") or type(load().model).__name__
        self.normalizers = list(_steps(self.settings.get("normalizer")))
        self.pre_tokenizers = list(_steps(self.settings.get("pre_tokenizer")))
        self.decoders = list(_steps(self.settings.get("decoder")))
        self.prefix: str = model.get("continuing_subword_prefix") or ""
        self.suffix: str = model.get("end_of_word_suffix") or ""
        self.byte_fallback = bool(model.get("byte_fallback"))
        self.ignore_merges = bool(model.get("ignore_merges"))

    @cached_property
    def document(self) -> dict[str, Any]:
        parsed: dict[str, Any] = orjson.loads(self._definition)
        return parsed

    @property
    def model(self) -> dict[str, Any]:
        model: dict[str, Any] = self.document["model"]
        return model

    @cached_property
    def added(self) -> dict[int, AddedToken]:
        by_id: dict[int, AddedToken] = self._load().get_added_tokens_decoder()
        return by_id

    @cached_property
    def steps(self) -> list[Step]:
        return [*self.normalizers, *self.pre_tokenizers, *self.decoders]

    @cached_property
    def byte_level(self) -> bool:
        return any(step.get("type") == "ByteLevel" for step in self.steps)

    @property
    def algorithm(self) -> Algorithm | None:
        """The algorithm of ours that encodes in the same way. None does for a plain word list."""
        if self.kind == "BPE":
            return "bpe" if self.byte_level else "sentencepiece-bpe" if self.space_mark else "char-bpe"
        return "wordpiece" if self.kind == "WordPiece" else "unigram" if self.kind == "Unigram" else None

    @cached_property
    def space_mark(self) -> str | None:
        """The character that stands for a space in entries, in the SentencePiece family."""
        for step in self.steps:
            if step.get("type") == "Metaspace":
                return str(step["replacement"])
            if step.get("type") == "Replace" and step["content"] == "▁":
                return "▁"
        return None

    @cached_property
    def vocab(self) -> dict[str, int]:
        """The model's entries, without added tokens that lie outside it."""
        if self.kind == "Unigram":
            return {entry: index for index, (entry, _) in enumerate(self.model["vocab"])}
        entries: dict[str, int] = self.model["vocab"]
        return entries

    @cached_property
    def merges(self) -> list[tuple[str, str]]:
        listed = self.model.get("merges", [])
        if listed and isinstance(listed[0], str):
            listed = [line.split(" ") for line in listed if not line.startswith(MERGES_HEADER)]
        return [(left, right) for left, right in listed]

    @cached_property
    def listing(self) -> Listing:
        if self._listing:
            return self._listing
        entries = sorted(self.vocab, key=self.vocab.__getitem__)
        lefts, rights = ([pair[side] for pair in self.merges] for side in range(2))
        results = list(map(self.joined, lefts, rights))
        return Listing(entries, sorted(self.vocab.values()), lefts, rights, results)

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
        """Every regular expression that encoding or decoding runs."""
        return [step["pattern"]["Regex"] for step in self.steps if "Regex" in step.get("pattern", ())]

    def joined(self, left: str, right: str) -> str:
        """The entry that a merge makes."""
        return left + right[len(self.prefix) :]


def _steps(step: Step | None) -> Iterator[Step]:
    if not step:
        return
    for key in ("normalizers", "pretokenizers", "decoders"):
        if key in step:
            for inner in step[key]:
                yield from _steps(inner)
            return
    yield step
