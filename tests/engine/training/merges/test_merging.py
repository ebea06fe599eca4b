import math
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.corpora import clinical_notes
from wholeword.training.merges import learn, reference
from wholeword.training.merges.learn import Words, learn_merges
from wholeword.training.merges.scores import LIKELIHOOD, merge_score

pytestmark = pytest.mark.kernel

RULES = ["frequency", "likelihood", "ratio"]


def kernel_merges(words, alphabet_size, limit, rule, weights=None, **options):
    counts = np.array(list(words.values()), np.int64)
    arrays = Words(
        symbols=np.array([symbol for word in words for symbol in word], np.int32),
        offsets=np.cumsum([0, *map(len, words)]),
        weights=counts if weights is None else np.array(weights, np.int64),
        occurrences=counts,
    )
    merges = learn_merges(arrays, np.ones(alphabet_size, np.int32), limit, rule, **options)
    return merges[["left", "right", "occurrences", "score"]].tolist()


def spelled_merges(words, limit, rule):
    spellings = [chr(point) for point in range(128)]
    merges = kernel_merges({tuple(word.encode()): count for word, count in words.items()}, 128, limit, rule)
    for left, right, _, _ in merges:
        spellings.append(spellings[left] + spellings[right])
    return [f"{spellings[left]}+{spellings[right]}" for left, right, _, _ in merges]


@pytest.mark.parametrize("rule", RULES)
@settings(max_examples=250)
@given(
    words=st.dictionaries(
        st.lists(st.integers(0, 3), min_size=1, max_size=14).map(tuple),
        st.integers(1, 5) | st.integers(1, 3000) | st.integers(1, 2**40),
        max_size=12,
    ),
    min_frequency=st.sampled_from([1, 1, 2, 7]),
    max_length=st.sampled_from([512, 512, 2, 5]),
)
def test_kernel_gives_the_reference_merges(rule, words, min_frequency, max_length):
    options = {"min_frequency": min_frequency, "max_length": max_length}
    assert kernel_merges(words, 4, 60, rule, **options) == reference.train(words, 4, 60, rule, **options)


@pytest.mark.parametrize("rule", RULES)
def test_kernel_gives_the_reference_merges_on_text(rule):
    """Counts are large and varied enough here for floors to lie below them and be updated."""
    rng = random.Random(1)
    counts = Counter(" ".join(clinical_notes(12)).split())
    words = {tuple(word.encode()): count * rng.choice([1, 1, 3, 40, 900]) for word, count in counts.items()}
    assert kernel_merges(words, 128, 300, rule) == reference.train(words, 128, 300, rule)


@pytest.mark.parametrize("rule", RULES)
def test_long_words_over_a_small_alphabet_give_the_reference_merges(rule):
    rng = random.Random(5)
    for _ in range(30):
        words = {
            tuple(rng.choices(range(4), [6, 2, 1, 1], k=rng.choice([1, 3, 9, 70]))): count
            for count in rng.choices([1, 2, 30, 700], k=rng.randint(1, 14))
        }
        options = {"max_length": rng.choice([1, 3, 512])}
        assert kernel_merges(words, 4, 40, rule, **options) == reference.train(words, 4, 40, rule, **options)


def test_the_textbook_example():
    words = {"low_": 3, "lower_": 1, "lowest_": 1, "newest_": 1}
    assert spelled_merges(words, 3, "frequency") == ["l+o", "lo+w", "low+_"]


@pytest.mark.parametrize(("rule", "first"), [("frequency", "t+h"), ("likelihood", "q+u"), ("ratio", "q+u")])
def test_rules_differ_on_a_pair_whose_parts_are_common(rule, first):
    assert spelled_merges({"th": 8000, "t": 20_000, "h": 20_000, "qu": 1200}, 1, rule) == [first]


def test_overlapping_pairs_count_once():
    assert kernel_merges({(0,) * 5: 1}, 1, 9, "frequency") == [(0, 0, 2, 2.0), (1, 0, 1, 1.0), (1, 2, 1, 1.0)]


