"""This module runs a check. The library and the workers both call it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from wholeword.checking.result import Check, CheckedFigure, FigureName, NewTerm, Thresholds
from wholeword.corpus.term_matching import fold_case
from wholeword.errors import SpecError, WholewordError
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.report import Evaluation, Measurement, Report, TermRow
from wholeword.evaluation.terms.jargon import JARGON_PIECES
from wholeword.evaluation.terms.lists import listed_terms
from wholeword.evaluation.verdict import FEW_DOCUMENTS, reference_of
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Opener
from wholeword.progress import Progress, silent

MOST_NEW_TERMS = 200
FEWEST_JARGON = 200
"""With fewer occurrences, chance alone can move the share of whole jargon past its threshold."""


@dataclass(frozen=True)
class Recorded:
    """This is a tokenizer with what its training recorded."""

    name: str
    """The opener knows the tokenizer by this name, and the reference by `reference`."""
    tokenizer: LoadedTokenizer
    report: Report
    terms: Collection[str] | None
    """The term table found these terms in the training text. This is None if the table is missing."""
    reference: str | None


def run_check(
    opener: Opener, recorded: Recorded, corpus: str, thresholds: Thresholds, progress: Progress = silent
) -> tuple[Check, Evaluation]:
    """Return the check, and the full figures of the new text with the rows of its new terms."""
    text, tokenizer = opener.corpus(corpus, is_main=True), recorded.tokenizer
    if listed_terms(text):
        raise SpecError(
            f"{text.name} looks like a list of terms, and the recorded figures are those of running text.",
            "Give new documents. To measure terms, compare tokenizers with the list in `glossary`.",
        )
    if opener.was_trained_on(recorded.name, tokenizer, text):
        opener.warnings.append(f"{tokenizer.name} was trained on {text.name}, so check newer text instead.")
    reference = _open_reference(opener, recorded)
    # Only single words are mined, since a new word would otherwise hide inside the phrases around it.
    evaluation = evaluate(
        [tokenizer], [], text, reference=reference, cost_reference=tokenizer, most_words=1, progress=progress
    )
    report, terms = evaluation.report, _new_terms(evaluation.terms, recorded.terms or ())
    figures = list(_figures(recorded.report, report, thresholds))
    check = Check(
        passed=all(each.passed for each in figures),
        verdict=_verdict(tokenizer.name, text.name, figures),
        tokenizer=tokenizer.name,
        corpus=text.name,
        documents=report.corpus.documents,
        figures=figures,
        new_terms=[
            NewTerm(term=it.term, occurrences=it.occurrences, pieces=it.cuts[0].pieces) for it in terms
        ],
        warnings=[*opener.warnings, *_warnings(recorded.report, report)],
        notes=list(_notes(recorded, report)),
    )
    report.verdict, report.warnings = check.verdict, check.warnings
    return check, replace(evaluation, terms=terms)


def _open_reference(opener: Opener, recorded: Recorded) -> LoadedTokenizer | None:
    """Open the tokenizer that defined jargon in training, under the name that it had then."""
    if not (recorded.reference and (name := reference_of(recorded.report))):
        return None
    try:
        reference = opener.tokenizer(recorded.reference)
    except WholewordError as error:
        opener.warnings.append(f"{error.message} Without {name}, jargon is not checked.")
        return None
    return reference if reference.name == name else replace(reference, name=name)


def _new_terms(mined: list[TermRow], recorded: Collection[str]) -> list[TermRow]:
    known = {part for term in map(fold_case, recorded) for part in term.replace("-", " ").split()}
    fragmented = (row for row in mined if not row.unseen and len(row.cuts[0].pieces) >= JARGON_PIECES)
    new = (row for row in fragmented if fold_case(row.term) not in known)
    return sorted(new, key=lambda row: -row.cost)[:MOST_NEW_TERMS]


def _figures(recorded: Report, report: Report, thresholds: Thresholds) -> Iterator[CheckedFigure]:
    then, now = recorded.corpus.measurements[0], report.corpus.measurements[0]
    if then.characters_per_token and now.characters_per_token:
        before, after = 100 / then.characters_per_token, 100 / now.characters_per_token
        yield _figure("tokens", before, after, after / before - 1, thresholds.max_token_increase)
    if recorded.jargon_rule == report.jargon_rule and then.jargon and now.jargon:
        before, after = then.jargon.whole or 0, now.jargon.whole or 0
        threshold = thresholds.max_jargon_drop if _has_much_jargon(then, now) else None
        yield _figure("jargon_whole", before, after, before - after, threshold)
    before, after = then.unknown_rate, now.unknown_rate
    yield _figure("unknown_rate", before, after, after - before, thresholds.max_unknown_increase)
    if then.words_split is not None and now.words_split is not None:
        yield _figure(
            "words_split", then.words_split, now.words_split, now.words_split - then.words_split, None
        )


def _figure(
    name: FigureName, recorded: float, now: float, worse_by: float, limit: float | None
) -> CheckedFigure:
    passed = limit is None or worse_by <= limit
    return CheckedFigure(
        name=name, recorded=recorded, now=now, worse_by=worse_by, threshold=limit, passed=passed
    )


def _has_much_jargon(*measurements: Measurement) -> bool:
    return all(each.jargon and each.jargon.occurrences >= FEWEST_JARGON for each in measurements)


def _verdict(tokenizer: str, corpus: str, figures: list[CheckedFigure]) -> str:
    if failed := [_described(each) for each in figures if not each.passed]:
        return f"On {corpus}, {tokenizer} does worse than when it was trained: {'; '.join(failed)}."
    return f"On {corpus}, {tokenizer} is within every threshold: {_described(figures[0])}."


def _described(figure: CheckedFigure) -> str:
    if figure.name == "tokens":
        amount = f"{abs(figure.worse_by):.1%} {'more' if figure.worse_by > 0 else 'fewer'} tokens"
        return f"it needs {amount} for the same length of text"
    if figure.name == "jargon_whole":
        return f"it keeps {figure.now:.0%} of jargon whole, against {figure.recorded:.0%}"
    return f"{figure.now:.2%} of its tokens are unknown, against {figure.recorded:.2%}"


def _warnings(recorded: Report, report: Report) -> Iterator[str]:
    if recorded.corpus.measured_on == "training_text":
        yield (
            "The recorded figures were measured on training text, so any new text looks worse. "
            "Train with `holdout` above 0, or raise the thresholds."
        )
    for kind, corpus in (("recorded", recorded.corpus), ("new", report.corpus)):
        if corpus.documents < FEW_DOCUMENTS:
            yield f"The {kind} figures rest on few documents ({corpus.documents}), so chance plays a part."


def _notes(recorded: Recorded, report: Report) -> Iterator[str]:
    then, now = recorded.report.corpus.measurements[0], report.corpus.measurements[0]
    if reference_of(recorded.report) != reference_of(report):
        yield f"Jargon is not checked, since {reference_of(recorded.report)} defined it and was not opened."
    elif recorded.report.jargon_rule != report.jargon_rule:
        yield "Jargon is not checked, since its rule for this text is not the one that was recorded."
    elif not _has_much_jargon(then, now):
        yield f"Jargon cannot fail the check, since a text has fewer than {FEWEST_JARGON} occurrences of it."
    if recorded.terms is None:
        yield "Training's table of terms is missing, so the list may hold terms that are not new."
