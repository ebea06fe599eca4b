"""This module writes the report's verdict, warnings and notes from its figures."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from wholeword.evaluation.report import CorpusReport, Measurement, Report, Saving, TermFigures

if TYPE_CHECKING:
    from wholeword.evaluation.facts import TrainingFacts

FEW_DOCUMENTS = 30
NOTABLE_LOSS = 0.001
"""A saving gets a caveat once this share of tokens is unknown, or this share of characters is normalised."""
NOTABLE_COST = 0.05
UNRANKED_LOSS = 0.01
"""A tokenizer is ranked last once this share of its tokens is unknown, since lost text is no saving."""
RATIO_WORDS_SPLIT, RATIO_BYTES_PER_TOKEN = 0.25, 3.0
"""If either limit is passed, a vocabulary made by the `ratio` rule has missed the common words."""

REFERENCE_IN_RULE = re.compile("(?<=that ).*(?= splits)", re.DOTALL)

_TEXTS = {
    "held_out": "held-out text",
    "training_text": "its own training text",
    "corpus": "this corpus",
    "terms": "these terms alone",
}


def reference_of(report: Report) -> str | None:
    """Name the tokenizer that defines the report's jargon, if one does."""
    return found[0] if (found := REFERENCE_IN_RULE.search(report.jargon_rule)) else None


def ranking(report: Report) -> list[Measurement]:
    """Order the tokenizers' figures from the fewest tokens to the most."""
    return sorted(report.corpus.measurements, key=lambda it: (it.unknown_rate >= UNRANKED_LOSS, it.tokens))


def verdict(report: Report, reference: str | None) -> str:
    """Sum up the report. `reference` names the tokenizer that defines jargon."""
    sentence = _against_baseline(report, reference)
    if len(report.tokenizers) < 3:
        return sentence
    ranked = ", ".join(_ranked(report, each) for each in ranking(report))
    return f"Ranked by tokens: {ranked}. {sentence}"


def _ranked(report: Report, figures: Measurement) -> str:
    remarks = [f"{figures.tokens:,}"]
    if figures.unknown_rate >= NOTABLE_LOSS:
        remarks.append(f"but {figures.unknown_rate:.1%} are unknown")
    if figures.tokenizer in report.corpus.trained_tokenizers:
        remarks.append("on its own training text")
    return f"{report.tokenizers[figures.tokenizer].name} ({', '.join(remarks)})"


def _against_baseline(report: Report, reference: str | None) -> str:
    corpus, subject = report.corpus, report.tokenizers[0]
    text = _TEXTS[corpus.measured_on]
    if report.baseline in corpus.trained_tokenizers:
        text = (
            "the training text of both" if 0 in corpus.trained_tokenizers else "the baseline's training text"
        )
    ours, opening = corpus.measurements[0], f"On {text}, {subject.name}"
    kind, terms = _headline_terms(corpus, ours)
    caveat = f", though {losses}" if (losses := _losses(ours)) else ""
    if report.baseline is None:
        density = f"averages {ours.bytes_per_token or 0:.2f} bytes per token"
        sentence = f"{opening} ({subject.vocab_size:,} entries) {density}"
        sentence += f" and keeps {_percent(terms.whole)} of {kind} whole" if terms else ""
        return f"{sentence}{caveat}; there is no baseline to compare it with."
    baseline, theirs = report.tokenizers[report.baseline], corpus.measurements[report.baseline]
    if not caveat and ours.round_trip_failures and not theirs.round_trip_failures:
        caveat = ", though unlike the baseline it does not decode to exactly the original text"
    sizes = f"{subject.vocab_size:,} entries against {baseline.vocab_size:,}"
    sentence = f"{opening} needs {_compared(corpus.savings[0], baseline.name)} ({sizes})"
    if report.trim:
        return f"{sentence}{caveat}. That saves {report.trim.parameters_saved:,} embedding parameters."
    if not terms or not (their_terms := _headline_terms(corpus, theirs)[1]):
        return f"{sentence}{caveat}."
    share, their_share = _percent(terms.whole), _percent(their_terms.whole)
    if terms is ours.jargon and baseline.name == reference and not their_terms.whole:
        # A baseline that defines jargon keeps none of it whole, so a comparison with it would mislead.
        jargon = f"the words that {reference} splits into three or more tokens"
        return f"{sentence}{caveat}. Of {jargon}, {share} are now one token."
    disagree = corpus.savings[0].tokens * ((terms.whole or 0) - (their_terms.whole or 0)) < 0
    figures = f"keeps {share} of {kind} whole against {their_share}"
    return f"{sentence} {'but' if disagree else 'and'} {figures}{caveat}."


