"""This module finds the words whose segmentation changes as a side effect of added entries."""

import re
from collections.abc import Callable, Collection
from functools import partial
from itertools import filterfalse

import numpy as np
import orjson

from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.report import ChangedWord, ChangedWords, ExtensionReport
from wholeword.evaluation.text.sample_text import Text
from wholeword.formats.loaded import LoadedTokenizer

MOST_WORDS = 40_000
MOST_EXAMPLES = 200

_DIGIT = re.compile(r"\d")


def other_words(text: Text, terms: Collection[str]) -> list[str]:
    """List the most frequent words that are not among `terms`, which are case-folded.

    Words with digits are left out: tokenizers split there, so the term in `2Appellant` stands on its own.
    """
    order = np.argsort(-text.words.counts, kind="stable")[:MOST_WORDS].tolist()
    words = filterfalse(_DIGIT.search, map(text.words.spellings.__getitem__, order))
    return [word for word in words if fold_case(word) not in terms]


def disturbed_words(tokenizer: MeasuredTokenizer, term_entries: set[int], words: list[str]) -> ChangedWords:
    """Compare a tokenizer with a copy of itself that lacks the entries of the glossary's terms."""
    return _compare(partial(_without, tokenizer, term_entries), tokenizer, term_entries, words)


def extension_report(
    base: MeasuredTokenizer, extended: MeasuredTokenizer, words: list[str], hidden_size: int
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
    build_old: Callable[[], MeasuredTokenizer], new: MeasuredTokenizer, added: set[int], words: list[str]
) -> ChangedWords:
    """`build_old` is slow, and is called only if a word has changed."""
    # Only a word that now holds an added entry can have changed. If it is that entry, the change is intended.
    affected = {
        word: ids
        for word, ids in zip(words, new.encode_words(words), strict=True)
        if not added.isdisjoint(ids) and sum(bool(new.stripped(index)) for index in ids) > 1
    }
    if not affected:
        return ChangedWords(checked=len(words), changed=0, longer=0, examples=[])
    old = build_old()
    changed = [
        ChangedWord(word=word, before=old.show(old_ids), after=new.show(affected[word]))
        for word, old_ids in zip(affected, old.encode_words(affected), strict=True)
    ]
    longer, examples = sum(len(word.after) > len(word.before) for word in changed), changed[:MOST_EXAMPLES]
    return ChangedWords(checked=len(words), changed=len(changed), longer=longer, examples=examples)


def _without(tokenizer: MeasuredTokenizer, ids: set[int]) -> MeasuredTokenizer:
    layout, removed = tokenizer.layout, {tokenizer.entries[index] for index in ids}
    model, renamed = dict(layout.model), {entry: f"\0{entry}" for entry in removed}
    if layout.kind == "Unigram":
        # The entries are renamed and not removed, because an entry's id is its position in the list.
        model["vocab"] = [[renamed.get(entry, entry), score] for entry, score in model["vocab"]]
    else:
        model["vocab"] = {renamed.get(entry, entry): at for entry, at in layout.vocab.items()}
    if layout.kind == "BPE":
        model["merges"] = [
            pair for pair in layout.merges if removed.isdisjoint([*pair, layout.joined(*pair)])
        ]
    return MeasuredTokenizer(
        LoadedTokenizer(tokenizer.name, orjson.dumps(layout.document | {"model": model}))
    )
