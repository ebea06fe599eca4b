"""This module speeds up encoding, by encoding each distinct chunk of a text only once.

A chunk runs from one space between visible characters to the next. In a few megabytes of prose, the distinct
chunks are about a seventh of the text. They give the tokens of running text as long as no token crosses such
a space. Three checks ensure that, and if one of them fails, the documents are encoded in full:

- A space that could lie inside an entry of the vocabulary does not end a chunk.
- The distinct chunks are encoded in rows, one after another, and no token may cross between them.
- The beginnings of documents from all over the text are encoded in full, and must give the same ids.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER, PUNCTUATION
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.text.encoding import (
    Tokens,
    decode_spans,
    encode_documents,
    encode_ids,
    encode_terms,
)
from wholeword.evaluation.text.sample_text import TermText, Text
from wholeword.evaluation.text.spans import Points, code_points, label_spans, offsets_of, ranges, slices
from wholeword.native.kernels import HASH_FACTOR, I64, U64, Mask

SMALL_TEXT = 1 << 16
"""Below this many characters there is nothing to gain."""

_CHECKED_CHARACTERS, _CHECKED_DOCUMENTS = 32_000, 32
_CHUNKS_PER_ROW = 256
_ANCHOR = "q"
"""This starts a row of chunks from inside documents, because many tokenizers treat a first word specially."""
_SPACE = 32
_CONTEXT = 4
"""This many characters on each side of a space are compared with those around the spaces inside entries."""
_SLOT_BITS = 21
_INNER_SPACE = re.compile(r"\S (?!\s)")


@dataclass(frozen=True)
class _Chunks:
    starts: I64
    ends: I64
    of_document: I64
    """Document `i` has the chunks from `of_document[i]` up to `of_document[i + 1]`."""
    label: I64
    first: I64
    opens_document: Mask
    """This and `closes_document` have one item per label."""
    closes_document: Mask


class ChunkEncoder:
    """This encodes one text with any number of tokenizers, from any number of threads."""

    def __init__(self, text: Text) -> None:
        self._text = text

    def encode(self, tokenizer: MeasuredTokenizer) -> Tokens:
        if isinstance(self._text, TermText):
            return encode_terms(tokenizer.loaded, self._text)
        tokens = self.encode_by_chunks(tokenizer) if len(self._text.points) > SMALL_TEXT else None
        return tokens or encode_documents(tokenizer.loaded, self._text)

    def encode_by_chunks(self, tokenizer: MeasuredTokenizer) -> Tokens | None:
        """Return None if the result cannot be shown to equal that of running text."""
        text, phrases = self._text, _entries_across_spaces(tokenizer)
        if _depends_on_far_context(tokenizer, phrases):
            return None
        inner_spaces = _InnerSpaces(list(phrases.values()))
        chunks = _split_into_chunks(text, inner_spaces) if phrases else self._at_every_space
        distinct = _encode_distinct(tokenizer, text, chunks, inner_spaces)
        if distinct is None or _any_ends_in_added_token(tokenizer, text, chunks, distinct):
            return None
        lengths = distinct.per_document[chunks.label]
        source = ranges(distinct.offsets[chunks.label], lengths)
        ids, shift, edges = distinct.ids[source], np.repeat(chunks.starts, lengths), offsets_of(lengths)
        if not _agrees_with_running_text(tokenizer, text, chunks, ids, edges):
            return None
        starts, ends = distinct.starts[source] + shift, distinct.ends[source] + shift
        return Tokens(ids, starts, ends, edges[chunks.of_document], distinct.decodes_exactly)

    @cached_property
    def _at_every_space(self) -> _Chunks:
        return _split_into_chunks(self._text, _InnerSpaces([]))


def _entries_across_spaces(tokenizer: MeasuredTokenizer) -> dict[int, str]:
    spaced = (item for item in tokenizer.token_bytes.items() if item[1].rfind(b" ") > 0)
    decoded = ((index, spelling.decode(errors="replace")) for index, spelling in spaced)
    return {index: entry for index, entry in decoded if _INNER_SPACE.search(entry)}


def _depends_on_far_context(tokenizer: MeasuredTokenizer, phrases: dict[int, str]) -> bool:
    layout = tokenizer.layout
    if any(phrase.endswith(" ") for phrase in phrases.values()):
        return True
    # Merges across spaces act on whole runs of words, whose limits may lie any distance away.
    return bool(phrases) and not phrases.keys().isdisjoint(layout.merged_ids)


class _InnerSpaces:
    """This recognises the spaces inside entries by the characters around them. In doubt, it says yes."""

    def __init__(self, entries: list[str]) -> None:
        points = code_points("\n".join(["", *entries, ""]))
        spaces = np.flatnonzero(points == _SPACE)
        before, after = _context(points, spaces, -1), _context(points, spaces, 1)
        self._is_empty = not len(spaces)
        self._has_left, self._has_both = np.zeros((2, 1 << _SLOT_BITS), bool)
        self._has_left[_slots(before[-1])] = True
        self._has_both[_slots(before[-1] << np.uint64(32) | after[-1])] = True

    def may_include(self, points: Points, spaces: I64) -> Mask:
        found = np.zeros(len(spaces), bool)
        if self._is_empty:
            return found
        before, after = _context(points, spaces, -1), _context(points, spaces, 1)
        # An entry may begin or end inside the text's words, so each length of context is tried.
        for left in before:
            rows = np.flatnonzero(self._has_left[_slots(left)])
            for right in after:
                found[rows] |= self._has_both[_slots(left[rows] << np.uint64(32) | right[rows])]
        # Case folding and normalisation beyond ASCII could turn any character into an entry's.
        beyond_ascii: Mask = (before[-1] | after[-1]) & np.uint64(0x80808080) != 0
        return found | beyond_ascii


def _slots(contexts: U64) -> I64:
    """Hash the contexts. Two that share a slot only make a chunk longer than it need be."""
    return (contexts * HASH_FACTOR >> np.uint64(64 - _SLOT_BITS)).view(np.int64)


def _context(points: Points, spaces: I64, direction: int) -> list[U64]:
    """Pack the nearest one, two, ... characters before the next whitespace, case-folded, a byte each."""
    packed, in_word, contexts = np.zeros(len(spaces), np.uint64), np.ones(len(spaces), bool), []
    for distance in range(_CONTEXT):
        point = points.take(spaces + direction * (distance + 1), mode="clip")
        in_word &= point > _SPACE
        byte = (np.minimum(point, 0x80) | 0x20) * in_word
        packed = packed | byte.astype(np.uint64) << np.uint64(8 * distance)
        contexts.append(packed)
    return contexts


def _split_into_chunks(text: Text, inner_spaces: _InnerSpaces) -> _Chunks:
    spaces = np.flatnonzero(text.points == _SPACE)
    visible = LETTER | NUMBER | PUNCTUATION
    spaces = spaces[
        (text.classes[spaces - 1] & (visible | MARK) != 0) & (text.classes[spaces + 1] & visible != 0)
    ]
    spaces = spaces[~inner_spaces.may_include(text.points, spaces)]
    positions = np.searchsorted(spaces, text.starts)
    starts = np.insert(spaces, positions, text.starts)
    of_document = np.append(positions + np.arange(len(positions)), len(starts))
    ends = np.append(starts[1:], 0)
    ends[of_document[1:] - 1] = text.ends
    opens, closes = np.zeros((2, len(starts)), bool)
    opens[of_document[:-1]] = closes[of_document[1:] - 1] = True
    # A chunk at a document's edge gets a label of its own, since it may be segmented differently there.
    marked = np.concatenate([[0], text.points], dtype=np.uint32, casting="unsafe")
    marked[text.offsets] = 0x110000
    labels = label_spans(marked, starts + 1 - opens, ends + 1 + closes)
    return _Chunks(starts, ends, of_document, *labels, opens[labels.first], closes[labels.first])


def _encode_distinct(
    tokenizer: MeasuredTokenizer, text: Text, chunks: _Chunks, inner_spaces: _InnerSpaces
) -> Tokens | None:
    """Encode each distinct chunk as one document, with positions counted from its start."""
    starts, ends = chunks.starts[chunks.first], chunks.ends[chunks.first]
    chained, edges = text.points[ranges(starts, ends - starts)], offsets_of(ends - starts)
    opens_row = chunks.opens_document | np.roll(chunks.closes_document, 1)
    opens_row |= inner_spaces.may_include(chained, edges[:-1])
    opens_row[::_CHUNKS_PER_ROW] = True
    heads = np.flatnonzero(opens_row)
    anchored = ~chunks.opens_document[heads]
    bodies = slices(chained.tobytes().decode("utf-32-le"), edges[heads], edges[np.append(heads[1:], -1)])
    rows = Text([_ANCHOR * anchor + body for anchor, body in zip(anchored.tolist(), bodies, strict=True)])
    encoded = encode_documents(tokenizer.loaded, rows)

    row = np.cumsum(opens_row) - 1
    row_starts = rows.starts + anchored * len(_ANCHOR)
    positions = edges[:-1] - edges[heads][row] + row_starts[row]
    # A token belongs to the chunk of its last character. An empty one goes with the character before it.
    last_character = np.maximum(encoded.ends - 1, np.repeat(rows.starts, encoded.per_document))
    kept = last_character >= np.repeat(row_starts, encoded.per_document)
    owner = np.searchsorted(positions, last_character[kept], "right") - 1
    token_starts, token_ends = encoded.starts[kept] - positions[owner], encoded.ends[kept] - positions[owner]
    if (token_starts < 0).any() or (np.diff(owner) < 0).any():
        return None
    decoded = decode_spans(tokenizer.loaded, encoded.ids, encoded.offsets[:-1], encoded.offsets[1:])
    offsets = offsets_of(np.bincount(owner, minlength=len(starts)))
    return Tokens(encoded.ids[kept], token_starts, token_ends, offsets, decoded == rows.documents)


def _any_ends_in_added_token(
    tokenizer: MeasuredTokenizer, text: Text, chunks: _Chunks, distinct: Tokens
) -> bool:
    """What follows an added token is treated as the start of a text, or loses its space to it."""
    added = tokenizer.layout.added
    labels = np.flatnonzero((distinct.per_document > 0) & ~chunks.closes_document)
    last = distinct.ids[distinct.offsets[labels + 1] - 1]
    suspects = np.flatnonzero(np.isin(last, list(added)))
    ends = chunks.ends[chunks.first[labels[suspects]]].tolist()
    # The unknown token is an added one too, but counts only where it is spelled out.
    return any(
        token != tokenizer.layout.unknown_id or text.joined.endswith(added[token].content, 0, end)
        for token, end in zip(last[suspects].tolist(), ends, strict=True)
    )


def _agrees_with_running_text(
    tokenizer: MeasuredTokenizer, text: Text, chunks: _Chunks, ids: I64, edges: I64
) -> bool:
    """Check the beginnings of some documents. Chunk `i` has the ids from `edges[i]` up to `edges[i + 1]`."""
    documents = np.unique(np.linspace(0, len(text.starts) - 1, _CHECKED_DOCUMENTS).astype(np.int64))
    reach = text.starts[documents] + _CHECKED_CHARACTERS // len(documents)
    first = chunks.of_document[documents]
    stop = np.minimum(np.searchsorted(chunks.ends, reach), chunks.of_document[documents + 1])
    documents, first, stop = (each[stop > first + 1] for each in (documents, first, stop))
    beginnings = slices(text.joined, text.starts[documents], chunks.ends[stop - 1])
    expected = [ids[start:end].tolist() for start, end in zip(edges[first], edges[stop], strict=True)]
    return list(encode_ids(tokenizer.loaded, beginnings)) == expected
