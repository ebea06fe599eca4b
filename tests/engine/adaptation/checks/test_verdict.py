import math

import pytest

from support.adaptations import FITTING, causal_checks
from wholeword.adaptation.checks.figures import Change, Labels, Vectors
from wholeword.adaptation.checks.verdict import judge, must_rebuild_index


@pytest.mark.parametrize(
    ("changes", "level"),
    [
        ({}, "good"),
        ({"recognised": 0.75}, "good"),
        ({"recognised": 0.74}, "fair"),
        ({"recognised": 0.49}, "poor"),
        ({"recognised": None}, "unknown"),
        ({"repeated": Change(before=0.8, after=0.02)}, "poor"),
        ({"repeated": Change(before=0.02, after=0.02)}, "unknown"),
        ({"general_bits_per_byte": Change(before=1, after=1.03)}, "fair"),
        ({"bits_per_byte": Change(before=1, after=1.06), "recognised": None}, "poor"),
        ({"bits_per_byte": Change(before=1, after=math.nan)}, "poor"),
        ({"measured_on": "training_text"}, "unknown"),
    ],
)
def test_the_worst_figure_decides_and_unknown_is_never_good(changes, level):
    assert judge(causal_checks(**changes), FITTING, 100, 1000).level == level


def test_the_verdict_says_what_untying_cost_and_what_to_try():
    good = judge(causal_checks(), FITTING, 100, 1000)
    assert "adds 210 parameters (21%)" in good.reasons[-1] and good.advice == []
    poor = causal_checks(recognised=0.1)
    advice = " ".join(judge(poor, FITTING, 100, 1000).advice)
    assert "`light_training`" in advice and "lacks 7" in advice and "`minutes`" not in advice
    hurried = FITTING.model_copy(update={"cut_short": True, "light_training": True})
    advice = " ".join(judge(poor, hurried, 100, 1000).advice)
    assert "`minutes`" in advice and "`light_training`" not in advice


@pytest.mark.parametrize(
    ("cosine", "neighbours", "must"),
    [(0.995, 0.95, False), (0.98, 0.95, True), (0.995, 0.8, True), (0.9, None, True), (0.995, None, None)],
)
def test_an_index_stays_only_if_both_figures_allow_it(cosine, neighbours, must):
    assert must_rebuild_index(cosine, neighbours) is must


@pytest.mark.parametrize(("kept", "level"), [(None, "poor"), (0.99, "good"), (0.7, "poor")])
def test_neighbours_do_not_decide_for_a_model_that_gives_labels(kept, level):
    figures = {"cosine_terms": 0.95, "cosine_sentences": 0.99, "neighbours_kept": 0.4}
    vectors = Vectors(pooling="mean", sentences=500, rebuild_index=True, **figures)
    labels = kept and Labels(unit="words", compared=400, kept=kept)
    checks = causal_checks(kind="encoder", vectors=vectors, labels=labels)
    assert judge(checks, FITTING, 100, 1000).level == level
