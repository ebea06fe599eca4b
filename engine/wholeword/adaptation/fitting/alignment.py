"""This module lines up the old and the new tokenization of one text.

A text becomes a list of spans, and both tokenizers end a token where a span ends. Any run of spans is
therefore the same text under either tokenizer, and examples can be cut and joined without encoding again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tokenizers import Encoding, Tokenizer


class Span(NamedTuple):
    new: tuple[int, ...]
    old: tuple[int, ...]
    starts_word: bool = True


Spans = list[Span]


@dataclass(frozen=True)
class Aligner:
    new: Tokenizer
    old: Tokenizer

    def align(self, texts: Sequence[str]) -> list[Spans]:
        new, old = (each.encode_batch(list(texts), add_special_tokens=False) for each in (self.new, self.old))
        return list(map(_spans, texts, new, old))

    @cached_property
    def template(self) -> tuple[Spans, Spans]:
        """These are the special tokens that go before and after a text, such as `[CLS]` and `[SEP]`."""
        (new_opening, new_closing), (old_opening, old_closing) = _around(self.new), _around(self.old)
        opening = [Span(new_opening, old_opening)] if new_opening or old_opening else []
        return opening, [Span(new_closing, old_closing)] if new_closing or old_closing else []


def new_ids(spans: Spans) -> list[int]:
    return [token for span in spans for token in span.new]


def old_ids(spans: Spans) -> list[int]:
    return [token for span in spans for token in span.old]


def _spans(text: str, new: Encoding, old: Encoding) -> Spans:
    # The bytes of one character all end at the same offset, and the last of them wins here.
    new_ends, old_ends = ({end: at for at, (_, end) in enumerate(each.offsets, 1)} for each in (new, old))
    new_tokens, old_tokens = new.ids, old.ids
    spans, start, new_at, old_at = [], 0, 0, 0
    for end in sorted(new_ends.keys() & old_ends.keys()):
        starts_word = start == 0 or not text[start - 1 : start + 1].isalnum()
        new_part, old_part = new_tokens[new_at : new_ends[end]], old_tokens[old_at : old_ends[end]]
        spans.append(Span(tuple(new_part), tuple(old_part), starts_word))
        start, new_at, old_at = end, new_ends[end], old_ends[end]
    return spans


def _around(tokenizer: Tokenizer) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Return the ids that the tokenizer's template puts before and after a text."""
    encoding = tokenizer.encode("a")
    own = [at for at, sequence in enumerate(encoding.sequence_ids) if sequence is not None]
    return tuple(encoding.ids[: own[0]]), tuple(encoding.ids[own[-1] + 1 :])