def warnings(report: Report, training: "TrainingFacts | None") -> Iterator[str]:
    corpus = report.corpus
    if training:
        yield from training.warnings
        yield from _training_warnings(report, training)
    if corpus.measured_on in ("held_out", "corpus") and corpus.documents < FEW_DOCUMENTS:
        yield f"The figures rest on few documents ({corpus.documents}), so they may not hold for others."
    for summary, figures in zip(report.tokenizers, corpus.measurements, strict=True):
        if losses := _losses(figures):
            yield f"The token count of {summary.name} looks better than it is: {losses}."
    if (glossary := corpus.measurements[0].glossary) and not glossary.occurrences:
        yield (
            "No term of the glossary occurs in the measured text, so each is measured alone. If that is "
            "unexpected, check in the term table that the right column was read."
        )
    for other in report.other_corpora if training else ():
        yield from _other_corpus_warnings(report, other)
    if (words := report.disturbed_words) and words.changed:
        yield (
            f"The glossary's entries also match inside other words. They change the tokens of "
            f"{words.changed:,} of the {words.checked:,} most frequent words, and the report lists examples."
        )
    if report.trim and (
        lost := [it.name for it in report.trim.other_text if it.unknown_after > it.unknown_before]
    ):
        yield (
            f"Characters that the corpora lack now become unknown tokens, as in the report's samples "
            f"of {', '.join(lost)}. If such text matters, add some of it to `corpora`."
        )
    if report.extension and report.extension.ids_moved:
        yield f"{report.extension.ids_moved:,} ids of the base have moved, so its embeddings no longer fit."


def notes(report: Report, reference: str | None) -> Iterator[str]:
    yield "Fewer tokens are not proof of a better model, and a larger vocabulary alone saves some tokens."
    if report.trim:
        yield "The characters of held-out documents were kept too, so new text may have more unknown tokens."
    if report.extension and report.extension.phrases_added == 0:
        yield (
            "This extension has no phrases. `phrases` adds tokens of several words, which save far more, "
            "but it is off by default because a model needs more training for them."
        )
    if (terms := report.corpus.measurements[0].glossary) and 0 < terms.seen_terms < terms.terms:
        yield (
            f"Only {terms.seen_terms:,} of the glossary's {terms.terms:,} terms occur in this text. Counting "
            f"each term once, seen or not, {report.tokenizers[0].name} keeps "
            f"{_percent(terms.whole_by_term)} whole."
        )
    if report.corpus.measured_on == "terms":
        yield (
            "Each term counts once, as it would stand in a sentence. To learn how many tokens your text "
            "needs, give a corpus too."
        )
    elif reference is None:
        yield "With no reference tokenizer, jargon is chosen by length, so much of it is everyday words."
    elif reference in [each.name for each in report.tokenizers]:
        yield f"Jargon is defined as words that {reference} splits, so that tokenizer keeps none of it whole."
    else:
        yield f"For every tokenizer, jargon is defined as words that {reference} splits."
    for corpus in (report.corpus, *report.other_corpora):
        if corpus.sampled:
            yield (
                f"{corpus.name} is measured on a sample chosen by content hash: "
                f"{corpus.documents:,} documents, {corpus.bytes / 1e6:.1f} MB."
            )
    failures = [
        f"{figures.round_trip_failures:,} of {report.corpus.documents:,} under {summary.name}"
        for summary, figures in zip(report.tokenizers, report.corpus.measurements, strict=True)
        if figures.round_trip_failures
    ]
    if failures:
        yield (
            f"Documents that do not decode to exactly their text: {', '.join(failures)}. A tokenizer "
            "spends no tokens on what it drops, such as spacing."
        )


