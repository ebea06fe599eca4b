import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from support.corpora import corpus_of
from wholeword.corpus.counting import budget
from wholeword.corpus.counting.count import (
    CountPlan,
    combine_counts,
    count_corpus,
    count_shards,
    shard_groups,
)
from wholeword.corpus.counting.word_counts import WordCounts

SMALLEST = 512 << 20
QUICK = {"focus": 0, "report": False, "holdout": 0, "vocab_size": 300}


@pytest.fixture
def for_words(monkeypatch):
    """Leave the words only this many bytes of the smallest budget."""
    return lambda size: monkeypatch.setattr(budget, "_PROGRAM_BYTES", SMALLEST - size)


def sequences(count, letters="ACGT", length=60, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=length)) for _ in range(count)]


def cost(counts):
    return int(budget.costs(counts).sum())


@given(st.lists(st.tuples(st.integers(1, 400), st.integers(1, 4)), max_size=150), st.integers(0, 100_000))
def test_the_words_that_stay_are_paid_for_and_are_the_most_frequent(shapes, size):
    words = {f"{index}{'x' * length}": count for index, (length, count) in enumerate(shapes)}
    kept = budget.within(counts := WordCounts.of(words), size)
    assert cost(kept) <= size and kept.dropped_words == len(words) - len(kept)
    assert (len(kept) == len(words)) == (cost(counts) <= size)
    affordable = {word for word, price in zip(words, budget.costs(counts), strict=True) if 32 * price <= size}
    dropped = affordable - set(kept.words())
    assert max(map(words.get, dropped), default=0) <= min(kept.occurrences, default=4)


def test_long_words_are_dropped_alike_on_any_number_of_threads_and_workers(for_words, monkeypatch):
    for_words(100_000)
    plan = CountPlan("wholeword", max_memory_bytes=SMALLEST)
    corpus = corpus_of(
        [" ".join(["", *sequences(30, seed=seed), "gene"]) for seed in range(12)], shard_size=2
    )
    found = [combine_counts((count_shards(corpus, it, plan) for it in shard_groups(6, plan)), plan)]
    for cores in (1, 4):
        monkeypatch.setattr("wholeword.native.threads.usable_cores", lambda cores=cores: cores)
        found.append(count_corpus(corpus, plan))
    assert len({(tuple(each.words()), each.dropped_words) for each in found}) == 1
    assert 90_000 < cost(found[0]) <= 100_000 and " gene" in found[0].words()
    assert len(count_corpus(corpus, replace(plan, max_memory_bytes=2 * SMALLEST))) == 361


def test_corpora_share_the_budget_and_a_large_alphabet_pays_for_its_pairs():
    few, many = (WordCounts.of(dict.fromkeys(sequences(count), 1)) for count in (10, 1000))
    parts = budget.fit_for_training([many, few, many], 500_000, by_character=False)
    assert len(parts[1]) == 10 and 490_000 < sum(map(cost, parts)) <= 500_000

    han = WordCounts.of(dict.fromkeys(sequences(1000, list(map(chr, range(0x4E00, 0x6000))), 20), 1))
    size = cost(han) + 10_000
    assert [len(budget.fit_for_training([it], size, by_character=True)[0]) < 500 for it in (many, han)] == [
        False,
        True,
    ]
    assert len(budget.fit_for_training([han], size, by_character=False)[0]) == 1000


@pytest.mark.parametrize("limit", [{"max_distinct_words": 100}, {"max_memory_bytes": SMALLEST}])
def test_dropped_words_are_reported_without_a_report(for_words, limit):
    for_words(100_000)
    texts = wholeword.Texts([" ".join(sequences(300, length=40))])
    result = wholeword.train(texts, **QUICK | limit | {"vocab_size": 20_000})
    assert sum("words were dropped" in each for each in result.warnings) == 1
    assert not any("Add text" in each for each in result.warnings)
    assert not any("dropped" in each for each in wholeword.train(texts, **QUICK).warnings)


def test_one_endless_word_is_refused_with_its_cause(for_words):
    for_words(100_000)
    with pytest.raises(wholeword.LimitError, match="too long for `max_memory_bytes`"):
        texts = wholeword.Texts(sequences(1, length=1000))
        wholeword.train(texts, split_pattern="gpt2", max_memory_bytes=SMALLEST, **QUICK)
