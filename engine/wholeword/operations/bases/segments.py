"""This module segments words with a base's model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.native.kernels import I32, I64
from wholeword.progress import Progress, silent

BARRIER = -1
"""This stands for what no entry may be built from, such as an unknown token or a fallback byte."""
_WORDS_BETWEEN_REPORTS = 50_000


@dataclass(frozen=True)
class Segments:
    ids: I32
    offsets: I64
    """Word `i` is `ids[offsets[i]:offsets[i + 1]]`."""

    def rows(self) -> I64:
        """Return the index of the word that each id belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def again(self, tokenizer: LoadedTokenizer, words: Sequence[str], changed: I64) -> "Segments":
        """Segment only the `changed` words again. Under a slightly different vocabulary, most stay."""
        found, rows = segment(tokenizer, [words[row] for row in changed.tolist()]), self.rows()
        stays = ~np.isin(rows, changed)
        rows = np.concatenate([rows[stays], changed[found.rows()]])
        ids = np.concatenate([self.ids[stays], found.ids])[np.argsort(rows, kind="stable")]
        return Segments(ids, np.concatenate([[0], np.bincount(rows, minlength=len(words)).cumsum()]))

    def keeping(self, old_ids: Sequence[int], smaller: LoadedTokenizer, words: Sequence[str]) -> "Segments":
        """Segment under `smaller`, whose entries had `old_ids`. A word that loses no entry stays as it is."""
        new_ids = np.full(max(self.ids.max(initial=0), max(old_ids)) + 2, BARRIER, np.int32)
        new_ids[list(old_ids)] = np.arange(len(old_ids))
        renumbered = Segments(new_ids[self.ids], self.offsets)
        return renumbered.again(smaller, words, np.unique(self.rows()[renumbered.ids == BARRIER]))


def segment(tokenizer: LoadedTokenizer, words: Sequence[str], progress: Progress = silent) -> Segments:
    tokenize, layout = tokenizer.tokenizer.model.tokenize, tokenizer.layout
    found: list[int] = []
    offsets = [0]
    for start in range(0, len(words), _WORDS_BETWEEN_REPORTS):
        progress("training", start / len(words))
        for word in words[start : start + _WORDS_BETWEEN_REPORTS]:
            found += [token.id for token in tokenize(word)] or [BARRIER]
            offsets.append(len(found))
    ids = np.array(found, np.int32)
    fallback = [layout.vocab.get(f"<0x{byte:02X}>") for byte in range(256)] if layout.byte_fallback else []
    special = [index for index, token in layout.added.items() if token.special]
    ids[np.isin(ids, [it for it in (layout.unknown_id, *fallback, *special) if it is not None])] = BARRIER
    return Segments(ids, np.array(offsets, np.int64))
