import pytest

from wholeword.advice import rule
from wholeword.advice.result import Option


def option(action, tokens, added=0, model="mine", kept=1000, **fields):
    usual = {"phrases": False, "unknown_tokens": 0, "general_cost": None, "monthly_saving": None}
    return Option.model_construct(
        model=model,
        model_name=model,
        action=action,
        label=f"Change {added}",
        tokens=tokens,
        saving=1 - tokens / kept,
        entries_added=added,
        vocab_size=250_000 + added,
        **{"further_training": "some"} | usual | fields,
    )


KEEP = option("keep", 1000)


@pytest.mark.parametrize(
    ("others", "expected", "words"),
    [
        ([option("extend", 960, 1000)], 0, "saves 4.0% of tokens against a hurdle of 4.4%"),
        ([option("extend", 950, 1000, monthly_saving=1234.0)], 1, "1,234"),
        (
            [option("extend", 900, 1000), option("extend", 890, 3000), option("extend", 870, 10_000)],
            2,
            "11.0%",
        ),
        ([option("extend", 940, 1000), option("extend", 840, 1000, phrases=True)], 1, "Extend mine"),
        ([option("extend", 940, 1000), option("extend", 820, 1000, phrases=True)], 2, "18.0%"),
        ([option("like", 710)], 0, "Keep what you have"),
        ([option("like", 690)], 1, "Train a new vocabulary"),
        ([option("like", 500, general_cost=0.06)], 0, "Keep what you have"),
        ([option("trim", 1005, -200_000)], 1, "Trim mine to 50,000 entries"),
        ([option("trim", 1020, -200_000)], 0, "Keep what you have"),
        ([option("trim", 1000, -20_000)], 0, "Keep what you have"),
        ([option("keep", 960, model="other", kept=960)], 0, "Keep what you have"),
        ([option("keep", 900, model="other", kept=900)], 1, "10.0% fewer tokens than mine"),
        ([option("keep", 300, model="other", kept=300, unknown_tokens=4)], 0, "Keep what you have"),
    ],
)
def test_a_change_is_recommended_only_if_it_clears_its_hurdle(others, expected, words):
    index, reason = rule.recommend([KEEP, *others], "mine")
    assert index == expected and words in reason


def test_no_model_of_the_shortlist_counts_as_the_one_in_use():
    index, reason = rule.recommend([KEEP, option("keep", 990, model="other", kept=990)], None)
    assert index == 1 and "other" in reason


def test_a_tokenizer_that_loses_text_gives_way_to_a_longer_one_that_does_not():
    lossy = option("keep", 1000, unknown_tokens=500)
    index, reason = rule.recommend([lossy, option("extend", 3000, 1000)], "mine")
    assert index == 1 and "50.0% of its tokens are unknown" in reason and "It saves" not in reason
    index, reason = rule.recommend([lossy], "mine")
    assert index == 0 and "Keep what you have" not in reason and "unknown" in reason
