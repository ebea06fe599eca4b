"""This module changes a base's split so that phrases reach its model as one word.

A byte-level base gets the phrases themselves in front of its pattern. They are tried only where one of the
base's words starts, and match only where one ends. Each match is one token, and all other words are the
base's, so no text gets longer. A base in Llama 2's style needs no pattern, since it does not split.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from string import punctuation

from tokenizers.pre_tokenizers import PreTokenizer

from wholeword.errors import SpecError
from wholeword.formats import json_parts
from wholeword.formats.encoding.words import word_splitter
from wholeword.formats.exports.tokenizers_files import unmerged_entries
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import Step
from wholeword.formats.phrase_pattern import (
    ENDINGS,
    GPT2_WITH_SINGLE_DIGITS,
    has_phrase_pattern,
    is_phrase,
    phrase_pattern,
)
from wholeword.formats.space_marking import HARMLESS_SPLITS
from wholeword.formats.term_pattern import ONLY_A_TERM
from wholeword.formats.untrusted.known_patterns import GPT2
from wholeword.operations.bases.digits import SINGLE_DIGITS
from wholeword.operations.bases.growing import Addition, grow
from wholeword.operations.extension.base import Base
from wholeword.training.byte_level import read_bytes
from wholeword.training.vocabulary import Vocabulary

_ONLY_A_STEP = re.compile(r"[\d\ufffd]|\s\Z")
"""An entry with a digit, a partial character or a final space only leads to a term, and never matches."""
_PROBE_PHRASES = (" of the", " of IL", " the U", " a U.S", " the U.S.", " IL-6", " of 6", " non-", " de la é")
_PROBE_FOLLOWERS = (f"{punctuation} \n\t’—。\u0301\u200daA6", ("", "s", "S.", "6"))


@dataclass(frozen=True)
class PhraseSplit:
    base: Base
    steps: list[Step]
    """These are the base's steps, with its pattern last but one. There are none if it does not split."""
    ending: str = ""
    """This matches only where one of the base's words ends."""

    @classmethod
    def of(cls, tokenizer: LoadedTokenizer) -> "PhraseSplit":
        """Prepare a base for phrases, or raise the reason why it cannot have any."""
        layout = tokenizer.layout
        if layout.algorithm not in ("bpe", "sentencepiece-bpe"):
            raise _refusal(tokenizer, f"they need BPE that keeps spaces, and it is {layout.algorithm}")
        base = Base(tokenizer if layout.byte_level else _without_space_split(tokenizer))
        if not base.space:
            raise _refusal(tokenizer, "its split drops the spaces between words")
        joins_words = len(next(base.words_of(["qq zz"]))) == 1
        if has_phrase_pattern(layout) or (joins_words and layout.byte_level and layout.patterns):
            raise _refusal(tokenizer, "it has phrases already")
        if joins_words:
            return cls(base, [])
        steps = _with_explicit_pattern(tokenizer)
        for ending in ENDINGS:
            if (split := cls(base, steps, ending))._only_joins_words():
                return split
        raise _refusal(tokenizer, "phrases in its split pattern would change how it splits other text")

    def is_phrase(self, entry: str) -> bool:
        return is_phrase(self.base.tokenizer, entry)

    def joinable(self, terms: Mapping[str, str]) -> Collection[str]:
        """Return the texts that would become one word. `terms` maps each to the entry that it needs.

        An added token, or an earlier step of the split, can cut a term before the pattern sees it.
        """
        if not self.steps:
            return {
                text
                for text, words in zip(terms, self.base.words_of([*terms]), strict=True)
                if len(words) == 1
            }
        splitter = word_splitter(self.base.tokenizer)
        splitter.pre_tokenizer = self._splitter([_text(entry) for entry in terms.values()])
        found = splitter.encode_batch(list(terms))
        return {text for text, words in zip(terms, found, strict=True) if words.tokens == [terms[text]]}

    def parts_of_the_file(self, additions: Sequence[Addition], terms: Collection[str]) -> dict[str, Step]:
        """Return the pre-tokenizer for these additions, unless the base's own will do."""
        joined = [addition.entry for addition in additions if self.steps and self.is_phrase(addition.entry)]
        if not joined:
            return {}
        # An old merge may cross the words of a phrase. Such a phrase never forms, so it must not match.
        tokenize = grow(self.base.tokenizer, additions).tokenizer.model.tokenize
        whole = {entry: _text(entry) for entry in joined if len(tokenize(entry)) == 1}
        term_texts = [text for entry, text in whole.items() if entry in terms]
        phrases = [text for entry, text in whole.items() if not (entry in terms or _ONLY_A_STEP.search(text))]
        return {"pre_tokenizer": self._step(term_texts, phrases, self._rests(term_texts, phrases))}

    def _rests(self, terms: list[str], phrases: list[str]) -> list[str]:
        """Find what is left of each term whose first words end a phrase. The phrase must give way to it."""
        ends = {"".join(words[at:]) for words in self.base.words_of(phrases) for at in range(1, len(words))}
        return [
            _text("".join(words[at:]))
            for words in self.base.words_of(terms)
            for at, start in enumerate(accumulate(words[:-1]), 1)
            if start in ends
        ]

    def _step(self, terms: Sequence[str], phrases: Sequence[str] = (), rests: Sequence[str] = ()) -> Step:
        *before, split, byte_level = self.steps
        joining = phrase_pattern(terms, phrases, rests, self.ending)
        pattern = ONLY_A_TERM.sub(lambda start: start[0] + joining, split["pattern"]["Regex"], count=1)
        steps = [*before, split | {"pattern": {"Regex": pattern}}, byte_level]
        return json_parts.sequence("pretokenizers", steps)

    def _splitter(self, terms: Sequence[str]) -> PreTokenizer:
        model = {"type": "BPE", "vocab": {}, "merges": []}
        definition = json_parts.assemble(model, {}, pre_tokenizer=self._step(terms))
        splitter: PreTokenizer = LoadedTokenizer("", definition).tokenizer.pre_tokenizer
        return splitter

    def _only_joins_words(self) -> bool:
        """Try phrases before many kinds of character. The split must join words, and never cut one anew."""
        old, new = self.base.tokenizer.tokenizer.pre_tokenizer, self._splitter(_PROBE_PHRASES)

        def ends(splitter: PreTokenizer, text: str) -> set[int]:
            return {end for _, (_, end) in splitter.pre_tokenize_str(text)}

        texts = map("".join, product(_PROBE_PHRASES, *_PROBE_FOLLOWERS))
        return len(ends(new, " of the")) == 1 and all(ends(new, it) <= ends(old, it) for it in texts)


