"""This module judges the figures. Each has two thresholds, and the worst figure decides the verdict."""

from collections.abc import Iterator

from wholeword.adaptation.checks.figures import Change, Checks, Criterion, Level, Verdict
from wholeword.adaptation.fitting.summary import Fitting

FEWEST_TERMS = 10
"""Among fewer terms, one is too easy to recognise."""
INDEX_COSINE, INDEX_NEIGHBOURS = 0.99, 0.9
INDEX_RULE = (
    f"An index of the original model's vectors can stay only if the cosine of sentences is at least "
    f"{INDEX_COSINE}, and {INDEX_NEIGHBOURS:.0%} of the nearest sentences are kept."
)
RULE = (
    "The worst figure decides. Unless one is poor, a figure that is unknown or comes from training text "
    "makes the verdict unknown."
)

_LOWEST_BASE_REPEATS = 0.1
_WORST_FIRST: tuple[Level, ...] = ("poor", "unknown", "fair", "good")
_HEADLINES: dict[Level, str] = {
    "good": "The adapted model is close to the original on every check.",
    "fair": "The adapted model works, but it is measurably worse than the original.",
    "poor": "The adapted model is much worse than the original. Do not use it as it is.",
    "unknown": "The checks cannot tell whether the adapted model is as good as the original.",
}
_FIT = "Adapt it again with `train_on`, which learns the new rows from your text."


def must_rebuild_index(cosine: float | None, neighbours: float | None) -> bool | None:
    if (cosine is not None and not cosine >= INDEX_COSINE) or (
        neighbours is not None and neighbours < INDEX_NEIGHBOURS
    ):
        return True
    return None if cosine is None or neighbours is None else False


def judge(checks: Checks | None, fitting: Fitting | None, new_tokens: int, parameters: int) -> Verdict:
    """`new_tokens` counts the tokens that the model did not have, and `parameters` is its original size."""
    criteria = list(_criteria(checks)) if checks else []
    if not new_tokens:
        headline = "The tokenizer has no new token, so the model had nothing to learn."
        return Verdict(level="unknown", headline=headline, reasons=[], advice=[], criteria=criteria)
    levels = {each.level for each in criteria}
    if checks is None or checks.measured_on == "training_text":
        levels.add("unknown")
    level = next(each for each in _WORST_FIRST if each in levels)
    reasons = [_reason(each) for each in criteria if each.level != "good"]
    return Verdict(
        level=level,
        headline=_HEADLINES[level],
        reasons=[*reasons, *_remarks(checks), *_costs(fitting, parameters)],
        advice=list(_advice(checks, fitting, levels)),
        criteria=criteria,
    )


def judge_trimmed(checks: Checks | None) -> Verdict:
    """A trimmed model has no new terms, so only the figures of whole texts apply."""
    criteria = [each for each in _criteria(checks) if each.value is not None] if checks else []
    if not criteria:
        headline = "Wherever a text has the same tokens as before, the model reads it exactly as before."
        advice = ["Give `corpus` some of your text, to measure the model on all of it."]
        return Verdict(level="unknown", headline=headline, reasons=[], advice=advice, criteria=[])
    level = next(each for each in _WORST_FIRST if any(it.level == each for it in criteria))
    return Verdict(
        level=level,
        headline=_HEADLINES[level],
        reasons=[_reason(each) for each in criteria if each.level != "good"],
        advice=[] if level == "good" else ["Trim again to a larger `vocab_size`, or on more such text."],
        criteria=criteria,
    )


def _criteria(checks: Checks) -> Iterator[Criterion]:
    if checks.kind == "causal":
        repeated = (
            checks.repeated if checks.repeated and checks.repeated.before >= _LOWEST_BASE_REPEATS else None
        )
        yield _criterion("terms recognised", checks.recognised, 0.75, 0.5)
        yield _criterion("terms repeated, against the original", _ratio(repeated), 0.9, 0.6)
        yield _criterion("bits per byte, against the original", _ratio(checks.bits_per_byte), 1.02, 1.05)
        if general := checks.general_bits_per_byte:
            yield _criterion("bits per byte on general text, against the original", general.ratio, 1.02, 1.05)
    if vectors := checks.vectors:
        yield _criterion("cosine of terms", vectors.cosine_terms, 0.9, 0.75)
        yield _criterion("cosine of sentences", vectors.cosine_sentences, 0.97, 0.9)
        # A model that gives labels is not used for search, and its terms' vectors lie close together.
        if not checks.labels:
            yield _criterion("neighbours kept", vectors.neighbours_kept, 0.7, 0.5)
    if checks.labels:
        yield _criterion("labels kept", checks.labels.kept, 0.95, 0.8)


def _ratio(change: Change | None) -> float | None:
    return change.ratio if change else None


def _criterion(name: str, value: float | None, good: float, poor: float) -> Criterion:
    sign = 1 if good > poor else -1
    level: Level = "unknown"
    if value is not None:
        # A figure that is not a number fails both comparisons, so it is poor.
        level = "good" if sign * value >= sign * good else "fair" if sign * value >= sign * poor else "poor"
    return Criterion(name=name, value=value, good=good, poor=poor, level=level)


def _reason(criterion: Criterion) -> str:
    name = criterion.name.capitalize()
    if criterion.value is None:
        return f"{name}: unknown, because there was too little to compare."
    bound = "at least" if criterion.good > criterion.poor else "at most"
    return f"{name}: {criterion.value:.3f} is {criterion.level}. Good is {bound} {criterion.good:g}."


def _remarks(checks: Checks | None) -> Iterator[str]:
    if checks is None:
        yield "Nothing was measured."
        return
    if checks.measured_on == "training_text":
        yield "The text was too small to hold any out, so the figures are on training text and may flatter."
    if checks.tokens and checks.tokens.after >= checks.tokens.before:
        yield "The new tokenizer saves no tokens on the measured text."
    if checks.vectors:
        yield {
            True: "Rebuild any index of the original model's vectors.",
            False: "An index of the original model's vectors can stay.",
            None: "It is unknown whether an index of the original model's vectors can stay, so rebuild it.",
        }[checks.vectors.rebuild_index]
    yield from (f"No figure covers {part}." for part in checks.unchecked)


def _costs(fitting: Fitting | None, parameters: int) -> Iterator[str]:
    if fitting and fitting.untied:
        yield (
            f"The output layer was untied from the embeddings. That adds {fitting.parameters_added:,} "
            f"parameters ({fitting.parameters_added / parameters:.0%}) to the model's memory and files."
        )


def _advice(checks: Checks | None, fitting: Fitting | None, levels: set[Level]) -> Iterator[str]:
    if fitting is None:
        yield _FIT
        return
    if levels & {"poor", "fair"}:
        if fitting.cut_short:
            yield "Raise `minutes` or leave it out, because the time ran out before the fit was done."
        if not fitting.light_training:
            yield "Try `light_training`, which also adjusts the network. It takes several times as long."
        # A fit that was cut short may not have searched all the text.
        missing = 0 if fitting.cut_short else fitting.tokens_not_in_text
        yield "Give `train_on` more text." + (f" It lacks {missing:,} of the new tokens." if missing else "")
        yield "Extend the tokenizer by fewer tokens, so that each has more examples."
    if checks and "unknown" in levels:
        yield "Give `corpus` more text that has your terms, and try the model on your own task."
