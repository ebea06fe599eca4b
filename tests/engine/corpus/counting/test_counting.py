import random
import re
import weakref
from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import normalizers

from support.corpora import clinical_notes, corpus_of
from wholeword.corpus.counting import count, word_counts, word_table
from wholeword.corpus.counting.count import (
    CountPlan,
    combine_counts,
    count_corpus,
    count_shards,
    shard_groups,
)
from wholeword.corpus.counting.early_count import EarlyCount
from wholeword.corpus.counting.pre_tokenizer import padded, split_words
from wholeword.corpus.counting.word_counts import WordCounts, add_counts
from wholeword.corpus.shards import Document, content_hash
from wholeword.native import threads

pytestmark = pytest.mark.kernel

PLAN = CountPlan("wholeword")
PIECES = [
    *["a", " a", "B", " ", "\n", "\0", ".", "12", "É", "İ", "Σ", "ﬁ", "⁹", "患者", "<s>", "<s>>", "<", "s>"],
    *["x" * length for length in (7, 8, 14, 15, 16, 17, 40)],
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join)


def reference_counts(documents, plan=PLAN):
    """Map each language and word to its occurrences and documents, in plain Python."""
    special = "|".join(map(re.escape, sorted(plan.special_tokens, key=len, reverse=True)))
    steps = [normalizers.NFKC()] * (plan.normalization == "nfkc") + [normalizers.Lowercase()] * plan.lowercase
    occurrences, document_counts = Counter(), Counter()
    for document in (Document(each) if isinstance(each, str) else each for each in documents):
        if content_hash(document.text.encode()) >= plan.holdout_threshold:
            parts = re.split(special, document.text) if special else [document.text]
            for step in steps:
                parts = [step.normalize_str(part) for part in parts]
            parts = [" " * plan.leading_space + part for part in parts if part]
            words = [
                (document.language, it) for part in parts for it in split_words(part, plan.split_pattern)
            ]
            occurrences.update(words)
            document_counts.update(set(words))
    return {word: (count, document_counts[word]) for word, count in occurrences.items()}


def rows(counts):
    words = zip((counts.languages[index] for index in counts.language), counts.words(), strict=True)
    totals = zip(counts.occurrences.tolist(), counts.documents.tolist(), strict=True)
    return list(zip(words, totals, strict=True))


def assert_counted(counts, expected):
    assert sorted(rows(counts)) == sorted(expected.items())


def random_words(rng, count):
    return [" " + "".join(rng.choices("abcdefghé", k=rng.randint(1, 24))) for _ in range(count)]


@pytest.fixture
def use_threads(monkeypatch):
    return lambda count: monkeypatch.setattr(threads, "usable_cores", lambda: count)


@settings(max_examples=150)
@given(
    documents=st.lists(st.builds(Document, TEXTS, st.sampled_from(["en", "ja"])), min_size=1, max_size=8),
    shard_size=st.integers(1, 4),
    plan=st.builds(
        CountPlan,
        split_pattern=st.sampled_from(["wholeword", "gpt2", "bert"]),
        normalization=st.sampled_from(["none", "nfkc"]),
        lowercase=st.booleans(),
        leading_space=st.booleans(),
        special_tokens=st.sampled_from([(), ("<s>",), ("<s>", "<s>>", "s><", "患者")]),
        holdout_threshold=st.sampled_from([0, 2**63]),
    ),
)
def test_counts_are_those_of_a_plain_counter(documents, shard_size, plan):
    assert_counted(count_corpus(corpus_of(documents, shard_size), plan), reference_counts(documents, plan))


def test_threads_shards_and_groups_change_nothing(use_threads):
    """There are enough words for the tables to grow in the middle of a document."""
    rng = random.Random(0)
    words = random_words(rng, 30_000)
    documents = [*clinical_notes(60), *("".join(rng.choices(words, k=1500)) for _ in range(40))]
    results = []
    for thread_count, shard_size in [(1, 100), (2, 7), (5, 3), (3, 1)]:
        use_threads(thread_count)
        rng.shuffle(documents)
        results.append(count_corpus(corpus_of(documents, shard_size), PLAN))
    assert len(shard_groups(len(documents), PLAN)) > 1
    assert_counted(results[0], reference_counts(documents))
    assert all(rows(result) == rows(results[0]) for result in results)