def test_counts_beyond_32_bits_merge_first():
    assert spelled_merges({"ab": 2**32 - 1, "yz": 2**32 + 1, "cd": 2}, 3, "frequency") == [
        "y+z",
        "a+b",
        "c+d",
    ]


def test_counts_that_round_to_one_score_tie():
    assert spelled_merges({"yz": 2**54 + 1, "ab": 2**54, "cd": 1}, 3, "frequency") == ["a+b", "y+z", "c+d"]


def test_weights_choose_while_occurrences_are_recorded_and_limited():
    words = {(0, 1): 9, (2, 3): 4, (1, 2): 1}
    merges = kernel_merges(words, 4, 9, "frequency", weights=[1, 50, 99], min_frequency=2)
    assert merges == [(2, 3, 4, 50.0), (0, 1, 9, 1.0)]


def test_nothing_merges_across_an_uncovered_character():
    assert kernel_merges({(0, -1, -1, 1, 1): 5}, 2, 9, "frequency") == [(1, 1, 5, 5.0)]


@pytest.mark.parametrize(("before", "after"), [([30, 20, 50], [22, 12, 50, 8]), ([30, 70], [14, 70, 8])])
def test_likelihood_is_the_gain_under_a_unigram_model(before, after):
    def log_likelihood(counts):
        return sum(count * math.log(count / sum(counts)) for count in counts)

    equal_parts = len(before) == 2
    score = merge_score(LIKELIHOOD, 8, 30, 30 if equal_parts else 20, 100, equal_parts)
    assert score == pytest.approx(log_likelihood(after) - log_likelihood(before))


def test_progress_can_stop_the_loop():
    def cancel(stage, done):
        raise KeyboardInterrupt(done)

    words = {tuple(word.encode()): 1 for word in " ".join(clinical_notes()).split()}
    with pytest.raises(KeyboardInterrupt) as stopped:
        kernel_merges(words, 128, 2000, "frequency", progress=cancel)
    assert 0 < stopped.value.args[0] < 1


@pytest.mark.parametrize("rule", RULES)
def test_kernel_gives_the_reference_merges_on_runs_and_repeats(rule):
    rng = random.Random(2)
    for _ in range(25):
        units = [rng.choices(range(3), k=rng.randint(1, 3)) for _ in range(4)]
        words = {
            tuple(symbol for unit in rng.choices(units, k=3) for symbol in unit * rng.randint(1, 7)): count
            for count in rng.choices([1, 2, 30, 700, 50_000], k=10)
        }
        assert kernel_merges(words, 3, 40, rule) == reference.train(words, 3, 40, rule)


@pytest.mark.parametrize("rule", ["frequency", "likelihood"])
def test_pairs_pruned_as_too_rare_are_found_again(rule, monkeypatch):
    """Once the frequent word is one symbol, the scores fall far below any prediction."""
    indexed, index_pairs = [], learn.index_pairs
    monkeypatch.setattr(learn, "index_pairs", lambda *arguments: indexed.append(index_pairs(*arguments)))
    rng = random.Random(3)
    words = {tuple(rng.choices(range(12), k=9)): rng.randint(1, 9) for _ in range(40)}
    words[tuple(range(12))] = 1_000_000
    assert kernel_merges(words, 12, 60, rule) == reference.train(words, 12, 60, rule)
    assert len(indexed) == 2


def test_weights_that_share_a_hash_are_kept_apart():
    """Words are grouped by 16 bits of a hash of their weights, and here are more weights than hashes."""
    rng = random.Random(4)
    words = {divmod(index, 300): rng.randrange(1, 2**40) for index in range(70_000)}
    most_frequent = sorted(words, key=words.get, reverse=True)[:2000]
    assert kernel_merges(words, 300, 2000, "frequency") == [
        (*it, words[it], words[it]) for it in most_frequent
    ]
