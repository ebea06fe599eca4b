"""This module finds the new tokens in the user's text, and makes up further contexts for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholeword.adaptation.fitting.alignment import Aligner, Span, Spans
from wholeword.adaptation.fitting.schedule import Advance

_PASSAGES_AT_ONCE = 500
_MOST_MENTIONS = 24
_ENOUGH_ON_AVERAGE, _ENOUGH_FOR_EACH = 21, 6
"""The search ends once the tokens have so many mentions, since the last few are the slowest to find."""
_TOKENS_AROUND = 12
_LONGEST_WORD_SPANS = 3

# These model-written frames ask about a word, so what follows it depends on what it means.
# A corpus seldom does that. The report's prompts are different ones.
FRAMES = (
    "What is {}? It is a",
    "What does {} mean? It means",
    "Tell me about {}.\nThis is a",
    "The word {} refers to the",
    "We say {} when we mean a",
    "Glossary: {} - a kind of",
    "Explain {} simply: this is when the",
    "Another name for {} is a",
    "Is {} good or bad? It is",
    "They wrote {}, that is, the",
    "The term {} is used in the field of",
    "Question on {}\nAnswer: The",
    "Topic: {}. Related words:",
    "I looked up {} and learned that it",
    "In plain words, {} describes the",
    "See also {} (a type of",
)
QUESTIONS = (
    "What is {}?",
    "Tell me about {}.",
    "What does {} do?",
    "Explain {} to me.",
    "Why does {} matter?",
)
"""A chat model opens its answer to each of these with the word."""


class Mention(NamedTuple):
    """This is a token in some context."""

    token: int
    spans: Spans
    at: int
    """The span at this index holds the token."""

    def window(self, before: int, after: int) -> "Mention":
        start = max(0, self.at - before)
        return Mention(self.token, self.spans[start : self.at + after + 1], self.at - start)

    def word(self) -> "Mention":
        """Return the word that the token is part of."""
        start, end = self.at, self.at + 1
        while start > max(0, self.at - _LONGEST_WORD_SPANS) and not self.spans[start].starts_word:
            start -= 1
        while end < min(len(self.spans), self.at + _LONGEST_WORD_SPANS) and not self.spans[end].starts_word:
            end += 1
        return Mention(self.token, self.spans[start:end], self.at - start)

    def between(self, before: Spans, after: Spans) -> "Mention":
        return Mention(self.token, [*before, *self.spans, *after], len(before) + self.at)


@dataclass(frozen=True)
class Contexts:
    aligner: Aligner
    pieces: Mapping[int, Sequence[int]]
    """These are the tokens to fit, each with the old ids that spell it."""
    found: Mapping[int, list[Mention]]
    counts: NDArray[np.int64]
    """This is how often each id of the new tokenizer occurs in the text that was searched."""
    passages: Sequence[str]
    chat: tuple[str, str] | None
    """A chat model has this text before a user's message, and between it and the answer."""

    @cached_property
    def frames(self) -> list[tuple[Spans, Spans]]:
        return _align_frames(self.aligner, [frame.split(" {}") for frame in FRAMES])

    @cached_property
    def questions(self) -> list[tuple[Spans, Spans]]:
        """These frames end where the model's answer begins."""
        before, after = self.chat or ("", "")
        parts = (question.split(" {}") for question in QUESTIONS)
        return _align_frames(
            self.aligner, [[before + opening, closing + after] for opening, closing in parts]
        )

    @cached_property
    def common(self) -> set[int]:
        """These tokens belong to any text: phrases, and those whose first piece is part of a character."""
        new, old = self.aligner.new, self.aligner.old
        return {
            token
            for token, pieces in self.pieces.items()
            if " " in new.decode([token]).strip() or "\ufffd" in old.decode([pieces[0]])
        }

    @cached_property
    def openers(self) -> dict[int, int]:
        """These old tokens lose many of their uses to the common ones. This maps their new ids to the old."""
        first_pieces = sorted({self.pieces[token][0] for token in self.common})
        found = {self.new_id(piece): piece for piece in first_pieces}
        return {new: old for new, old in found.items() if new is not None and new not in self.pieces}

    @cached_property
    def written(self) -> dict[int, Sequence[int]]:
        """These tokens get output rows. Each comes with the old ids that spell it."""
        return {new: [old] for new, old in self.openers.items()} | dict(self.pieces)

    def new_id(self, piece: int) -> int | None:
        """Return the new id of an old piece, if the new vocabulary still has that."""
        found: int | None = self.aligner.new.token_to_id(str(self.aligner.old.id_to_token(piece)))
        return found

    def in_text(self, token: int, index: int, rng: Random) -> Mention:
        """Return the token's mention of that number, or put the token into a frame if the text lacks it."""
        mentions = self.found[token]
        return mentions[index % len(mentions)] if mentions else self.in_frame(token, rng)

    def word(self, token: int, rng: Random) -> Mention:
        if mentions := self.found[token]:
            return rng.choice(mentions).word()
        return Mention(token, [Span((token,), tuple(self.pieces[token]))], 0)

    def in_frame(self, token: int, rng: Random) -> Mention:
        return self.word(token, rng).between(*rng.choice(self.frames))


