"""Compute the top of a report, which says whether the first tokenizer is better, and where it is not."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from wholeword.evaluation.report import Change, Report, Saving, TermFigures, TermRow
from wholeword.evaluation.verdict import NOTABLE_LOSS, UNRANKED_LOSS, ranking, reference_of
from wholeword_reports.views.columns import languages_of, short_names
from wholeword_reports.views.figures import Better, Cell, Unit, cell
from wholeword_reports.views.formatting import count, language_name, percent, signed

GAINS_CONSIDERED, _GAINS_SHOWN = 25, 5
_NOTABLE_GLOSSARY, _NOTABLE_JARGON = 0.01, 0.1
"""Jargon is often defined as what the baseline splits, so almost any other tokenizer gains a little."""
_NOTABLE_LANGUAGE_COST = 0.01


@dataclass(frozen=True)
class Tile:
    label: str
    cell: Cell
    against: str


@dataclass(frozen=True)
class Summary:
    headline: str
    change: Change
    tiles: list[Tile]
    costlier: list[tuple[str, str]]
    """These other corpora and languages need more tokens than under the baseline, by the given share."""


def summarize(report: Report) -> Summary:
    headline, change = _headline(report)
    if len(report.tokenizers) > 2 and report.corpus.measured_on != "held_out" and not report.trim:
        headline, change = _ranking(report), "same"
    costs = sorted(_costlier(report), key=lambda cost: -cost[1])
    return Summary(headline, change, _tiles(report), [(name, percent(more)) for name, more in costs])


def example_gains(terms: Iterable[TermRow]) -> list[TermRow]:
    """Pick the largest gains to show. A term inside a longer token goes last, since it confuses at first."""
    gains = (term for term in terms if term.change == "better")
    largest = heapq.nlargest(
        GAINS_CONSIDERED, gains, key=lambda term: (not term.unseen, term.tokens_saved or 0)
    )
    return sorted(largest, key=lambda term: (term.unseen, _lies_in_a_longer_token(term)))[:_GAINS_SHOWN]


def _lies_in_a_longer_token(term: TermRow) -> bool:
    return any(len(piece.strip().removesuffix("</w>")) > len(term.term) for piece in term.cuts[0].pieces)


def _ranking(report: Report) -> str:
    names = short_names(report)
    for index in _trained_on_the_text(report):
        names[index] += " (trained on this text)"
    for each in report.corpus.measurements:
        names[each.tokenizer] += " (loses text)" * (each.unknown_rate >= UNRANKED_LOSS)
    first, *others = ranked = ranking(report)
    steps = (
        f"{'level with' if each.tokens == before.tokens else 'then'} {names[each.tokenizer]}"
        for before, each in zip(ranked, others, strict=False)
    )
    doubt = ", but within chance" * _leads_by_chance(report, first.tokenizer)
    return ", ".join([f"Best by tokens{doubt}: {names[first.tokenizer]}", *steps])


def _leads_by_chance(report: Report, first: int) -> bool:
    """Only differences from a baseline have an interval, so only those can be judged."""
    savings = (each for each in report.corpus.savings if first in (each.tokenizer, each.baseline))
    return any(each.tokens and not _significant_sign(each) for each in savings)


def _trained_on_the_text(report: Report) -> set[int]:
    corpus = report.corpus
    # A comparison from release 0.1.0 has this fact only in its warnings.
    warned = (
        index
        for index, each in enumerate(report.tokenizers)
        if any(it.startswith(f"{each.name} was trained on {corpus.name},") for it in report.warnings)
    )
    return {*corpus.trained_tokenizers, *warned, *([0] if corpus.measured_on == "training_text" else [])}


def _headline(report: Report) -> tuple[str, Change]:
    if report.baseline is None:
        return "No baseline to compare with", "same"
    baseline = short_names(report)[report.baseline]
    ours, theirs = (report.corpus.measurements[index] for index in (0, report.baseline))
    if report.trim:
        share = report.trim.entries_removed / report.tokenizers[report.baseline].vocab_size
        return f"{percent(share, 0)} smaller than {baseline}", "same"
    signs = {
        _significant_sign(report.corpus.savings[0]),
        _whole_sign(ours.glossary, theirs.glossary, _NOTABLE_GLOSSARY)
        or _whole_sign(ours.jargon, theirs.jargon, _NOTABLE_JARGON),
        -(ours.unknown_rate >= theirs.unknown_rate + NOTABLE_LOSS),
        -(ours.normalized_share >= theirs.normalized_share + NOTABLE_LOSS),
    } - {0}
    if len(signs) != 1:
        return f"{'A trade-off against' if signs else 'No clear difference from'} {baseline}", "same"
    trained, text = (
        _trained_on_the_text(report),
        "these terms" if report.corpus.measured_on == "terms" else "this text",
    )
    if signs == {-1} and report.baseline in trained:
        return f"Behind {baseline}, which was trained on this text", "same"
    if signs == {-1}:
        return f"Cuts {text} worse than {baseline}", "worse"
    if 0 in trained:
        return f"Ahead of {baseline}, but only its own training text was measured", "same"
    return f"Cuts {text} better than {baseline}", "better"


def _significant_sign(saving: Saving) -> int:
    """Return the sign of a saving, or 0 if its confidence interval includes zero."""
    if saving.low is not None and saving.high is not None and saving.low < 0 < saving.high:
        return 0
    return (saving.tokens > 0) - (saving.tokens < 0)


def _whole_sign(ours: TermFigures | None, theirs: TermFigures | None, notable: float) -> int:
    """Return the sign of the gain in terms kept whole, or 0 if the gain is smaller than `notable`."""
    gain = (ours.whole or 0) - (theirs.whole or 0) if ours and theirs else 0
    return (gain >= notable) - (gain <= -notable)


def _tiles(report: Report) -> list[Tile]:
    """Return the three most informative figures that were measured, followed by the vocabulary size."""
    measurements = report.corpus.measurements
    spread = [each.worst_over_best for each in report.parity]
    tiles = [
        _saving_tile(report),
        _trim_tile(report),
        _whole_tile(report, "Glossary terms", [each.glossary for each in measurements]),
        _whole_tile(report, "Jargon", [each.jargon for each in measurements]),
        _tile(report, "Costliest language over cheapest", spread, "ratio", "lower"),
        _tile(report, "Tokens per word", [each.tokens_per_word for each in measurements], "ratio", "lower"),
        _tile(report, "Bytes per token", [each.bytes_per_token for each in measurements], "ratio", "higher"),
    ]
    size = _tile(report, "Vocabulary entries", [each.vocab_size for each in report.tokenizers], "count", None)
    return list(filter(None, [*list(filter(None, tiles))[:3], size]))


def _tile(
    report: Report, label: str, values: Sequence[float | None], unit: Unit, better: Better
) -> Tile | None:
    if not values or values[0] is None:
        return None
    if report.baseline is None:
        return Tile(label, cell(values[0], None, unit, better), "")
    base = values[report.baseline]
    against = f"{short_names(report)[report.baseline]}: {cell(base, None, unit, better).value}"
    return Tile(label, cell(values[0], base, unit, better), against)


def _whole_tile(report: Report, name: str, sets: list[TermFigures | None]) -> Tile | None:
    shares = [terms.whole if terms else None for terms in sets]
    tile = _tile(report, f"{name} kept whole", shares, "share", "higher")
    baseline = None if report.baseline is None else report.tokenizers[report.baseline].name
    if tile and name == "Jargon" and baseline and baseline == reference_of(report):
        return Tile(tile.label, Cell(tile.cell.value), f"{tile.against}, by definition")
    return tile


def _trim_tile(report: Report) -> Tile | None:
    if not (trim := report.trim):
        return None
    return Tile(
        "Parameters saved", Cell(count(trim.parameters_saved)), f"at a width of {count(trim.hidden_size)}"
    )


def _saving_tile(report: Report) -> Tile | None:
    if report.baseline is None:
        return None
    saving = report.corpus.savings[0]
    ours, theirs = (report.corpus.measurements[index].tokens for index in (0, report.baseline))
    value = signed(percent(abs(saving.share)), -saving.share)
    shown = {1: Cell(value, "fewer", "better"), -1: Cell(value, "more", "worse")}.get(
        _significant_sign(saving), Cell(value, "within chance" * bool(saving.tokens))
    )
    label = (
        "Tokens for the same terms" if report.corpus.measured_on == "terms" else "Tokens for the same text"
    )
    return Tile(label, shown, f"{count(ours)} against {count(theirs)}")


def _costlier(report: Report) -> Iterator[tuple[str, float]]:
    if report.baseline is None:
        return
    for corpus in report.other_corpora:
        if _significant_sign(corpus.savings[0]) < 0:
            yield corpus.name, -corpus.savings[0].share
    names = short_names(report)
    for language, tokens in _language_costs(report):
        # The charts show every tokenizer, so a language that is cheaper only under another one counts too.
        for index in (report.baseline, min(tokens, key=tokens.__getitem__)):
            if tokens.get(index) and (more := tokens.get(0, 0) / tokens[index] - 1) >= _NOTABLE_LANGUAGE_COST:
                yield language + f", against {names[index]}" * (index != report.baseline), more
                break


def _language_costs(report: Report) -> Iterator[tuple[str, dict[int, float]]]:
    """Yield each row of the two charts of languages, with its tokens by tokenizer."""
    for language in languages_of(report):
        yield (
            language_name(language.language),
            {each.tokenizer: each.tokens for each in language.measurements},
        )
    parallel: dict[str, dict[int, float]] = {}
    for parity in report.parity:
        for cost in parity.languages:
            name = f"{language_name(cost.language)} in the parallel corpus"
            parallel.setdefault(name, {})[parity.tokenizer] = cost.tokens_per_sentence
    yield from parallel.items()