def _training_warnings(report: Report, training: "TrainingFacts") -> Iterator[str]:
    spec, ours = training.spec, report.corpus.measurements[0]
    if report.corpus.measured_on == "training_text":
        cause = "The corpus is too small to hold any of it out" if spec.holdout else "`holdout` is 0"
        yield f"{cause}, so the figures are measured on training text and are too optimistic."
    elsewhere = [each.language for each in report.languages if each.measured_on != report.corpus.measured_on]
    if elsewhere:
        yield (
            f"No document in {', '.join(elsewhere)} was held out, so the figures for such a language are "
            "measured on training text and are too optimistic."
        )
    if spec.merge_rule == "ratio" and (symptom := _ratio_symptom(ours)):
        yield (
            f"The `ratio` rule did badly: {symptom}. It prefers the rarest pairs; use `likelihood`, or raise "
            "`min_frequency`."
        )
    if report.parity and spec.balance in ("auto", "parity") and training.vocabulary.language_weights:
        yield "Parity is measured on the sentences that it was calibrated on. Other text will be less even."


def _ratio_symptom(ours: Measurement) -> str | None:
    if ours.words_split is not None:
        return f"{ours.words_split:.0%} of words are split" if ours.words_split > RATIO_WORDS_SPLIT else None
    if ours.bytes_per_token is not None and ours.bytes_per_token < RATIO_BYTES_PER_TOKEN:
        return f"a token holds only {ours.bytes_per_token:.1f} bytes"
    return None


def _other_corpus_warnings(report: Report, other: CorpusReport) -> Iterator[str]:
    if other.trained_documents:
        yield (
            f"{other.trained_documents:,} of the {other.documents:,} documents measured in {other.name} were "
            "trained on, so the figures for it are too optimistic."
        )
    if report.trim:
        now, before = (each.unknown_tokens for each in other.measurements[:2])
        if now > before:
            yield f"On {other.name} it gives {now:,} unknown tokens, against {before:,} before trimming."
    if other.savings and other.savings[0].share < min(report.corpus.savings[0].share, 0) - NOTABLE_COST:
        baseline = report.tokenizers[other.savings[0].baseline].name
        yield (
            f"On {other.name} it needs {_compared(other.savings[0], baseline)}. If such text matters, "
            "train on some of it too, or raise its `weight` in `corpora`."
        )


def _headline_terms(corpus: CorpusReport, figures: Measurement) -> tuple[str, TermFigures | None]:
    if figures.glossary and figures.glossary.occurrences:
        return (
            "the terms" if corpus.measured_on == "terms" else "the glossary's occurrences",
            figures.glossary,
        )
    return "jargon", figures.jargon


def _compared(saving: Saving, baseline: str) -> str:
    if not saving.tokens:
        return f"as many tokens as {baseline}"
    amount = f"{abs(saving.share):.1%} {'fewer' if saving.tokens > 0 else 'more'} tokens than {baseline}"
    is_unclear = saving.low is not None and saving.high is not None and saving.low < 0 < saving.high
    return f"{amount}, a difference that is within chance" if is_unclear else amount


def _losses(figures: Measurement) -> str:
    losses = []
    if figures.unknown_rate >= NOTABLE_LOSS:
        losses.append(f"{figures.unknown_rate:.1%} of its tokens are unknown")
    if figures.normalized_share >= NOTABLE_LOSS:
        losses.append(f"its normaliser changes {figures.normalized_share:.1%} of the characters")
    return " and ".join(losses)


def _percent(share: float | None) -> str:
    """Format a share. It is never rounded to 0% or to 100%."""
    share = share or 0.0
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"
