"""This module makes up the results of adapting a model, for tests that need no model."""

from wholeword.adaptation.checks.figures import Change, Checks
from wholeword.adaptation.fitting.summary import Fitting

FITTING = Fitting(
    rows_fitted=100,
    tokens_not_in_text=7,
    output_rows_fitted=True,
    untied=True,
    parameters_added=210,
    light_training=False,
    cut_short=False,
    device="cpu",
    precision="float32",
    seconds=60,
)


def causal_checks(**changes):
    """Return good figures, with some of them changed."""
    figures = {
        "kind": "causal",
        "measured_on": "held_out",
        "tokens": Change(before=1000, after=950),
        "bits_per_byte": Change(before=1, after=1.01),
        "terms": 100,
        "terms_in_text": 100,
        "recognised": 0.8,
        "repeated": Change(before=0.8, after=0.78),
    }
    absent = dict.fromkeys(["general_bits_per_byte", "vectors", "labels"])
    return Checks(**figures | absent | {"worst_terms": [], "answers": [], "unchecked": []} | changes)