def find_contexts(
    aligner: Aligner,
    pieces: Mapping[int, Sequence[int]],
    passages: Sequence[str],
    chat: tuple[str, str] | None,
    advance: Advance,
) -> Contexts:
    """Count the tokens of the passages, which come in random order, and keep mentions of the new ones."""
    size = max(aligner.new.get_vocab().values()) + 1
    counts, wanted = np.zeros(size, np.int64), np.zeros(size, np.int64)
    wanted[list(pieces)] = _MOST_MENTIONS
    found: dict[int, list[Mention]] = {token: [] for token in pieces}
    for first in range(0, len(passages), _PASSAGES_AT_ONCE):
        batch, useful, snippets = list(passages[first : first + _PASSAGES_AT_ONCE]), [], []
        # Offsets make encoding slow, so they are computed only for passages with a token that is wanted.
        for text, encoding in zip(
            batch, aligner.new.encode_batch_fast(batch, add_special_tokens=False), strict=True
        ):
            ids = np.array(encoding.ids, np.int64)
            np.add.at(counts, ids, 1)
            # One mention from each passage keeps a token's contexts varied.
            if places := {int(ids[at]): at for at in np.flatnonzero(wanted[ids] > 0).tolist()}:
                wanted[list(places)] -= 1
                useful.append((text, places))
        encodings = aligner.new.encode_batch([text for text, _ in useful], add_special_tokens=False)
        for (text, places), encoding in zip(useful, encodings, strict=True):
            offsets = encoding.offsets
            for token, at in places.items():
                around = offsets[max(0, at - _TOKENS_AROUND) : at + _TOKENS_AROUND + 1]
                snippets.append((token, text[around[0][0] : around[-1][1]]))
        for (token, _), spans in zip(snippets, aligner.align([text for _, text in snippets]), strict=True):
            # A causal model treats a text's first token in a special way, so that is no mention.
            if at := next((at for at, span in enumerate(spans) if token in span.new), 0):
                found[token].append(Mention(token, spans, at))
        sizes = np.array([len(mentions) for mentions in found.values()])
        has_enough = sizes.mean() >= _ENOUGH_ON_AVERAGE and sizes.min() >= _ENOUGH_FOR_EACH
        if advance(1 if has_enough else (first + len(batch)) / len(passages)) >= 1:
            break
    return Contexts(aligner, pieces, found, counts, passages, chat)


def _align_frames(aligner: Aligner, frames: list[list[str]]) -> list[tuple[Spans, Spans]]:
    """Return the spans before and after each frame's gap. The word in the gap brings its own space."""
    aligned = (
        aligner.align([opening, f"{opening} a", f"{opening} a{closing}"]) for opening, closing in frames
    )
    return [(before, whole[len(with_word) :]) for before, with_word, whole in aligned]
