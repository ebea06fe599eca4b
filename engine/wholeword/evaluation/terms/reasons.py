"""This module explains why a glossary term is not one token."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.report import TermRow
from wholeword.evaluation.terms.segmentations import Segmentations, Spans, TermSegmentations, segment_alone
from wholeword.evaluation.text.sample_text import TermText

NOTABLE_SHARE = 0.01
"""The user is asked to act once terms without an entry are this share of the glossary's occurrences."""


def missing_entries_warning(rows: Sequence[TermRow], training: TrainingFacts) -> Iterator[str]:
    """Warn if the text needs entries that training could not give. A glossary's rare forms seldom all fit."""
    glossary = [row for row in rows if row.source == "glossary"]
    stated, is_used = set(training.vocabulary.term_reasons.values()), any(row.occurrences for row in glossary)
    # If the text has none of the terms, they can only be counted alike.
    uses = [row.occurrences if is_used else 1 for row in glossary]
    lost, terms = Counter[str](), 0
    for row, count in zip(glossary, uses, strict=True):
        if count and row.reason in stated:
            lost[row.reason] += round(count * (1 - row.cuts[0].whole))
            terms += 1
    if lost and not training.is_trimmed and (share := lost.total() / sum(uses)) >= NOTABLE_SHARE:
        of_what = "of the glossary's occurrences" if is_used else "of the glossary"
        yield (
            f"Glossary terms that are split for lack of an entry: {terms:,}, or {share:.1%} {of_what}. "
            f"The term table lists them. The commonest reason: {lost.most_common(1)[0][0]}"
        )


def reasons_not_whole(segmented: TermSegmentations, training: TrainingFacts | None) -> dict[int, str]:
    """Give a reason for every term that has an occurrence which is not whole, by the term's index."""
    stated = training.vocabulary.term_reasons if training else {}
    given = {fold_case(term): reason for term, reason in stated.items()}
    no_entry = "The vocabulary has no entry for it."
    if training and training.spec.glossary_share == 0:
        no_entry = "It was not learned from the corpus, and `glossary_share` 0 adds no entries for terms."
    reasons = {}
    for part in (segmented.seen, segmented.unseen):
        for term, spelling, reason in _diagnose(segmented.tokenizer, part, segmented.terms.terms):
            text = segmented.terms.terms[term]
            if reason is None and spelling != text and segmented.whole_share[term] > 0:
                reason = f"It is whole in other spellings, but “{spelling}” has no entry."
            elif reason is None and spelling != text:
                reason = f"The text spells it “{spelling}”, which has no entry."
            reasons[term] = given.get(fold_case(text)) or reason or no_entry
    return reasons


def _diagnose(
    tokenizer: MeasuredTokenizer, segmented: Segmentations, terms: Sequence[str]
) -> Iterator[tuple[int, str, str | None]]:
    """Yield each failing term, its most frequent failing spelling, and any cause but a missing entry."""
    spans = segmented.spans
    failing = spans.representative(~segmented.whole)
    spellings = [spans.spellings[label] for label in spans.labels.of_span[failing].tolist()]
    alone, whole_alone = TermText(spellings), np.zeros(len(failing), bool)
    if not isinstance(spans.text, TermText):
        whole_alone = segment_alone(tokenizer, alone).whole
    for index, (at, spelling) in enumerate(zip(failing.tolist(), spellings, strict=True)):
        term = int(spans.found.item[at])
        if whole_alone[index]:
            reason: str | None = _context_reason(spans, at, alone.is_unspaced[index])
        elif segmented.has_unknown[at]:
            reason = "It has a character that the vocabulary lacks, which becomes an unknown token."
        elif segmented.pieces[at] <= 1:
            reason = "The tokenizer drops some or all of it, so no token spells it."
        elif (parts := _count_words(tokenizer, spelling)) > 1 and _count_words(tokenizer, terms[term]) > 1:
            reason = f"The pre-tokenizer splits “{spelling}” into {parts} words, and no token can span two."
        else:
            reason = None
        yield term, spelling, reason


def _context_reason(spans: Spans, occurrence: int, is_unspaced: bool) -> str:
    before = spans.text.joined[spans.found.starts[occurrence] - 1]
    if before == " " or is_unspaced:
        return "It is whole on its own, but in some places a token joins part of it to the text beside it."
    if before == "\n":
        return "It is whole after a space, but has no entry for the start of a line."
    shown = f"“{before}”" if before.isprintable() else f"U+{ord(before):04X}"
    return f"It is whole after a space, but not straight after {shown}."


def _count_words(tokenizer: MeasuredTokenizer, spelling: str) -> int:
    normalizer, splitter = tokenizer.backend.normalizer, tokenizer.backend.pre_tokenizer
    if splitter is None:
        return 1
    text = normalizer.normalize_str(" " + spelling) if normalizer else " " + spelling
    blank = " Ġ" if tokenizer.layout.byte_level else " " + (tokenizer.layout.space_mark or "")
    return sum(bool(word.strip(blank)) for word, _ in splitter.pre_tokenize_str(text))
