"""This module says how much a model must be trained for each option, from `docs/measurements/models.md`."""

from wholeword.advice.result import Action

MEASURED_ENTRIES = 1_000

TRAINING_NOTE = (
    f"Further training was measured for {MEASURED_ENTRIES:,} added words, with "
    "`wholeword adapt --train-on` on two processor cores. A small encoder took 4 minutes, and "
    "its sentence vectors kept a cosine of 0.98. A chat model of 135 million parameters took half an hour, "
    "and its bits per byte rose by 0.3%, but it knew less about the new terms than before. More entries, "
    "phrases and new vocabularies were not measured."
)


def further_training(action: Action, phrases: bool, entries_added: int) -> str:
    if action in ("keep", "trim"):
        return "none"
    if action == "like":
        return "the whole model, not measured"
    if phrases:
        return "light training or more, not measured"
    return "the new rows, " + ("minutes" if entries_added <= MEASURED_ENTRIES else "not measured")
