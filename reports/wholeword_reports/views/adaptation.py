"""Put an adaptation into words and table cells, which the command and the page share."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wholeword.adaptation.checks.figures import Change, Checks, TermCheck
from wholeword.adaptation.result import Adaptation
from wholeword_reports.views.formatting import count, decimal, duration, percent, plural, signed

UNKNOWN = "unknown"

_OPTION = re.compile(r"`(train_on|corpus|general|minutes|seed|light_training|device)`")
_SOURCES = {
    "corpus": "Measured on `corpus`, which was not trained on",
    "held_out": "Measured on documents that were held out from `train_on`",
    "training_text": "Measured on the training text, which was too small to hold any out",
    None: "Measured without `corpus`",
}


class FigureRow(NamedTuple):
    label: str
    before: str
    after: str
    change: str = ""


def with_adapt_flags(text: str, mark: str = "") -> str:
    """Replace the names of `wholeword.adapt`'s options with their flags, each between two `mark`s."""
    return _OPTION.sub(lambda match: f"{mark}--{match[1].replace('_', '-')}{mark}", text)


def what_was_done(adaptation: Adaptation) -> Iterator[str]:
    if adaptation.trims:
        share = 1 - adaptation.parameters_after / adaptation.parameters_before
        yield (
            f"The embedding table went from {adaptation.rows_before:,} to {adaptation.rows_after:,} rows, so "
            f"the model has {percent(share, 0)} fewer parameters. The kept rows are unchanged, under new ids."
        )
        return
    ids = (
        "Every old token keeps its id."
        if adaptation.extends
        else "The vocabulary is new, so ids have changed."
    )
    yield f"The embedding table went from {adaptation.rows_before:,} to {adaptation.rows_after:,} rows. {ids}"
    if (fitting := adaptation.fitting) is None:
        yield f"{adaptation.rows_initialized:,} rows start as the mean of their old pieces."
        return
    skill = "read and write" if fitting.output_rows_fitted else "read"
    yield (
        f"The model was taught to {skill} {plural(fitting.rows_fitted, 'new token')} in "
        f"{duration(fitting.seconds)} ({fitting.device}, {fitting.precision}). "
        + ("The network was trained lightly too." if fitting.light_training else "The network is unchanged.")
    )
    if fitting.tokens_not_in_text:
        yield f"For {fitting.tokens_not_in_text:,} of them, no example was found, so contexts were made up."
    if fitting.cut_short:
        yield "The time ran out before the fit was done."


def what_was_measured(checks: Checks) -> str:
    terms = plural(checks.terms, "term")
    if checks.terms_in_text < checks.terms:
        terms += f", of which that text has {checks.terms_in_text:,}" if checks.measured_on else ""
    return f"{_SOURCES[checks.measured_on]}, with {terms}."


def figure_rows(adaptation: Adaptation, checks: Checks) -> Iterator[FigureRow]:
    yield _changed("Tokens", checks.tokens, count)
    if checks.kind == "causal" or checks.bits_per_byte:
        yield _changed("Bits per byte (lower is better)", checks.bits_per_byte, _three_places)
    if checks.general_bits_per_byte:
        yield _changed("Bits per byte on general text", checks.general_bits_per_byte, _three_places)
    yield _kept("Terms recognised", checks.recognised, _share)
    if checks.kind == "causal":
        yield _changed("Terms repeated", checks.repeated, _share)._replace(change="")
    if vectors := checks.vectors:
        yield _kept(f"Cosine of terms ({vectors.pooling} pooling)", vectors.cosine_terms, _three_places)
        sentences = plural(vectors.sentences, "sentence")
        yield _kept(f"Cosine of {sentences} with new tokens", vectors.cosine_sentences, _three_places)
        yield _kept("Nearest sentences kept", vectors.neighbours_kept, _share)
    if labels := checks.labels:
        yield _kept(f"Labels kept, of {labels.compared:,} {labels.unit}", labels.kept, _share)
    parameters = Change(before=adaptation.parameters_before, after=adaptation.parameters_after)
    yield _changed("Parameters", parameters, count)


def term_table(checks: Checks) -> tuple[list[str], list[list[str]]]:
    """Return the header and the rows for the worst terms."""
    header = ["Term", "Old pieces", "Similarity", "Taken for", *(["Repeated"] if checks.repeated else [])]
    return header, [_term_cells(term) for term in checks.worst_terms]


def _term_cells(term: TermCheck) -> list[str]:
    cells = [term.term, "|".join(term.old_pieces), decimal(term.similarity), term.taken_for or "itself"]
    if term.repeated:
        cells.append(f"{_share(term.repeated.after)}, was {_share(term.repeated.before)}")
    return cells


def _changed(label: str, change: Change | None, shown: Callable[[float], str]) -> FigureRow:
    if change is None:
        return FigureRow(label, UNKNOWN, UNKNOWN)
    growth = "" if change.ratio is None else signed(percent(abs(change.ratio - 1)), change.ratio - 1)
    return FigureRow(label, shown(change.before), shown(change.after), growth)


def _kept(label: str, value: float | None, shown: Callable[[float], str]) -> FigureRow:
    """The original model is the standard for this figure, so its own value is 1."""
    return _changed(label, None, shown) if value is None else FigureRow(label, shown(1), shown(value))


def _share(value: float) -> str:
    return percent(value, 0)


def _three_places(value: float) -> str:
    return decimal(value, 3)
