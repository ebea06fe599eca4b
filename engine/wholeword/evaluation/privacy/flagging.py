"""This module flags the entries that may reveal something of the corpus."""

from collections.abc import Container, Mapping, Sequence

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.metrics.figures import TokenizedText
from wholeword.evaluation.privacy import risk
from wholeword.evaluation.privacy.document_counts import document_upper_bounds
from wholeword.evaluation.privacy.entries import Entries
from wholeword.evaluation.report import Audit, AuditFlag, EntryRow
from wholeword.privacy.patterns import LETTERS
from wholeword.privacy.recognizer import Recognizer
from wholeword.spec import ResolvedSpec

SHORTEST_IDENTIFYING = 4
"""An entry with fewer bytes than this identifies nobody."""
MOST_EXAMPLES = 50

_FRAGMENT_SHARE = 0.5


def audit_entries(
    entries: Entries, tokenized: TokenizedText, training: TrainingFacts, corpus: Corpus, terms: Container[str]
) -> Audit:
    """Fill in each entry's occurrences and flags. `corpus` is the first one that was trained on.

    `terms` are the glossary's, case-folded. The user gave them, so being rare does not make them a leak.
    """
    (rows, texts, bounds), tokenizer, counts = entries, tokenized.tokenizer, tokenized.counts.tolist()
    for row in rows:
        row.occurrences = counts[row.id]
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
    inherited = sum(row.kind == "base" for row in rows)
    unchecked = [f"It did not check the {inherited:,} entries that come from the base."] if inherited else []
    return risk.summarise(
        ours,
        checked=list(risk.FLAG_LABELS),
        unchecked=[*recognizer.cautions, *unchecked],
        unit="documents" if corpus.summary.groups is None else "groups",
        examples=risk.ranked(ours)[:MOST_EXAMPLES],
    )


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
