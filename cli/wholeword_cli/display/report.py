"""Summarise a report on one screen: first the terms' pieces, then the figures, then the verdict."""

import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence

from wholeword.evaluation.privacy.risk import describe_audit
from wholeword.evaluation.report import CorpusReport, Measurement, Report, TermCut, TermFigures, TermRow
from wholeword_cli.arguments.flags import fields_to_flags
from wholeword_cli.display.terminal import show, show_stderr, show_table

TERMS_SHOWN = 10
_WORSE_SHOWN = 3
_MAX_CELL_LENGTH = 60
_DOCUMENT_LABELS = {
    "held_out": "held-out documents",
    "training_text": "training documents",
    "corpus": "documents",
    "terms": "terms",
}


def show_warnings(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        show_stderr(f"Warning: {fields_to_flags(warning)}")


def costliest(terms: Iterable[TermRow]) -> list[TermRow]:
    return sorted((term for term in terms if not term.unseen), key=lambda term: -term.cost)[:TERMS_SHOWN]


def show_report(report: Report, terms: Sequence[TermRow]) -> None:
    """Print the summary. `terms` are the costliest under the baseline, whether or not they improved."""
    order = _order(report)
    names = [report.tokenizers[index].name for index in order]
    if terms:
        under = f" under {names[0]}" if report.tokenizers[order[0]].role == "baseline" else ""
        _show_terms(report, f"The terms that cost most{under}", terms)
    if changes := report.term_changes:
        for counts, is_unseen in ((changes, False), (changes.unseen, True)):
            if counts and counts.worse:
                title = "Of the terms that this text lacks, " * is_unseen
                title += f"{counts.worse:,} got worse ({counts.better:,} better, {counts.same:,} the same)"
                worst = [term for term in changes.worst if term.unseen == is_unseen]
                _show_terms(report, title, worst[:_WORSE_SHOWN])
    corpus = report.corpus
    show(f"\nOn {corpus.documents:,} {_DOCUMENT_LABELS[corpus.measured_on]} of {corpus.name}:")
    rows = [
        [f"  {label}", *(cells[index] for index in order)] for label, cells in _figures(report) if any(cells)
    ]
    show_table(["", *names], rows, right_aligned=range(1, len(names) + 1))
    if report.trim:
        show("\nOn short, model-written passages of other text:")
        header = ["", "Tokens before", "Tokens now", "Unknown before", "Unknown now"]
        costs = (each.model_dump().values() for each in report.trim.other_text)
        show_table(
            header, [[f"  {name}", *map(str, rest)] for name, *rest in costs], right_aligned=range(1, 5)
        )
    width = min(shutil.get_terminal_size().columns, 100)
    for paragraph in _conclusions(report):
        show(f"\n{textwrap.fill(paragraph, width, break_on_hyphens=False)}")


def _order(report: Report) -> list[int]:
    """Put the baseline on the left, so that a row reads as before and after."""
    return sorted(range(len(report.tokenizers)), key=lambda index: index != report.baseline)


def _show_terms(report: Report, title: str, terms: Sequence[TermRow]) -> None:
    show(f"\n{title}{':' if terms else '.'}")
    if not terms:
        return
    order, has_counts = _order(report), report.corpus.measured_on != "terms" and not terms[0].unseen
    header = ["  Count" if has_counts else "", *(report.tokenizers[index].name for index in order)]
    rows = [
        [f"  {term.occurrences:,}" if has_counts else "", *(_pieces(term.cuts[index]) for index in order)]
        for term in terms
    ]
    if not all(_spells(cut, term.term) for term in terms for cut in term.cuts):
        header.append("Term")
        rows = [[*row, term.term] for row, term in zip(rows, terms, strict=True)]
    show_table(header, rows, right_aligned=[0])


def _spells(cut: TermCut, term: str) -> bool:
    """Return whether the pieces spell the term. Bytes, unknown tokens and longer tokens do not."""
    spelled = "".join(piece.removeprefix("##").removesuffix("</w>") for piece in cut.pieces)
    return spelled.replace(" ", "").casefold() == term.replace(" ", "").casefold()


def _pieces(cut: TermCut) -> str:
    text = "|".join(cut.pieces).strip()
    return text if len(text) <= _MAX_CELL_LENGTH else f"{text[: _MAX_CELL_LENGTH - 3]}..."


def _figures(report: Report) -> list[tuple[str, list[str]]]:
    """Return each row's label and one cell for each tokenizer. A figure that was not measured is empty."""

    def row(label: str, cell: Callable[[Measurement], str]) -> tuple[str, list[str]]:
        return label, list(map(cell, report.corpus.measurements))

    def count_if_any(label: str, count: Callable[[Measurement], int]) -> tuple[str, list[str]]:
        is_shown = any(map(count, report.corpus.measurements))
        return row(label, lambda each: f"{count(each):,}" if is_shown else "")

    gini = {each.tokenizer: f"{each.gini:.3f}" for each in report.parity}
    return [
        ("Entries", [f"{each.vocab_size:,}" for each in report.tokenizers]),
        row("Tokens", lambda each: f"{each.tokens:,}"),
        ("Tokens saved", _savings(report, report.corpus)),
        row("Bytes per token", lambda each: _number(each.bytes_per_token)),
        row("Tokens per word", lambda each: _number(each.tokens_per_word)),
        row("Jargon kept whole", lambda each: _whole(each.jargon)),
        row("Glossary kept whole", lambda each: _whole(each.glossary)),
        count_if_any("Unknown tokens", lambda each: each.unknown_tokens),
        count_if_any("Round-trip failures", lambda each: each.round_trip_failures),
        row("Gini of language costs", lambda each: gini.get(each.tokenizer, "")),
        *((f"Tokens saved on {other.name}", _savings(report, other)) for other in report.other_corpora),
    ]


def _savings(report: Report, corpus: CorpusReport) -> list[str]:
    shares = {
        each.tokenizer: f"{each.share:.1%}" for each in corpus.savings if each.baseline == report.baseline
    }
    return [shares.get(index, "") for index in range(len(report.tokenizers))]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _whole(figures: TermFigures | None) -> str:
    return "" if figures is None or figures.whole is None else f"{figures.whole:.1%}"


def _conclusions(report: Report) -> Iterable[str]:
    yield report.verdict
    if report.notes:
        yield " ".join(report.notes)
    if report.audit:
        advice = "This is no guarantee. Run `wholeword audit` before you share the tokenizer."
        yield fields_to_flags(f"{describe_audit(report.audit)} {advice}")