def words_of_one_hash():
    """Return two words of 16 letters, whose second halves cancel the difference in their first halves."""

    def after_first_half(halves):
        mixed = np.full(1, 16, np.uint64) * word_table.HASH_FACTOR + halves
        return (mixed ^ mixed >> np.uint64(32)) * word_table._SECOND_FACTOR * word_table.HASH_FACTOR

    first = np.frombuffer(b"mmmmmmmm", np.uint64)
    halves = np.random.default_rng(0).integers(ord("a"), ord("z"), 8 << 20, np.uint8).view(np.uint64)
    others = after_first_half(first) + first - after_first_half(halves)
    lower = others.view(np.uint8).reshape(-1, 8) | 0x20
    index = np.flatnonzero(((lower >= ord("a")) & (lower <= ord("z"))).all(axis=1))[0]
    return "m" * 16, (halves[index].tobytes() + others[index].tobytes()).decode()


def test_words_of_one_hash_are_counted_apart_and_listed_in_one_order():
    one, other = words_of_one_hash()
    table = word_table.WordTable()
    table.add(padded((one + other).encode()), np.array([[0, 16], [16, 32]]), np.ones(2, int), np.ones(2, int))
    assert len(set(table._slots[:: word_table._SLOT].tolist()) - {0}) == 1, "the hashes must collide"

    documents = [one, other, f"{other}\n{one}\n{other}"]
    forwards, backwards = (count_corpus(corpus_of(each), PLAN) for each in (documents, documents[::-1]))
    assert_counted(forwards, {("und", one): (2, 2), ("und", other): (3, 2), ("und", "\n"): (2, 1)})
    assert rows(forwards) == rows(backwards)


def test_no_fragment_of_a_special_token_is_counted():
    plan = replace(PLAN, special_tokens=("<|endoftext|>",))
    counts = count_corpus(corpus_of(["<|endoftext|>dose<|endoftext|><|endoftext|>dose"] * 3), plan)
    assert rows(counts) == [(("und", "dose"), (6, 3))]


def test_a_shard_may_hold_any_number_of_special_tokens():
    counts = count_corpus(corpus_of(["dose<s>" * 10_000]), replace(PLAN, special_tokens=("<s>",)))
    assert rows(counts) == [(("und", "dose"), (10_000, 1))]


def test_a_special_token_does_not_reach_across_documents():
    counts = count_corpus(corpus_of(["a<s", ">b"]), replace(PLAN, special_tokens=("<s>",)))
    assert sorted(counts.words()) == ["<", ">", "a", "b", "s"]


def test_a_limit_drops_the_same_rare_words_wherever_it_runs(use_threads):
    rng, plan = random.Random(0), replace(PLAN, max_distinct_words=100)
    corpus = corpus_of(["".join(random_words(rng, 40) + [" common"] * 9) for _ in range(30)], shard_size=5)
    use_threads(1)
    counts = count_corpus(corpus, plan)
    assert len(counts) == 100
    assert counts.dropped_words > 900
    assert dict(rows(counts))["und", " common"] == (270, 30)

    use_threads(4)
    stored = [count_shards(corpus, group, plan).to_bytes() for group in shard_groups(6, plan)]
    from_workers = combine_counts(map(WordCounts.from_bytes, stored), CountPlan.from_json(plan.to_json()))
    assert (rows(from_workers), from_workers.dropped_words) == (rows(counts), counts.dropped_words)


@pytest.mark.parametrize("limit", [30, 150, 400, 10_000])
def test_the_rarest_words_go_from_each_group_and_then_from_the_total(limit, monkeypatch):
    monkeypatch.setattr(count, "_MAX_WORDS_PER_SHARD", 50)
    rng, plan = random.Random(limit), replace(PLAN, max_distinct_words=limit)
    words = random_words(rng, 600)
    texts = ["".join(rng.choices(words, k=rng.choice([3, 40, 200]))) for _ in range(16)]
    corpus = corpus_of([Document(text, rng.choice(["en", "ja"])) for text in texts], shard_size=2)
    groups = [count_shards(corpus, group, plan) for group in shard_groups(8, plan)]
    expected = groups[0].most_frequent(limit)
    for group in groups[1:]:
        expected = add_counts([expected, group.most_frequent(limit)]).most_frequent(limit)
    assert (expected.dropped_words > 0) == (limit < 10_000)
    for found in (
        count_corpus(corpus, plan),
        combine_counts(groups, plan),
        counted_early(corpus, plan, plan),
    ):
        assert (rows(found), found.dropped_words) == (rows(expected), expected.dropped_words)


def counted_early(corpus, predicted, plan, max_bytes=10**9, may_load=False):
    asked = corpus if may_load else replace(corpus, load_shard=None)
    with closing(EarlyCount(predicted, max_bytes)) as early:
        for index, shard in enumerate(corpus.shards()):
            early.add(index, shard)
        early.end(asked)
        return early.count(asked, plan, lambda *_: None)


