"""This module checks that a tokenizer can be extended, and finds the words that its model sees."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.split_patterns import REGEXES
from wholeword.corpus.shards import Shard
from wholeword.errors import TokenizerError
from wholeword.formats.id_map import keeps_ids
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import Step
from wholeword.formats.untrusted.known_patterns import QWEN
from wholeword.operations.bases.growing import Addition, grow
from wholeword.operations.bases.split import BaseSplit
from wholeword.spec import SplitPattern
from wholeword.training.byte_level import spell_bytes

_BATCH = 20_000
_FIX = "Extend another tokenizer, or train a new one and fit the model to it with `wholeword adapt`."


class Base:
    def __init__(self, tokenizer: LoadedTokenizer) -> None:
        self.tokenizer, self.layout = tokenizer, tokenizer.layout
        if self.layout.kind not in ("BPE", "WordPiece", "Unigram"):
            raise self._refusal(f"its {self.layout.kind} model has no pieces that new entries could join")
        if len(set(self.layout.vocab.values())) < len(self.layout.vocab):
            raise self._refusal("several of its entries share an id")
        split = BaseSplit(tokenizer)
        self._split, self._exact = split.model_words, split.exact
        between = re.fullmatch(r".*?a(.*)b.*", "".join(self._split(["a b"])[0]).lower(), re.DOTALL)
        if between is None or len(between[1]) > 1:
            raise self._refusal("its normaliser rewrites plain words in a way that training cannot follow")
        self.space: str = between[1]
        """Its model spells the space before a word like this. It is empty if the split drops spaces."""
        self.adds_prefix = bool(self.space) and self._split(["a"])[0][0].startswith(self.space)

    def _refusal(self, reason: str) -> TokenizerError:
        return TokenizerError(f"{self.tokenizer.name} cannot be extended: {reason}.", _FIX)

    def grown(self, additions: Sequence[Addition], **replaced: Step) -> LoadedTokenizer:
        extended = replace(grow(self.tokenizer, additions, **replaced), name="wholeword", warnings=())
        if not keeps_ids(extended, self.tokenizer):
            raise self._refusal("the tokenizers library would renumber some of its ids")
        return extended

    @cached_property
    def split_pattern(self) -> SplitPattern:
        """Return the closest of our split patterns. `words_of` then applies the base's own split."""
        if not self.space:
            return "bert"
        for step in self.layout.pre_tokenizers:
            if step.get("type") == "ByteLevel" and step.get("use_regex", True):
                return "gpt2"
        # A glossary puts its terms in front of one of our patterns.
        endings: dict[SplitPattern, str] = {"gpt4": QWEN} if QWEN in self.layout.patterns else {}
        longest_first = sorted((REGEXES | endings).items(), key=lambda item: -len(item[1]))
        known = (
            name for name, regex in longest_first if any(it.endswith(regex) for it in self.layout.patterns)
        )
        return next(known, "wholeword")

    @property
    def special_tokens(self) -> tuple[str, ...]:
        added = sorted(self.layout.added.items())
        return tuple(token.content for _, token in added if token.special and len(token.content) > 1)

    def as_counted(self, corpus: Corpus) -> Corpus:
        """Put a space wherever the base supplies one: at a text's start, or for a line break."""
        if not self.adds_prefix:
            return corpus
        breaks = b"\n\t" if self._split(["a\nb"]) == self._split(["a b"]) else b""
        table = bytes.maketrans(breaks, b" " * len(breaks))

        def load_shard(index: int) -> Shard:
            shard = corpus.load_shard(index)
            text = np.insert(
                np.frombuffer(shard.text.translate(table), np.uint8), shard.offsets[:-1], ord(" ")
            )
            return replace(shard, text=text.tobytes(), offsets=shard.offsets + np.arange(len(shard) + 1))

        return replace(corpus, load_shard=load_shard)

    def counted_words(self, words: Sequence[str]) -> Iterator[list[str]]:
        """Do as `words_of` does, for words that our pre-tokenizer has split by `split_pattern`."""
        if self._exact == self.split_pattern and len(self.special_tokens) == len(self.layout.added):
            return ([spell_bytes(word.encode())] for word in words)
        return self.words_of(words)

    def words_of(self, texts: Sequence[str]) -> Iterator[list[str]]:
        """Yield the words that the model sees of each text, when the text stands inside a line."""
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            for text, words in zip(batch, self._split(batch), strict=True):
                if words and self.space:
                    words[0] = self._without_prefix(words[0], text)
                yield [word for word in words if word]

    def _without_prefix(self, word: str, text: str) -> str:
        """Take back the space that some bases put before a whole text."""
        if not self.adds_prefix:
            return word
        rest = word.lstrip(self.space)
        # In a run of spaces the base's own entries can reach into the next word, so nothing is learned there.
        return "" if text.isspace() else self.space + rest if text.startswith(" ") and rest != word else rest
