import random
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.corpora import corpus_of
from support.languages import lexicon, segment, sentences, train
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.inputs.opener import Inputs
from wholeword.pipeline import run_training
from wholeword.spec import Spec
from wholeword.training.merges.choice import MergeValues, choose_entries, choose_merges
from wholeword.training.weighting.focus import Choice, mark_jargon, search_bonus_weight
from wholeword.training.weighting.weights import blend

JARGON = [
    "".join(parts) for parts in product(["cyclo", "hyper", "xylo"], "fgjw", ["azyme", "ycosis", "uvax"])
]


def texts(seed, count):
    """Return everyday sentences, one in twelve with a word of jargon."""
    rng = random.Random(seed)
    lines = sentences("en", count, seed)
    return [f"{line[:-1]} {rng.choice(JARGON)}." if rng.random() < 1 / 12 else line for line in lines]


@cache
def general_tokenizer():
    return train(sentences("en", 3000), focus=0).tokenizer


@cache
def trained(**fields):
    spec = Spec(**{"focus_reference": "general", "holdout": 0, "vocab_size": 1100, **fields})
    inputs = Inputs([corpus_of(texts(1, 1500))], lambda _: general_tokenizer())
    return run_training(spec, inputs, report=False)


def whole_jargon(result):
    return sum(len(segment(result, f" {word}")) == 1 for word in JARGON)


def tokens(result):
    return sum(len(segment(result, text)) for text in texts(2, 600))


@pytest.mark.parametrize("algorithm", ["bpe", "char-bpe", "wordpiece"])
def test_focus_keeps_more_jargon_whole_for_few_more_tokens(algorithm):
    plain, default, strongest = (trained(algorithm=algorithm, focus=focus) for focus in (0, 0.5, 1))
    assert whole_jargon(plain) < whole_jargon(default) <= whole_jargon(strongest)
    assert tokens(default) < 1.02 * tokens(plain)


def test_focus_goes_by_length_without_a_reference():
    assert whole_jargon(trained(focus_reference="none")) > whole_jargon(trained(focus=0))


def test_default_bpe_is_a_plain_merge_list_in_which_every_entry_is_reached():
    result = trained()
    assert {"vocab.json", "merges.txt"} <= result.files.keys()
    model = result.tokenizer.tokenizer.model
    assert not model.ignore_merges
    assert all(len(model.tokenize(entry)) == 1 for entry in result.vocabulary.entries[2:])


def test_word_entries_make_better_use_of_the_size_and_rule_out_merges_txt():
    plain, looked_up = trained(), trained(word_entries=True)
    assert len(looked_up.vocabulary.entries) == 1100
    assert tokens(looked_up) < tokens(plain)
    assert whole_jargon(looked_up) >= whole_jargon(plain)
    assert "merges.txt" not in looked_up.files


def test_jargon_is_what_the_reference_fragments_but_not_a_name():
    everyday = f" {max(lexicon('en')[:30], key=len)}"
    words = {everyday: 9, " xyloquazyme": 2, " Xyloquazyme": 1, " Wojcyzhowycz": 9, " 12345": 3}
    marked = mark_jargon(blend([(WordCounts.of(words), 1.0)], {}), general_tokenizer().tokenizer, spaced=True)
    assert marked.jargon.tolist() == [0, 1, 0.25, 0, 0]


def test_the_bonus_weight_is_as_high_as_the_token_budget_and_the_focus_permit():
    def choose(bonus_weight):
        return Choice(bonus_weight, saved=-bonus_weight)

    assert 9 < search_bonus_weight(choose, token_budget=10, focus=0.5) <= 10
    assert search_bonus_weight(choose, token_budget=1000, focus=0.5) == 24
    assert search_bonus_weight(choose, token_budget=0, focus=0.5) == 0


def test_a_valuable_word_pays_for_the_merges_that_lead_to_it():
    parts = np.array([[0, 0], [0, 1], [3, 1]], np.int32)
    assert choose_merges(parts, 2, np.array([5.0, 1, 20]), np.ones(3), 2).tolist() == [False, True, True]


@given(seed=st.integers(0, 10**6), budget=st.integers(0, 45), look_up=st.booleans())
def test_a_selection_fills_the_budget_and_has_all_its_parts(seed, budget, look_up):
    rng = np.random.default_rng(seed)
    parts = np.array([rng.integers(-4, merge, 2) for merge in range(40)], np.int32)
    values, bonuses, word_frequencies = rng.integers(0, 6, (3, 40)).astype(float)
    chosen = choose_entries(
        MergeValues(parts, values, np.ones(40), bonuses, word_frequencies * look_up), budget
    )
    assert (chosen.merges | chosen.words).sum() == min(budget, 40)
    assert all(part < 0 or chosen.merges[part] for part in parts[chosen.merges].flat)
    assert look_up or not chosen.words.any()
