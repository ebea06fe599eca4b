"""What added entries do to the words that they were not added for."""

import re
from collections.abc import Callable, Collection
from itertools import filterfalse

import numpy as np
import orjson

from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.report import ChangedWord, ChangedWords, ExtensionReport
from wholeword.evaluation.text.encoding import encode_ids
from wholeword.evaluation.text.sample_text import Text
from wholeword.formats.loaded import LoadedTokenizer

MOST_WORDS = 40_000
MOST_EXAMPLES = 200

_DIGIT = re.compile(r"\d")


def other_words(text: Text, terms: Collection[str]) -> list[str]:
    """The commonest words that are not terms. `terms` have their case folded.

    Words with digits are left out: tokenizers split there, so the term in `2Appellant` stands on its own.
    """
    order = np.argsort(-text.words.counts, kind="stable")[:MOST_WORDS].tolist()
    words = filterfalse(_DIGIT.search, map(text.words.spellings.__getitem__, order))
    return [word for word in words if fold_case(word) not in terms]


def disturbed_words(candidate: Candidate, term_entries: set[int], words: list[str]) -> ChangedWords:
    """Against the same tokenizer without the terms' entries."""
    return _compare(lambda: _without(candidate, term_entries), candidate, term_entries, words)


def extension_report(
    base: Candidate, extended: Candidate, words: list[str], hidden_size: int
) -> ExtensionReport:
    added = extended.entries.keys() - base.entries.keys()
    return ExtensionReport(
        base=base.name,
        entries_added=extended.size - base.size,
        ids_moved=sum(extended.entries.get(index) != entry for index, entry in base.entries.items()),
        parameters_added=(extended.size - base.size) * hidden_size,
        other_words=_compare(lambda: base, extended, added, words),
    )


def _compare(
    make_before: Callable[[], Candidate], after: Candidate, added: set[int], words: list[str]
) -> ChangedWords:
    """Only a word that now holds an added entry can have changed. One that is such an entry is meant to."""
    suspects = {
        word: ids
        for word, ids in zip(words, encode_ids(after.loaded, after.after_spaces(words)), strict=True)
        if not added.isdisjoint(ids) and sum(bool(after.bare(index)) for index in ids) > 1
    }
    changed = []
    if suspects:
        before = make_before()
        for (word, ids), old_ids in zip(
            suspects.items(), encode_ids(before.loaded, before.after_spaces(suspects)), strict=True
        ):
            changed.append(ChangedWord(word=word, before=before.show(old_ids), after=after.show(ids)))
    longer = sum(len(word.after) > len(word.before) for word in changed)
    return ChangedWords(
        checked=len(words), changed=len(changed), longer=longer, examples=changed[:MOST_EXAMPLES]
    )


def _without(candidate: Candidate, ids: set[int]) -> Candidate:
    layout, gone = candidate.layout, {candidate.entries[index] for index in ids}
    model = dict(layout.model)
    if layout.kind == "Unigram":
        # Renamed and not removed, because an entry's id is its place in the list.
        model["vocab"] = [
            [f"\0{entry}" if entry in gone else entry, score] for entry, score in model["vocab"]
        ]
    else:
        model["vocab"] = {f"\0{entry}" if entry in gone else entry: at for entry, at in layout.vocab.items()}
    if layout.kind == "BPE":
        model["merges"] = [pair for pair in layout.merges if gone.isdisjoint([*pair, layout.joined(*pair)])]
    return Candidate(LoadedTokenizer(candidate.name, orjson.dumps(layout.document | {"model": model})))
