"""The trained vocabulary entry by entry, and the entries that may give away something of the corpus."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import compress

import numpy as np

from wholeword.corpus.counting.normalizing import prepare_text
from wholeword.corpus.counting.pre_tokenizer import padded
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.holdout import is_held_out
from wholeword.corpus.shards import Shard
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.metrics.figures import Reading
from wholeword.evaluation.report import Audit, AuditFlag, EntryKind, EntryRow
from wholeword.evaluation.text.spans import bounds
from wholeword.native.kernels import I64, U8, U64, kernel, step
from wholeword.spec import ResolvedSpec

FEW_DOCUMENTS = 2
SHORTEST_TELLING = 4
"""In bytes. A shorter entry identifies nobody."""
MOST_EXAMPLES = 50
CAUTION = (
    "This audit is no privacy guarantee. It finds entries from at most two documents, or shaped like a "
    "number or an address; a name that many documents repeat passes it, and the order of entries also says "
    "something about the corpus. `min_documents` keeps words from few documents out of training."
)

_SHAPES: dict[AuditFlag, re.Pattern[str]] = {
    "number": re.compile(r"\d{5}|[^\W\d_]-?\d{4}|\d{4}-?[^\W\d_s]|\d+[-/.]\d+[-/.]\d+|\d{3}[-. ]\d{4}"),
    "address": re.compile(
        r"(?i)\w@\w|://\w|www\.\w|\w\.(?:com|org|net|edu|gov)\b|\bP\.? ?O\.? Box\b"
        r"|\w (?:street|avenue|road|boulevard|lane|ave|blvd)\b"
    ),
}
_MAY_HAVE_A_SHAPE = re.compile(r"[\d@./]|\w \w")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def entry_rows(
    reading: Reading, training: TrainingFacts, shards: Iterable[tuple[Shard, int]], terms: Container[str]
) -> list[EntryRow]:
    """`shards` come with their holdout thresholds, and are read only when there are phrases to look for.

    `terms` are the glossary's, with their case folded. The user gave them, so they are no leak.
    """
    candidate = reading.candidate
    ids, uses = sorted(candidate.entries), reading.uses.tolist()
    kinds = _kinds(candidate, training, ids)
    rows = [
        EntryRow(id=index, token=candidate.entries[index], text=text, kind=kind, occurrences=uses[index])
        for index, text, kind in zip(ids, candidate.show(ids), kinds, strict=True)
    ]
    learned = [row for row in rows if row.kind == "learned"]
    sought = _as_counted(candidate, [row.id for row in learned], training.counts)
    found = most_documents(sought, training.counts)
    phrases = {text for text in sought if b" " in text.strip()}
    rare_phrases = _rare_phrases(sorted(phrases), shards, training.spec) if phrases else {}
    for row, text, in_words in zip(learned, sought, found, strict=True):
        documents = rare_phrases.get(text, in_words)
        is_telling = 0 < documents <= FEW_DOCUMENTS and len(text.strip()) >= SHORTEST_TELLING
        if is_telling and fold_case(text.strip().decode(errors="replace")) not in terms:
            row.documents = documents
            row.flags.append("few_documents")
    for row in rows:
        if row.kind in ("learned", "term") and _MAY_HAVE_A_SHAPE.search(row.token) and "<0x" not in row.text:
            row.flags += [flag for flag, shape in _SHAPES.items() if shape.search(row.text)]
    return rows


def summarise_audit(rows: Sequence[EntryRow]) -> Audit:
    flagged = [row for row in rows if row.flags]
    # Shapes first, then capitalised words, which are the likeliest to be names.
    telling = sorted(
        flagged, key=lambda row: (row.flags == ["few_documents"], row.text.islower(), -len(row.text))
    )
    by_flag = Counter(flag for row in flagged for flag in row.flags)
    return Audit(flagged=len(flagged), by_flag=by_flag, examples=telling[:MOST_EXAMPLES], caution=CAUTION)


def term_entries(candidate: Candidate, training: TrainingFacts) -> set[int]:
    """The ids of entries that were added for glossary terms."""
    if not training.vocabulary.terms:
        return set()
    terms = {term.strip().encode() for term in training.vocabulary.terms}
    merged = set(compress(training.vocabulary.merges.results, training.vocabulary.merges.occurrences))
    fixed = training.fixed_entries
    return {
        index
        for index, entry in candidate.entries.items()
        if index >= fixed and entry not in merged and candidate.bare(index) in terms
        if not (candidate.layout.prefix and entry.startswith(candidate.layout.prefix))
    }


def _kinds(candidate: Candidate, training: TrainingFacts, ids: list[int]) -> list[EntryKind]:
    first: EntryKind = "base" if training.base else "alphabet"
    odd: dict[int, EntryKind] = dict.fromkeys(term_entries(candidate, training), "term")
    odd |= {index: "special" for index, token in candidate.layout.added.items() if token.special}
    fixed = training.fixed_entries
    return [odd.get(index) or (first if index < fixed else "learned") for index in ids]


def _as_counted(candidate: Candidate, ids: list[int], counts: WordCounts) -> list[bytes]:
    """Entries as they would stand in the counted words."""
    marked = candidate.layout.prefix or candidate.layout.suffix
    if not marked and (counts.text[counts.offsets[:-1]] == ord(" ")).any():
        return [candidate.spellings[index] for index in ids]
    return list(map(candidate.bare, ids))


def most_documents(texts: Sequence[bytes], counts: WordCounts) -> list[int]:
    """For each text, the documents of all the words that hold it, added up: a ceiling on its own."""
    return _sum_over_holders(texts, counts.text, counts.offsets, counts.documents)


def _rare_phrases(
    phrases: list[bytes], shards: Iterable[tuple[Shard, int]], spec: ResolvedSpec
) -> dict[bytes, int]:
    """Counts of words cannot tell, since a rare name is often two common ones. So this reads the text."""
    rare = dict.fromkeys(phrases, 0)
    for shard, threshold in shards:
        text, documents = prepare_text(shard, (), spec.normalization, spec.lowercase)
        offsets, trained_on = np.append(0, documents[:, 1]), ~is_held_out(shard, threshold)
        more = _sum_over_holders(list(rare), padded(text), offsets, trained_on.astype(np.int64))
        totals = ((phrase, count + added) for (phrase, count), added in zip(rare.items(), more, strict=True))
        rare = {phrase: count for phrase, count in totals if count <= FEW_DOCUMENTS}
        if not rare:
            break
    return rare


def _sum_over_holders(texts: Sequence[bytes], holders: U8, edges: I64, documents: I64) -> list[int]:
    text, offsets = np.frombuffer(b"".join(texts), np.uint8), bounds(list(map(len, texts)))
    prefixes = np.zeros(1 << (2 * len(text) + 4096).bit_length(), np.uint64)
    sums: list[int] = _sum_documents(text, offsets, holders, edges, documents, prefixes).tolist()
    return sums


@step
def _extend(prefixes: U64, value: np.uint64, byte: int) -> tuple[np.uint64, int]:
    """The hash of a text one byte longer, and the slot that holds it or would."""
    value = (value + np.uint64(byte) + np.uint64(1)) * _MULTIPLIER
    value = value ^ value >> np.uint64(29) | np.uint64(1)
    slot = np.int64(value >> np.uint64(32)) & (len(prefixes) - 1)
    while prefixes[slot] and prefixes[slot] != value:
        slot = (slot + 1) & (len(prefixes) - 1)
    return value, int(slot)


@kernel
def _sum_documents(
    text: U8, offsets: I64, words: U8, word_offsets: I64, documents: I64, prefixes: U64
) -> I64:
    """Walk a trie of the texts, kept as hashes, from every byte of every word.

    Two prefixes with one hash would only raise a sum, and the sums are ceilings.
    """
    slots = np.zeros(len(offsets) - 1, np.int64)
    for index in range(len(slots)):
        value = np.uint64(0)
        for at in range(offsets[index], offsets[index + 1]):
            value, slots[index] = _extend(prefixes, value, text[at])
            prefixes[slots[index]] = value
    sums, last_word = np.zeros(len(prefixes), np.int64), np.full(len(prefixes), -1, np.int32)
    for word in range(len(documents)):
        for start in range(word_offsets[word], word_offsets[word + 1]):
            value = np.uint64(0)
            for at in range(start, word_offsets[word + 1]):
                value, slot = _extend(prefixes, value, words[at])
                if not prefixes[slot]:
                    break
                if last_word[slot] != word:
                    sums[slot] += documents[word]
                    last_word[slot] = word
    return sums[slots]
