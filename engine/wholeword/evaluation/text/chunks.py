"""Encode each distinct stretch of a text once, where that gives the tokens of running text.

A stretch runs from one space between visible characters to the next, so a few megabytes of prose have about
a seventh as many distinct characters. Running text gives the same tokens as long as no token crosses such a
space. Three things see to that, and when any of them fails the documents are encoded as they stand:

- The vocabulary: a space that could lie inside one of its entries ends no stretch.
- The distinct stretches are encoded in rows, one after another, and no token may cross between them.
- The openings of documents from all over the text are encoded as running text, and must give the same ids.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER, PUNCTUATION
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.text.encoding import Tokens, decode_spans, encode_ids, encode_running
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.spans import Points, bounds, code_points, label_spans, ranges, slices
from wholeword.native.kernels import I64, U64, Mask

SMALL_TEXT = 1 << 16
"""Below this many characters there is nothing to gain."""

_CHECKED_CHARACTERS, _CHECKED_DOCUMENTS = 32_000, 32
_ROW_STRETCHES = 256
_ANCHOR = "q"
"""Opens a row of stretches from inside documents, because many tokenizers treat the first word apart."""
_SPACE = 32
_CONTEXT = 4
"""Characters on each side of a space by which it is told from the spaces inside entries."""
_INNER_SPACE = re.compile(r"\S (?!\s)")


@dataclass(frozen=True)
class _Stretches:
    starts: I64
    ends: I64
    of_document: I64
    """Document `i` has the stretches from `of_document[i]` up to `of_document[i + 1]`."""
    label: I64
    first: I64
    opens_document: Mask
    """By label, like `closes_document`."""
    closes_document: Mask


class TextEncoder:
    """Encodes one text with any number of tokenizers, from any number of threads."""

    def __init__(self, text: Text) -> None:
        self._text = text

    def encode(self, candidate: Candidate) -> Tokens:
        tokens = self.by_stretches(candidate) if len(self._text.points) > SMALL_TEXT else None
        return tokens or encode_running(candidate.loaded, self._text)

    def by_stretches(self, candidate: Candidate) -> Tokens | None:
        """None when it cannot be shown that the result is that of running text."""
        text, phrases = self._text, _entries_across_spaces(candidate)
        if _depends_on_far_context(candidate, phrases):
            return None
        inner_spaces = _InnerSpaces(list(phrases.values()))
        stretches = _cut(text, inner_spaces) if phrases else self._at_every_space
        distinct = _encode_distinct(candidate, text, stretches, inner_spaces)
        if distinct is None or _any_ends_in_added_token(candidate, text, stretches, distinct):
            return None
        lengths = distinct.per_document[stretches.label]
        source = ranges(distinct.offsets[stretches.label], lengths)
        ids, shift, edges = distinct.ids[source], np.repeat(stretches.starts, lengths), bounds(lengths)
        if not _agrees_with_running_text(candidate, text, stretches, ids, edges):
            return None
        starts, ends = distinct.starts[source] + shift, distinct.ends[source] + shift
        return Tokens(ids, starts, ends, edges[stretches.of_document], distinct.decodes_exactly)

    @cached_property
    def _at_every_space(self) -> _Stretches:
        return _cut(self._text, _InnerSpaces([]))


def _entries_across_spaces(candidate: Candidate) -> dict[int, str]:
    spaced = (item for item in candidate.spellings.items() if item[1].rfind(b" ") > 0)
    decoded = ((index, spelling.decode(errors="replace")) for index, spelling in spaced)
    return {index: entry for index, entry in decoded if _INNER_SPACE.search(entry)}


def _depends_on_far_context(candidate: Candidate, phrases: dict[int, str]) -> bool:
    layout = candidate.layout
    if any(phrase.endswith(" ") for phrase in phrases.values()):
        return True
    # Merges across spaces act on whole runs of words, whose limits may lie any distance away.
    return bool(phrases) and not phrases.keys().isdisjoint(layout.listing.merged_ids)


class _InnerSpaces:
    """The spaces inside entries, known by the characters around them. It errs towards saying yes."""

    def __init__(self, entries: list[str]) -> None:
        points = code_points("\n".join(["", *entries, ""]))
        spaces = np.flatnonzero(points == _SPACE)
        before, after = _context(points, spaces, -1), _context(points, spaces, 1)
        self._known = np.unique(before[-1] << np.uint64(32) | after[-1])

    def may_include(self, points: Points, spaces: I64) -> Mask:
        found = np.zeros(len(spaces), bool)
        if not len(self._known):
            return found
        before, after = _context(points, spaces, -1), _context(points, spaces, 1)
        # An entry may begin or end inside the text's words, so each length of context is tried.
        for left in before:
            rows = np.flatnonzero(np.isin(left.astype(np.uint32), self._known >> np.uint64(32)))
            for right in after:
                found[rows] |= np.isin(left[rows] << np.uint64(32) | right[rows], self._known)
        # Case folding and normalisation beyond ASCII could turn any character into an entry's.
        beyond_ascii: Mask = (before[-1] | after[-1]) & np.uint64(0x80808080) != 0
        return found | beyond_ascii


def _context(points: Points, spaces: I64, direction: int) -> list[U64]:
    """The nearest one, two, ... characters up to the next whitespace, a byte each, in one letter case."""
    packed, in_word, contexts = np.zeros(len(spaces), np.uint64), np.ones(len(spaces), bool), []
    for distance in range(_CONTEXT):
        point = points.take(spaces + direction * (distance + 1), mode="clip")
        in_word &= point > _SPACE
        packed = packed | ((np.minimum(point, 0x80) | 0x20) * in_word).astype(np.uint64) << np.uint64(
            8 * distance
        )
        contexts.append(packed)
    return contexts


def _cut(text: Text, inner_spaces: _InnerSpaces) -> _Stretches:
    spaces = np.flatnonzero(text.points == _SPACE)
    visible = LETTER | NUMBER | PUNCTUATION
    spaces = spaces[
        (text.classes[spaces - 1] & (visible | MARK) != 0) & (text.classes[spaces + 1] & visible != 0)
    ]
    spaces = spaces[~inner_spaces.may_include(text.points, spaces)]
    places = np.searchsorted(spaces, text.starts)
    starts = np.insert(spaces, places, text.starts)
    of_document = np.append(places + np.arange(len(places)), len(starts))
    ends = np.append(starts[1:], 0)
    ends[of_document[1:] - 1] = text.ends
    opens, closes = np.zeros((2, len(starts)), bool)
    opens[of_document[:-1]] = closes[of_document[1:] - 1] = True
    # A stretch at a document's edge is labelled with a mark beside it, since it may be cut differently there.
    marked = np.concatenate([[0], text.points], dtype=np.uint32, casting="unsafe")
    marked[text.offsets] = 0x110000
    labels = label_spans(marked, starts + 1 - opens, ends + 1 + closes)
    return _Stretches(starts, ends, of_document, *labels, opens[labels.first], closes[labels.first])


def _encode_distinct(
    candidate: Candidate, text: Text, stretches: _Stretches, inner_spaces: _InnerSpaces
) -> Tokens | None:
    """One document for each distinct stretch, with places counted from its start."""
    starts, ends = stretches.starts[stretches.first], stretches.ends[stretches.first]
    chained, edges = text.points[ranges(starts, ends - starts)], bounds(ends - starts)
    opens_row = stretches.opens_document | np.roll(stretches.closes_document, 1)
    opens_row |= inner_spaces.may_include(chained, edges[:-1])
    opens_row[::_ROW_STRETCHES] = True
    heads = np.flatnonzero(opens_row)
    anchored = ~stretches.opens_document[heads]
    bodies = slices(
        chained.tobytes().decode("utf-32-le"), edges[heads], np.append(edges[heads[1:]], edges[-1])
    )
    rows = Text([_ANCHOR * anchor + body for anchor, body in zip(anchored.tolist(), bodies, strict=True)])
    encoded = encode_running(candidate.loaded, rows)

    row = np.cumsum(opens_row) - 1
    row_starts = rows.starts + anchored * len(_ANCHOR)
    places = edges[:-1] - edges[heads][row] + row_starts[row]
    # A token belongs where its last character is; one trimmed to nothing, where the character before it is.
    last_character = np.maximum(encoded.ends - 1, np.repeat(rows.starts, encoded.per_document))
    kept = last_character >= np.repeat(row_starts, encoded.per_document)
    owner = np.searchsorted(places, last_character[kept], "right") - 1
    token_starts, token_ends = encoded.starts[kept] - places[owner], encoded.ends[kept] - places[owner]
    if (token_starts < 0).any() or (np.diff(owner) < 0).any():
        return None
    decoded = decode_spans(candidate.loaded, encoded.ids, encoded.offsets[:-1], encoded.offsets[1:])
    offsets = bounds(np.bincount(owner, minlength=len(starts)))
    return Tokens(encoded.ids[kept], token_starts, token_ends, offsets, decoded == rows.documents)


def _any_ends_in_added_token(
    candidate: Candidate, text: Text, stretches: _Stretches, distinct: Tokens
) -> bool:
    """What follows an added token is treated as the start of a text, or loses its space to it."""
    added = candidate.layout.added
    labels = np.flatnonzero((distinct.per_document > 0) & ~stretches.closes_document)
    last = distinct.ids[distinct.offsets[labels + 1] - 1]
    suspects = np.flatnonzero(np.isin(last, list(added)))
    ends = stretches.ends[stretches.first[labels[suspects]]].tolist()
    # The unknown token is an added one too, but counts only where it is spelled out.
    return any(
        token != candidate.layout.unknown_id or text.joined.endswith(added[token].content, 0, end)
        for token, end in zip(last[suspects].tolist(), ends, strict=True)
    )


def _agrees_with_running_text(
    candidate: Candidate, text: Text, stretches: _Stretches, ids: I64, edges: I64
) -> bool:
    """Stretch `i` has the tokens from `edges[i]` up to `edges[i + 1]`."""
    documents = np.unique(np.linspace(0, len(text.starts) - 1, _CHECKED_DOCUMENTS).astype(np.int64))
    reach = text.starts[documents] + _CHECKED_CHARACTERS // len(documents)
    first = stretches.of_document[documents]
    stop = np.minimum(np.searchsorted(stretches.ends, reach), stretches.of_document[documents + 1])
    documents, first, stop = (each[stop > first + 1] for each in (documents, first, stop))
    openings = slices(text.joined, text.starts[documents], stretches.ends[stop - 1])
    expected = [ids[start:end].tolist() for start, end in zip(edges[first], edges[stop], strict=True)]
    return list(encode_ids(candidate.loaded, openings)) == expected
