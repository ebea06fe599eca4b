"""The report's sentences, each worked out from its figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from wholeword.evaluation.report import CorpusReport, Measurement, Report, Saving, TermFigures

if TYPE_CHECKING:
    from wholeword.evaluation.facts import TrainingFacts

FEW_DOCUMENTS = 30
NOTABLE_LOSS = 0.001
"""The share of tokens unknown, or of characters normalised, from which it taints a saving."""
NOTABLE_COST = 0.05
RATIO_WORDS_SPLIT, RATIO_BYTES_PER_TOKEN = 0.25, 3.0
"""Past either, a vocabulary made by `ratio` has missed the common words."""

_TEXTS = {"held_out": "held-out text", "training_text": "its own training text", "corpus": "this corpus"}


def verdict(report: Report, judge: str | None) -> str:
    """`judge` names the tokenizer that decides what is jargon."""
    corpus, subject = report.corpus, report.tokenizers[0]
    ours, opening = corpus.measurements[0], f"On {_TEXTS[corpus.measured_on]}, {subject.name}"
    kind, terms = _headline_terms(ours)
    losses = _losses(ours)
    if report.baseline is None:
        density = f"fits {ours.bytes_per_token or 0:.2f} bytes in a token"
        sentence = f"{opening} ({subject.vocab_size:,} entries) {density}"
        sentence += f" and keeps {_percent(terms.whole)} of {kind} whole" if terms else ""
        return f"{sentence}{_caveat(losses)}; there is no baseline to compare it with."
    baseline, theirs = report.tokenizers[report.baseline], corpus.measurements[report.baseline]
    sizes = f"{subject.vocab_size:,} entries against {baseline.vocab_size:,}"
    sentence = f"{opening} needs {_compared(corpus.savings[0])} {baseline.name} ({sizes})"
    if terms and (their_terms := _headline_terms(theirs)[1]):
        is_judge = terms is ours.jargon and baseline.name == judge and not their_terms.whole
        sentence += _terms_clause(kind, terms, None if is_judge else their_terms, corpus.savings[0])
    if not losses and ours.round_trip_failures and not theirs.round_trip_failures:
        losses = "it does not give the text back exactly, as the baseline does"
    return f"{sentence}{_caveat(losses)}."


def _terms_clause(kind: str, ours: TermFigures, theirs: TermFigures | None, saving: Saving) -> str:
    """`theirs` is None for a baseline that defines jargon. It keeps none whole, so beating it is no feat."""
    if theirs is None:
        return f" and keeps whole {_percent(ours.whole)} of the jargon that this baseline cuts up"
    disagree = saving.tokens * ((ours.whole or 0) - (theirs.whole or 0)) < 0
    figures = f"{_percent(ours.whole)} of {kind} whole against {_percent(theirs.whole)}"
    return f" {'but' if disagree else 'and'} keeps {figures}"


def warnings(report: Report, training: "TrainingFacts | None") -> Iterator[str]:
    corpus = report.corpus
    if training:
        yield from training.warnings
        yield from _training_warnings(report, training)
    if corpus.measured_on != "training_text" and corpus.documents < FEW_DOCUMENTS:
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
    if report.disturbed_words and report.disturbed_words.changed:
        yield (
            f"The glossary's entries also fire inside other words: they change the cut of "
            f"{report.disturbed_words.changed:,} of the {report.disturbed_words.checked:,} commonest, "
            "and the report lists examples."
        )
    if report.extension and report.extension.ids_moved:
        yield f"{report.extension.ids_moved:,} ids of the base have moved, so its embeddings no longer fit."


def notes(report: Report, judge: str | None) -> Iterator[str]:
    yield "Fewer tokens are not proof of a better model, and a larger vocabulary buys some of any saving."
    if judge is None:
        yield "With no baseline, length alone picks jargon and ranks mined terms, so many are everyday words."
    if judge in [each.name for each in report.tokenizers]:
        yield f"Jargon is what {judge} cuts up, so by definition it keeps none of it whole."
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
            f"Documents that do not come back exactly: {', '.join(failures)}. What a tokenizer drops, "
            "such as spacing, costs it no tokens."
        )


def _training_warnings(report: Report, training: "TrainingFacts") -> Iterator[str]:
    spec, ours = training.spec, report.corpus.measurements[0]
    if report.corpus.measured_on == "training_text":
        cause = "The corpus is too small to hold any of it out" if spec.holdout else "`holdout` is 0"
        yield f"{cause}, so the figures are measured on training text and flatter the tokenizer."
    if dropped := training.dropped_words or training.counts.dropped_words:
        yield (
            f"The corpus has more distinct words than `max_distinct_words` ({spec.max_distinct_words:,}): "
            f"rare words were dropped {dropped:,} times, and training did not see them."
        )
    elsewhere = [each.language for each in report.languages if each.measured_on != report.corpus.measured_on]
    if elsewhere:
        yield (
            f"No document in {', '.join(elsewhere)} was held out, so the figures for such a language are "
            "measured on training text and flatter the tokenizer."
        )
    if spec.merge_rule == "ratio" and (symptom := _ratio_symptom(ours)):
        yield (
            f"The `ratio` rule did badly: {symptom}. It prefers the rarest pairs; use `likelihood`, or raise "
            "`min_frequency`."
        )
    if report.parity and spec.balance in ("auto", "parity") and training.vocabulary.language_weights:
        yield "Parity is measured on the sentences that it was calibrated on, so others will be less even."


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
            "trained on, which flatters the tokenizer there."
        )
    if other.savings and other.savings[0].share < min(report.corpus.savings[0].share, 0) - NOTABLE_COST:
        baseline = report.tokenizers[other.savings[0].baseline].name
        yield (
            f"On {other.name} it needs {_compared(other.savings[0])} {baseline}. If such text matters, "
            "train on some of it too, or raise its `weight` in `corpora`."
        )


def _caveat(losses: str) -> str:
    return f", though {losses}" if losses else ""


def _headline_terms(figures: Measurement) -> tuple[str, TermFigures | None]:
    if figures.glossary and figures.glossary.occurrences:
        return "the glossary's occurrences", figures.glossary
    return "jargon", figures.jargon


def _compared(saving: Saving) -> str:
    if not saving.tokens:
        return "as many tokens as"
    amount = f"{abs(saving.share):.1%} {'fewer' if saving.tokens > 0 else 'more'} tokens"
    if saving.low is not None and saving.high is not None and saving.low < 0 < saving.high:
        return f"{amount}, which is within chance, than"
    return f"{amount} than"


def _losses(figures: Measurement) -> str:
    losses = []
    if figures.unknown_rate >= NOTABLE_LOSS:
        losses.append(f"{figures.unknown_rate:.1%} of its tokens are unknown")
    if figures.normalized_share >= NOTABLE_LOSS:
        losses.append(f"its normaliser changes {figures.normalized_share:.1%} of the characters")
    return " and ".join(losses)


def _percent(share: float | None) -> str:
    """Never rounds to all or to none."""
    share = share or 0.0
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"
