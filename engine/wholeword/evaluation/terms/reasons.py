"""Why a glossary term is not one token."""

from collections.abc import Iterator, Sequence

import numpy as np

from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.facts import TrainingFacts
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.terms.segmentations import Cuts, Spans, TermCuts, measure_cuts
from wholeword.evaluation.text.encoding import encode_running
from wholeword.evaluation.text.sample_text import Text


def reasons_not_whole(cuts: TermCuts, training: TrainingFacts | None) -> dict[int, str]:
    """By the term's index, for every term with an occurrence that is not whole."""
    stated = training.vocabulary.term_reasons if training else {}
    given = {fold_case(term): reason for term, reason in stated.items()}
    no_entry = "The vocabulary has no entry for it."
    if training and training.spec.glossary_share == 0:
        no_entry = "It was not learned from the corpus, and with `glossary_share` 0 terms get no entries."
    reasons = {}
    for part in (cuts.seen, cuts.unseen):
        for term, spelling, reason in _work_out(cuts.candidate, part, cuts.terms.terms):
            text = cuts.terms.terms[term]
            if reason is None and spelling != text and cuts.whole_share[term] > 0:
                reason = f"It is whole in other spellings, but “{spelling}” has no entry."
            elif reason is None and spelling != text:
                reason = f"The text spells it “{spelling}”, which has no entry."
            reasons[term] = given.get(fold_case(text)) or reason or no_entry
    return reasons


def _work_out(
    candidate: Candidate, cuts: Cuts, terms: Sequence[str]
) -> Iterator[tuple[int, str, str | None]]:
    """Each failing term, its commonest failing spelling, and any cause other than a missing entry."""
    spans = cuts.spans
    failing = spans.typical(~cuts.whole)
    spellings = [spans.spellings[label] for label in spans.labels.of_span[failing].tolist()]
    whole_alone = np.zeros(len(failing), bool)
    if not spans.stand_alone:
        text, places = Text.after_spaces(spellings)
        whole_alone = measure_cuts(
            candidate, encode_running(candidate.loaded, text), Spans(text, places)
        ).whole
    for at, spelling, alone in zip(failing.tolist(), spellings, whole_alone.tolist(), strict=True):
        term = int(spans.found.item[at])
        if alone:
            reason: str | None = _context_reason(spans, at)
        elif cuts.has_unknown[at]:
            reason = "It holds a character that the vocabulary cannot spell, and so an unknown token."
        elif cuts.pieces[at] <= 1:
            reason = "The normaliser changes it, so no token spells it as it is written."
        elif (parts := _count_words(candidate, spelling)) > 1 and _count_words(candidate, terms[term]) > 1:
            reason = f"The split pattern cuts “{spelling}” into {parts} words, and no token spans two."
        else:
            reason = None
        yield term, spelling, reason


def _context_reason(spans: Spans, occurrence: int) -> str:
    before = spans.text.joined[spans.found.starts[occurrence] - 1]
    if before == " ":
        return "It is whole on its own, but in places the text beside it is joined to a part of it."
    if before == "\n":
        return "It is whole after a space, but has no entry for the start of a line."
    shown = f"“{before}”" if before.isprintable() else f"U+{ord(before):04X}"
    return f"It is whole after a space, but not straight after {shown}."


def _count_words(candidate: Candidate, spelling: str) -> int:
    normalizer, splitter = candidate.tokenizer.normalizer, candidate.tokenizer.pre_tokenizer
    if splitter is None:
        return 1
    text = normalizer.normalize_str(" " + spelling) if normalizer else " " + spelling
    blank = " Ġ" if candidate.layout.byte_level else " " + (candidate.layout.space_mark or "")
    return sum(bool(word.strip(blank)) for word, _ in splitter.pre_tokenize_str(text))