def can_have_phrases(tokenizer: LoadedTokenizer) -> bool:
    try:
        return bool(PhraseSplit.of(tokenizer))
    except SpecError:
        return False


def count_phrases(base: LoadedTokenizer, extended: Vocabulary) -> int | None:
    """Count the phrases among an extension's new entries. Return None if its base cannot have any."""
    count = sum(is_phrase(base, entry) for entry in extended.entries[extended.fixed :])
    return count if count or can_have_phrases(base) else None


def _text(entry: str) -> str:
    return read_bytes(entry).decode(errors="replace")


def _without_space_split(tokenizer: LoadedTokenizer) -> LoadedTokenizer:
    """Drop the split at spaces from BPE in SentencePiece's style, where no entry depends on that split."""
    layout, steps = tokenizer.layout, []
    for step in layout.pre_tokenizers:
        if step.get("pattern") == {"Regex": HARMLESS_SPLITS[0]}:
            step = step | {"pattern": {"Regex": HARMLESS_SPLITS[1]}}
        elif step["type"] == "Metaspace" and step.get("split", True):
            if any(step["replacement"] in entry[1:] for entry in layout.vocab):
                raise _refusal(tokenizer, "some of its entries would match anew without its split at spaces")
            step = step | {"split": False}
        steps.append(step)
    if steps == layout.pre_tokenizers:
        return tokenizer
    if unmerged_entries(tokenizer):
        raise _refusal(tokenizer, "it looks whole words up, which needs its split at spaces")
    pre_tokenizer = json_parts.sequence("pretokenizers", steps) if steps[1:] else steps[0]
    return grow(tokenizer, [], pre_tokenizer=pre_tokenizer)


def _with_explicit_pattern(tokenizer: LoadedTokenizer) -> list[Step]:
    """Return steps that split as the base does, and end in a `Split` and a plain `ByteLevel`."""
    steps = tokenizer.layout.pre_tokenizers
    if any(step["type"] == "ByteLevel" and step["add_prefix_space"] for step in steps):
        raise _refusal(tokenizer, "it has add_prefix_space, which puts a space before each word of any split")
    match steps:
        case [*before, {"type": "ByteLevel"} as last] if last.get("use_regex", True):
            # One pattern can do the work of both steps, and a term such as IL-6 then reaches it in one piece.
            folds = before == [SINGLE_DIGITS]
            split = json_parts.split_by(GPT2_WITH_SINGLE_DIGITS if folds else GPT2)
            return [*([] if folds else before), split, last | {"use_regex": False}]
        case [*_, {"type": "Split", "pattern": {"Regex": _}}, {"type": "ByteLevel"}]:
            return steps
    raise _refusal(tokenizer, "its split has no pattern that phrases could be added to")


def _refusal(tokenizer: LoadedTokenizer, reason: str) -> SpecError:
    return SpecError(
        f"`phrases` cannot be added to {tokenizer.name}: {reason}.",
        "Leave out `phrases`, or extend a BPE that has none yet, such as Llama's, Qwen's or GPT-2's.",
    )