@pytest.mark.parametrize(("threshold", "max_bytes"), [(2**63, 10**9), (0, 5000)])
def test_an_early_count_that_is_of_no_use_is_made_again(threshold, max_bytes):
    notes, plan = clinical_notes(40), replace(PLAN, holdout_threshold=threshold)
    counts = counted_early(corpus_of(notes, shard_size=3), PLAN, plan, max_bytes, may_load=True)
    assert_counted(counts, reference_counts(notes, plan))


def test_a_tie_at_the_limit_is_cut_evenly_across_languages_and_hashes():
    words = dict.fromkeys((f"word{number}" for number in range(1000)), 1)
    counts = add_counts([WordCounts.of(words, "en"), WordCounts.of(words | {"often": 2}, "ja")])
    kept = set(rows(counts.most_frequent(201)))
    assert (("ja", "often"), (2, 2)) in kept
    is_kept = np.array([row in kept for row in rows(counts) if row[1] == (1, 1)])
    assert is_kept.reshape(10, -1).sum(axis=1).tolist() == [20] * 10


def test_a_limit_bounds_the_words_that_are_held_at_once(monkeypatch, use_threads):
    live_tables, held, count_shard = weakref.WeakSet(), [], count.count_shard

    class WatchedTable(word_table.WordTable):
        def __init__(self):
            super().__init__()
            live_tables.add(self)

    def count_and_watch(*arguments):
        count_shard(*arguments)
        held.append(sum(map(len, live_tables)))

    use_threads(1)
    monkeypatch.setattr(count, "count_shard", count_and_watch)
    monkeypatch.setattr(count, "WordTable", WatchedTable)
    monkeypatch.setattr(word_counts, "WordTable", WatchedTable)
    rng = random.Random(0)
    corpus = corpus_of(["".join(random_words(rng, 2000)) for _ in range(30)], shard_size=1)
    count_corpus(corpus, replace(PLAN, max_distinct_words=500))
    assert max(held) <= 2000 + 500, "only one shard's words and the total may be held"
    count_corpus(corpus, PLAN)
    assert max(held) > 40_000


def test_counts_add_up_beyond_32_bits():
    part = WordCounts.of({"dose": 2**32 - 1, " thrombocytopenic": 3})
    total = add_counts([part, part, WordCounts.of({"dose": 2}, "en")]).in_one_language()
    assert dict(zip(total.words(), total.occurrences.tolist(), strict=True)) == {
        "dose": 2**33,
        " thrombocytopenic": 6,
    }


def test_rows_are_found_by_their_words():
    find_rows = WordCounts.of({"a": 5, "b" * 20: 1, "a\0": 2}).row_finder()
    wanted = WordCounts.of(dict.fromkeys(["a\0", "b" * 21, "b" * 20, "c", "a"], 1))
    assert find_rows(wanted.text, wanted.spans()).tolist() == [2, -1, 1, -1, 0]


def test_tables_add_merge_and_look_up_as_a_counter_does():
    rng = random.Random(0)
    for size in (0, 1, 20, 300, 700, 5000):
        words = random_words(rng, size)
        total, expected = word_table.WordTable(), Counter()
        for _ in range(3):
            occurrences = Counter(rng.choices(words, k=size))
            part, table = WordCounts.of(occurrences), word_table.WordTable()
            table.add(part.text, part.spans(), part.occurrences, part.documents)
            total.absorb(table)
            expected += occurrences
        assert_counted(
            WordCounts.from_tables({"en": total}), {("en", word): (n, n) for word, n in expected.items()}
        )
        wanted = WordCounts.of(dict.fromkeys(words + random_words(rng, 20), 1))
        assert total.occurrences(wanted.text, wanted.spans()).tolist() == [
            expected[it] for it in wanted.words()
        ]


@given(st.dictionaries(TEXTS, st.booleans(), max_size=8))
def test_taking_rows_copies_their_words(is_taken):
    counts = WordCounts.of(dict.fromkeys(is_taken, 1)).take(np.flatnonzero(list(is_taken.values())))
    assert counts.words() == [word for word in is_taken if is_taken[word]]
    assert not counts.text[counts.offsets[-1] :].any()


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=5), max_size=5, unique=True))
def test_words_are_decoded_to_their_code_points(words):
    points, offsets = WordCounts.of(dict.fromkeys(words, 1)).characters()
    assert points.tolist() == list(map(ord, "".join(words)))
    assert np.diff(offsets).tolist() == list(map(len, words))


def test_progress_can_stop_counting():
    def cancel(stage, done):
        raise KeyboardInterrupt(done)

    with pytest.raises(KeyboardInterrupt) as stopped:
        count_corpus(corpus_of(clinical_notes(20), shard_size=1), PLAN, cancel)
    assert stopped.value.args[0] < 1
