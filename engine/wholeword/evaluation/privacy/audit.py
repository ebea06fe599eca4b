"""This module lists the trained vocabulary, and flags entries that may reveal something of the corpus."""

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
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.metrics.figures import TokenizedText
from wholeword.evaluation.report import Audit, AuditFlag, EntryKind, EntryRow
from wholeword.evaluation.text.spans import offsets_of
from wholeword.native.kernels import I64, U8, U64, kernel, step
from wholeword.spec import ResolvedSpec

FEW_DOCUMENTS = 2
SHORTEST_IDENTIFYING = 4
"""An entry with fewer bytes than this identifies nobody."""
MOST_EXAMPLES = 50
CAUTION = (
    "This audit is no privacy guarantee. It flags entries that come from at most two documents, or look like "
    "a number or an address. It misses a name that many documents repeat, and the order of entries also says "
    "something about the corpus. Set `min_documents` to keep words from few documents out of training."
)

_PATTERNS: dict[AuditFlag, re.Pattern[str]] = {
    "number": re.compile(r"\d{5}|[^\W\d_]-?\d{4}|\d{4}-?[^\W\d_s]|\d+[-/.]\d+[-/.]\d+|\d{3}[-. ]\d{4}"),
    "address": re.compile(
        r"(?i)\w@\w|://\w|www\.\w|\w\.(?:com|org|net|edu|gov)\b|\bP\.? ?O\.? Box\b"
        r"|\w (?:street|avenue|road|boulevard|lane|ave|blvd)\b"
    ),
}
_MAY_MATCH = re.compile(r"[\d@./]|\w \w")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def entry_rows(
    tokenized: TokenizedText,
    training: TrainingFacts,
    shards: Iterable[tuple[Shard, int]],
    terms: Container[str],
) -> list[EntryRow]:
    """Describe and flag every entry.

    `shards` come with their holdout thresholds, and are read only when there are phrases to look for.
    `terms` are the glossary's, case-folded. The user gave them, so they are not a leak.
    """
    tokenizer = tokenized.tokenizer
    ids, counts = sorted(tokenizer.entries), tokenized.counts.tolist()
    kinds = _kinds(tokenizer, training, ids)
    rows = [
        EntryRow(id=index, token=tokenizer.entries[index], text=text, kind=kind, occurrences=counts[index])
        for index, text, kind in zip(ids, tokenizer.show(ids), kinds, strict=True)
    ]
    learned = [row for row in rows if row.kind == "learned"]
    texts = _as_counted(tokenizer, [row.id for row in learned], training.counts)
    found = document_upper_bounds(texts, training.counts)
    phrases = {text for text in texts if b" " in text.strip()}
    rare_phrases = _rare_phrases(sorted(phrases), shards, training.spec) if phrases else {}
    for row, text, in_words in zip(learned, texts, found, strict=True):
        documents = rare_phrases.get(text, in_words)
        may_identify = 0 < documents <= FEW_DOCUMENTS and len(text.strip()) >= SHORTEST_IDENTIFYING
        if may_identify and fold_case(text.strip().decode(errors="replace")) not in terms:
            row.documents = documents
            row.flags.append("few_documents")
    for row in rows:
        if row.kind in ("learned", "term") and _MAY_MATCH.search(row.token) and "<0x" not in row.text:
            row.flags += [flag for flag, pattern in _PATTERNS.items() if pattern.search(row.text)]
    return rows


def summarise_audit(rows: Sequence[EntryRow]) -> Audit:
    flagged = [row for row in rows if row.flags]
    # Numbers and addresses come first, then capitalised words, which are the likeliest to be names.
    ordered = sorted(
        flagged, key=lambda row: (row.flags == ["few_documents"], row.text.islower(), -len(row.text))
    )
    by_flag = Counter(flag for row in flagged for flag in row.flags)
    return Audit(flagged=len(flagged), by_flag=by_flag, examples=ordered[:MOST_EXAMPLES], caution=CAUTION)


def term_entries(tokenizer: MeasuredTokenizer, training: TrainingFacts) -> set[int]:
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
    exceptions: dict[int, EntryKind] = dict.fromkeys(term_entries(tokenizer, training), "term")
    exceptions |= {index: "special" for index, token in tokenizer.layout.added.items() if token.special}
    fixed = training.fixed_entries
    return [exceptions.get(index) or (first if index < fixed else "learned") for index in ids]


def _as_counted(tokenizer: MeasuredTokenizer, ids: list[int], counts: WordCounts) -> list[bytes]:
    """Spell the entries as they would appear inside the counted words."""
    marked = tokenizer.layout.prefix or tokenizer.layout.suffix
    if not marked and (counts.text[counts.offsets[:-1]] == ord(" ")).any():
        return [tokenizer.token_bytes[index] for index in ids]
    return list(map(tokenizer.stripped, ids))


def document_upper_bounds(texts: Sequence[bytes], counts: WordCounts) -> list[int]:
    """Bound each text's document count, by adding up those of all the words that contain it."""
    return _sum_over_containers(texts, counts.text, counts.offsets, counts.documents)


def _rare_phrases(
    phrases: list[bytes], shards: Iterable[tuple[Shard, int]], spec: ResolvedSpec
) -> dict[bytes, int]:
    """Count in the text itself. Word counts cannot do it, since a rare name is often two common words."""
    rare = dict.fromkeys(phrases, 0)
    for shard, threshold in shards:
        text, documents = prepare_text(shard, (), spec.normalization, spec.lowercase)
        offsets, trained_on = np.append(0, documents[:, 1]), ~is_held_out(shard, threshold)
        more = _sum_over_containers(list(rare), padded(text), offsets, trained_on.astype(np.int64))
        totals = ((phrase, count + added) for (phrase, count), added in zip(rare.items(), more, strict=True))
        rare = {phrase: count for phrase, count in totals if count <= FEW_DOCUMENTS}
        if not rare:
            break
    return rare


def _sum_over_containers(texts: Sequence[bytes], containers: U8, starts: I64, documents: I64) -> list[int]:
    text, offsets = np.frombuffer(b"".join(texts), np.uint8), offsets_of(list(map(len, texts)))
    prefixes = np.zeros(1 << (2 * len(text) + 4096).bit_length(), np.uint64)
    sums: list[int] = _sum_documents(text, offsets, containers, starts, documents, prefixes).tolist()
    return sums


@step
def _extend(prefixes: U64, value: np.uint64, byte: int) -> tuple[np.uint64, int]:
    """Return the hash of a prefix that is one byte longer, and the slot that holds it or would hold it."""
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

    Two prefixes with one hash would only raise a sum, and the sums are upper bounds.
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
