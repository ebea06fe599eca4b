"""This module gets a text's tokens and their positions from the `tokenizers` library."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from wholeword.evaluation.text.sample_text import Occurrences, TermText, Text
from wholeword.evaluation.text.spans import offsets_of, ranges
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.untrusted.isolation import library_faults
from wholeword.native.kernels import I64

_BATCH_CHARACTERS = 1 << 18
"""The library holds a few hundred bytes for each token of a batch."""
_LEAD = "))"
"""This stands before a term, since many tokenizers treat the start of a text specially. Some split patterns
would join a single bracket to the letters after it.
"""


@dataclass(frozen=True)
class Tokens:
    ids: I64
    starts: I64
    """These are positions in `Text.joined`. Like `ends`, they never decrease."""
    ends: I64
    offsets: I64
    """Document `i` has the tokens from `offsets[i]` up to `offsets[i + 1]`."""
    decodes_exactly: bool = False
    """This is true when every document is already known to decode to its text."""

    @property
    def per_document(self) -> I64:
        return np.diff(self.offsets)

    def overlapping(self, found: Occurrences) -> tuple[I64, I64]:
        """Return, for each span, the first token that overlaps it and the number of tokens that do."""
        first = np.searchsorted(self.ends, found.starts, "right")
        return first, np.maximum(np.searchsorted(self.starts, found.ends, "left") - first, 0)

    def pieces(self, found: Occurrences, loaded: LoadedTokenizer) -> tuple[I64, I64]:
        """Do as `overlapping` does, but without a leading token that is only a space.

        Some tokenizers give that token the position of the letter after it, and others that of the space.
        """
        (first, count), layout = self.overlapping(found), loaded.layout
        several = np.flatnonzero(count > 1)
        space = layout.vocab.get("Ġ" if layout.byte_level else layout.space_mark or " ", -1)
        after_space = several[self.ids[first[several]] == space]
        first[after_space] += 1
        count[after_space] -= 1
        return first, count


def encode_documents(loaded: LoadedTokenizer, text: Text) -> Tokens:
    """Encode each document in full, with the position of every token."""
    ids, positions = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    lengths: list[int] = []
    for batch in _batches(text.documents):
        with library_faults(f"{loaded.name} cannot encode the corpus"):
            encodings = loaded.tokenizer.encode_batch(batch, add_special_tokens=False)
        lengths += map(len, encodings)
        ids.append(np.fromiter(chain.from_iterable(each.ids for each in encodings), np.int64))
        pairs = chain.from_iterable(each.offsets for each in encodings)
        positions.append(np.fromiter(chain.from_iterable(pairs), np.int64))
    starts, ends = np.concatenate(positions).reshape(-1, 2).T + np.repeat(text.starts, lengths)
    return Tokens(np.concatenate(ids), starts, ends, offsets_of(lengths))


def encode_terms(loaded: LoadedTokenizer, text: TermText) -> Tokens:
    """Encode each term in the middle of a text: after a space, unless its script has none."""
    leads = [_LEAD if is_unspaced else f"{_LEAD} " for is_unspaced in text.is_unspaced.tolist()]
    context = Text([lead + term for lead, term in zip(leads, text.documents, strict=True)])
    tokens, shift = encode_documents(loaded, context), context.ends - text.ends
    first, count = tokens.pieces(Occurrences(text.starts + shift, context.ends, text.terms.item), loaded)
    kept, term = ranges(first, count), np.repeat(text.terms.item, count)
    starts = np.maximum(tokens.starts[kept] - shift[term], text.starts[term])
    return Tokens(tokens.ids[kept], starts, tokens.ends[kept] - shift[term], offsets_of(count))


def encode_ids(loaded: LoadedTokenizer, texts: Sequence[str]) -> Iterator[list[int]]:
    """Yield the ids of each text. This is faster, because the library does not track positions."""
    for batch in _batches(texts):
        with library_faults(f"{loaded.name} cannot encode the corpus"):
            encodings = loaded.tokenizer.encode_batch_fast(batch, add_special_tokens=False)
        yield from (each.ids for each in encodings)


def count_round_trip_failures(loaded: LoadedTokenizer, text: Text, tokens: Tokens) -> int:
    if tokens.decodes_exactly:
        return 0
    # A lossy tokenizer fails most documents in their first lines, so the rest need not be decoded.
    head_tokens, unsettled_tail = 256, 16
    starts, ends = tokens.offsets[:-1], tokens.offsets[1:]
    heads = decode_spans(loaded, tokens.ids, starts, np.minimum(starts + head_tokens, ends))
    if isinstance(text, TermText):
        heads = [head.removeprefix(" ") for head in heads]
    failures, undecided = 0, []
    for index, (document, head) in enumerate(zip(text.documents, heads, strict=True)):
        if ends[index] - starts[index] <= head_tokens:
            failures += head != document
        elif document.startswith(head.rstrip("\ufffd")[:-unsettled_tail]):
            undecided.append(index)
        else:
            failures += 1
    decoded = decode_spans(loaded, tokens.ids, starts[undecided], ends[undecided])
    return failures + sum(text.documents[at] != back for at, back in zip(undecided, decoded, strict=True))


def decode_spans(loaded: LoadedTokenizer, ids: I64, starts: I64, ends: I64) -> list[str]:
    lists = [ids[start:end].tolist() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    with library_faults(f"{loaded.name} cannot decode its own tokens"):
        decoded: list[str] = loaded.tokenizer.decode_batch(lists, skip_special_tokens=False)
    return decoded


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text) + 32
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
