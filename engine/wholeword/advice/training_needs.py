"""This module says how much a model must be trained for each option, from `docs/measurements/models.md`."""

from wholeword.advice.result import Action

MEASURED_ENTRIES = 1_000

TRAINING_NOTE = (
    f"Further training was measured for {MEASURED_ENTRIES:,} added entries, with "
    "`wholeword adapt --train-on` on one or two processor cores. A small encoder took 3 minutes, and its "
    "sentence vectors kept a cosine of 0.98. A chat model of 135 million parameters took 15 minutes on two. "
    "Its bits per byte rose by at most 0.4%, but it knew less about the new terms than before, and untying "
    "its output layer added a fifth to its parameters. With phrases, an hour of light training was not "
    "enough: its bits per byte stayed 4% higher, and some answers looped. More entries and new vocabularies "
    "were not measured."
)


def further_training(action: Action, phrases: bool, entries_added: int) -> str:
    if action in ("keep", "trim"):
        return "none"
    if action == "like":
        return "the whole model, not measured"
    if phrases:
        return "light training or more; an hour on a CPU was not enough"
    return "the new rows, " + ("minutes" if entries_added <= MEASURED_ENTRIES else "not measured")
