"""This module lists the trained vocabulary, and flags entries that may reveal something of the corpus."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.shards import Shard
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.metrics.figures import TokenizedText
from wholeword.evaluation.privacy import risk
from wholeword.evaluation.privacy.document_counts import count_rare_phrases, document_upper_bounds
from wholeword.evaluation.report import Audit, AuditFlag, EntryKind, EntryRow
from wholeword.privacy.patterns import LETTERS
from wholeword.privacy.recognizer import Recognizer
from wholeword.spec import ResolvedSpec

SHORTEST_IDENTIFYING = 4
"""An entry with fewer bytes than this identifies nobody."""
MOST_EXAMPLES = 50

_FRAGMENT_SHARE = 0.5
_WORD_BYTES = re.compile(rb"[A-Za-z\x80-\xff]+")


def audit_entries(
    tokenized: TokenizedText,
    training: TrainingFacts,
    corpus: Corpus,
    shards_of: Callable[[Corpus], Iterator[Shard]],
    terms: Container[str],
) -> tuple[list[EntryRow], Audit]:
    """Describe and flag every entry. `corpus` is the first one that was trained on.

    `terms` are the glossary's, case-folded. The user gave them, so being rare does not make them a leak.
    """
    tokenizer = tokenized.tokenizer
    ids, counts = sorted(tokenizer.entries), tokenized.counts.tolist()
    kinds = _kinds(tokenizer, training, ids)
    rows = [
        EntryRow(id=index, token=tokenizer.entries[index], text=text, kind=kind, occurrences=counts[index])
        for index, text, kind in zip(ids, tokenizer.show(ids), kinds, strict=True)
    ]
    corpora = [(corpus, training.threshold), *training.other_corpora]
    shards = ((shard, threshold) for each, threshold in corpora for shard in shards_of(each))
    texts = dict(zip(ids, _as_counted(tokenizer, ids, training.counts), strict=True))
    total = sum(each.summary.groups or each.summary.documents for each, _ in corpora)
    bounds = _count_documents([row for row in rows if row.kind != "special"], texts, training, shards, total)

    ours = [row for row in rows if row.kind in ("learned", "term")]
    recognizer = training.screen.recognizer
    spellings = [tokenizer.stripped(row.id).decode(errors="ignore") for row in ours]
    shares = _shares_from_names([texts[row.id] for row in ours], bounds, training.counts, recognizer)
    for row, spelling, share in zip(ours, spellings, shares, strict=True):
        row.flags.extend(_name_flags(spelling, share, recognizer, training.spec))
        row.flags.extend(risk.shape_flags(row.text))
        if _is_rare(row, texts[row.id].strip(), terms):
            row.flags.append("few_documents")
        if row.flags:
            row.risk = risk.risk_of(row.flags)
    inherited = kinds.count("base")
    unchecked = [f"It did not check the {inherited:,} entries that come from the base."] if inherited else []
    return rows, risk.summarise(
        ours,
        checked=list(risk.FLAG_LABELS),
        unchecked=[*recognizer.cautions, *unchecked],
        unit="documents" if corpus.summary.groups is None else "groups",
        examples=risk.ranked(ours)[:MOST_EXAMPLES],
    )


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


def _shares_from_names(
    texts: Sequence[bytes], bounds: Mapping[bytes, int], counts: WordCounts, recognizer: Recognizer
) -> list[float]:
    """Return the share of each text's documents that is due to names and logins. It is 1 for such a word."""
    known = recognizer.words
    is_name = [word.strip(" 0123456789").casefold() in known for word in counts.words()]
    names = counts.take(np.flatnonzero(is_name))
    whole = {word.encode() for word in names.words()}
    sums = zip(texts, document_upper_bounds(texts, names), strict=True)
    return [1.0 if text in whole else named / max(bounds[text], 1) for text, named in sums]


def _name_flags(
    spelling: str, from_names: float, recognizer: Recognizer, spec: ResolvedSpec
) -> list[AuditFlag]:
    """Flag an entry that has to do with names. `from_names` is its share of documents from private ones."""
    # The ending "sion" is not a person just because someone is called Sion.
    is_ending = spelling.isalpha() and spelling.islower() and from_names < _FRAGMENT_SHARE
    if is_ending and not spec.lowercase:
        return []
    words = [word.casefold() for word in LETTERS.findall(spelling) if spec.lowercase or not word.islower()]
    has_common_name = not recognizer.public_names.isdisjoint(words)
    if kind := not is_ending and recognizer.judge(spelling):
        # "John Smith" is a person, but "National Institute" looks the same.
        is_all_common = kind == "person" and has_common_name and recognizer.words.keys().isdisjoint(words)
        return [kind, "common_name"] if is_all_common else [kind]
    if from_names >= _FRAGMENT_SHARE and len(spelling.encode()) >= SHORTEST_IDENTIFYING:
        return ["fragment"]
    if has_common_name:
        return ["common_name"]
    return [] if recognizer.doubtful.isdisjoint(words) else ["proper_noun"]


def _is_rare(row: EntryRow, text: bytes, terms: Container[str]) -> bool:
    may_identify = 0 < (row.documents or 0) <= risk.FEW_DOCUMENTS and len(text) >= SHORTEST_IDENTIFYING
    return may_identify and row.kind == "learned" and fold_case(text.decode(errors="replace")) not in terms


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
