"""This module lists the trained vocabulary, with each entry's kind and the documents that hold it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.shards import Shard
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.privacy.document_counts import count_rare_phrases, document_upper_bounds
from wholeword.evaluation.report import EntryKind, EntryRow

_WORD_BYTES = re.compile(rb"[A-Za-z\x80-\xff]+")


class Entries(NamedTuple):
    rows: list[EntryRow]
    """These have no occurrences and no flags yet."""
    texts: dict[int, bytes]
    """This spells each id as it would appear inside the counted words."""
    bounds: dict[bytes, int]
    """This adds up the documents of all the words that hold each text."""


def list_entries(
    tokenizer: MeasuredTokenizer,
    training: TrainingFacts,
    corpus: Corpus,
    shards_of: Callable[[Corpus], Iterator[Shard]],
) -> Entries:
    """`corpus` is the first one that was trained on."""
    ids = sorted(tokenizer.entries)
    rows = [
        EntryRow(id=index, token=tokenizer.entries[index], text=text, kind=kind, occurrences=0)
        for index, text, kind in zip(ids, tokenizer.show(ids), _kinds(tokenizer, training, ids), strict=True)
    ]
    corpora = [(corpus, training.threshold), *training.other_corpora]
    shards = ((shard, threshold) for each, threshold in corpora for shard in shards_of(each))
    texts = dict(zip(ids, _as_counted(tokenizer, ids, training.counts), strict=True))
    total = sum(each.summary.groups or each.summary.documents for each, _ in corpora)
    bounds = _count_documents([row for row in rows if row.kind != "special"], texts, training, shards, total)
    return Entries(rows, texts, bounds)


def _count_documents(
    rows: Sequence[EntryRow],
    texts: dict[int, bytes],
    training: TrainingFacts,
    shards: Iterable[tuple[Shard, int]],
    total: int,
) -> dict[bytes, int]:
    """Fill in each row's upper bound, never above the `total` of all documents. Return the uncapped sums."""
    phrases = (texts[row.id] for row in rows if row.kind == "learned" and b" " in texts[row.id].strip())
    exact = count_rare_phrases(phrases, shards, training.spec)
    # No word holds a phrase, or a term such as "IL-6". Its documents are among those of each of its words.
    words_of = {row.id: _WORD_BYTES.findall(texts[row.id]) for row in rows if row.kind in ("learned", "term")}
    sought = list({*(texts[row.id] for row in rows), *(word for each in words_of.values() for word in each)})
    bounds = dict(zip(sought, document_upper_bounds(sought, training.counts), strict=True))
    for row in rows:
        text = texts[row.id]
        if not (bound := bounds[text]) and row.id in words_of:
            bound = min(map(bounds.__getitem__, words_of[row.id]), default=total)
        row.documents = exact.get(text, min(bound, total))
    return bounds


def _term_entries(tokenizer: MeasuredTokenizer, training: TrainingFacts) -> set[int]:
    """Return the ids of the entries that were added for glossary terms."""
    terms = {term.strip().encode() for term in training.vocabulary.terms}
    merged = set(compress(training.vocabulary.merges.results, training.vocabulary.merges.occurrences))
    fixed = training.fixed_entries
    return {
        index
        for index, entry in tokenizer.entries.items()
        if terms and index >= fixed and entry not in merged and tokenizer.stripped(index) in terms
        if not (tokenizer.layout.prefix and entry.startswith(tokenizer.layout.prefix))
    }


def _kinds(tokenizer: MeasuredTokenizer, training: TrainingFacts, ids: list[int]) -> list[EntryKind]:
    first: EntryKind = "base" if training.base else "alphabet"
    exceptions: dict[int, EntryKind] = dict.fromkeys(_term_entries(tokenizer, training), "term")
    exceptions |= {index: "special" for index, token in tokenizer.layout.added.items() if token.special}
    fixed = training.fixed_entries
    return [exceptions.get(index) or (first if index < fixed else "learned") for index in ids]


def _as_counted(tokenizer: MeasuredTokenizer, ids: list[int], counts: WordCounts) -> list[bytes]:
    """Spell the entries as they would appear inside the counted words."""
    marked = tokenizer.layout.prefix or tokenizer.layout.suffix
    if not marked and (counts.text[counts.offsets[:-1]] == ord(" ")).any():
        return [tokenizer.token_bytes[index] for index in ids]
    return list(map(tokenizer.stripped, ids))
