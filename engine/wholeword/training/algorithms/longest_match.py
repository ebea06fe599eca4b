"""This module finds WordPiece's longest matches. It is quick to repeat with ever fewer entries."""

from typing import NamedTuple

import numpy as np

from wholeword.native.kernels import F64, I32, I64, Mask, kernel, step

_NONE = -1


class Matches(NamedTuple):
    """These are the entries that start at each position of some strings, which lie end to end."""

    offsets: I64
    longest: I32
    """This gives the longest entry that matches at each position."""
    shorter: I32
    """This gives the longest entry that is a prefix of each entry. The chain ends in a single symbol."""
    lengths: I64


def find_matches(entries: tuple[I32, I64], words: tuple[I32, I64]) -> tuple[Matches, Matches]:
    """Return the matches in the entries themselves and in the words. Both come as symbols and offsets."""
    slots = 2 << len(entries[0]).bit_length()
    edges, entry_at = np.full(slots, _NONE, np.int64), np.full(slots, _NONE, np.int32)
    shorter = _build_trie(edges, entry_at, *entries)
    lengths = np.diff(entries[1])
    in_entries, in_words = (
        Matches(offsets, _longest(edges, entry_at, symbols, offsets), shorter, lengths)
        for symbols, offsets in (entries, words)
    )
    return in_entries, in_words


def spell_merges(alphabet_size: int, parts: I32) -> list[list[int]]:
    """Spell each symbol of the alphabet, and then each merge's result, in symbols of the alphabet."""
    spelled = [[letter] for letter in range(alphabet_size)]
    for left, right in parts.tolist():
        spelled.append(spelled[left] + spelled[right])
    return spelled


def flatten(spelled: list[list[int]]) -> tuple[I32, I64]:
    symbols = np.array([symbol for entry in spelled for symbol in entry], np.int32)
    return symbols, np.cumsum([0, *map(len, spelled)])


@kernel
def count_uses(words: Matches, frequencies: F64, kept: Mask) -> F64:
    """For each entry, add up the frequencies of the words that use it. An uncovered symbol ends a word."""
    uses = np.zeros(len(kept))
    for word in range(len(frequencies)):
        at = words.offsets[word]
        while frequencies[word] and at < words.offsets[word + 1] and words.longest[at] != _NONE:
            entry = _first_kept(words, words.longest[at], kept)
            uses[entry] += frequencies[word]
            at += words.lengths[entry]
    return uses


@kernel
def count_containing(strings: Matches) -> I64:
    """For each entry, count the strings that contain it, even where a longer entry matches too."""
    counts, last_string = np.zeros(len(strings.shorter), np.int64), np.full(len(strings.shorter), _NONE)
    for string in range(len(strings.offsets) - 1):
        for entry in strings.longest[strings.offsets[string] : strings.offsets[string + 1]]:
            while entry != _NONE and last_string[entry] != string:
                counts[entry], last_string[entry] = counts[entry] + 1, string
                entry = strings.shorter[entry]
    return counts


@kernel
def count_replacements(entries: Matches, kept: Mask) -> I64:
    """For each kept entry, count the pieces that would spell it if it were dropped."""
    pieces = np.zeros(len(kept), np.int64)
    for entry in range(len(kept)):
        at = entries.offsets[entry]
        while kept[entry] and at < entries.offsets[entry + 1] and entries.shorter[entry] != _NONE:
            first = entries.longest[at] if pieces[entry] else entries.shorter[entry]
            at += entries.lengths[_first_kept(entries, first, kept)]
            pieces[entry] += 1
    return pieces


@step
def _first_kept(matches: Matches, entry: int, kept: Mask) -> int:
    while not kept[entry]:
        entry = matches.shorter[entry]
    return entry


@step
def _child(edges: I64, node: int, symbol: int) -> tuple[int, int]:
    """Return an edge's slot, which may be empty, and its key. A trie node is the slot of the edge to it."""
    edge = (node + 1) << 32 | symbol
    slot = (node * 0x9E3779B1 + symbol * 0x85EBCA77) >> 11 & (len(edges) - 1)
    while edges[slot] != _NONE and edges[slot] != edge:
        slot = (slot + 1) & (len(edges) - 1)
    return slot, edge


@kernel
def _build_trie(edges: I64, entry_at: I32, symbols: I32, offsets: I64) -> I32:
    for entry in range(len(offsets) - 1):
        node = _NONE
        for at in range(offsets[entry], offsets[entry + 1]):
            node, edge = _child(edges, node, symbols[at])
            edges[node] = edge
        entry_at[node] = entry
    shorter = np.empty(len(offsets) - 1, np.int32)
    for entry in range(len(shorter)):
        shorter[entry] = _longest_at(edges, entry_at, symbols, offsets[entry], offsets[entry + 1] - 1)
    return shorter


@kernel
def _longest(edges: I64, entry_at: I32, symbols: I32, offsets: I64) -> I32:
    longest = np.empty(len(symbols), np.int32)
    for word in range(len(offsets) - 1):
        for at in range(offsets[word], offsets[word + 1]):
            longest[at] = _longest_at(edges, entry_at, symbols, at, offsets[word + 1])
    return longest


@step
def _longest_at(edges: I64, entry_at: I32, symbols: I32, at: int, end: int) -> int:
    node = longest = _NONE
    while at < end and symbols[at] != _NONE:
        node = _child(edges, node, symbols[at])[0]
        if edges[node] == _NONE:
            break
        if entry_at[node] != _NONE:
            longest = entry_at[node]
        at += 1
    return longest
