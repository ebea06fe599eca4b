"""These tests cover the overlap of two vocabularies and of their merge lists."""

from support.bases import base, edited
from support.corpora import corpus_of
from support.measuring import wordpiece
from wholeword.evaluation.evaluate import evaluate


def test_overlap_and_where_merges_start_to_differ():
    def with_merges(*merges):
        def change(document):
            vocab = {entry: at for entry, at in document["model"]["vocab"].items() if at <= 256}
            vocab |= {left + right: 257 + at for at, (left, right) in enumerate(merges)}
            document["model"].update(vocab=vocab, merges=merges)

        return edited(base("bpe"), change)

    first = with_merges(("Ġ", "t"), ("h", "e"), ("i", "n"), ("Ġt", "he"))
    second, third = with_merges(("Ġ", "t"), ("h", "e"), ("o", "n")), wordpiece("he", "##in")
    merges = {third.sha256: [("h", "##e"), ("##i", "##n"), ("o", "##f")]}
    same_family, across, _ = evaluate(
        [first, second, third], [], corpus_of(["a the"]), merges=merges
    ).report.overlaps
    assert (same_family.shared, same_family.only_first, same_family.only_second) == (259, 2, 1)
    assert (same_family.examples_first, same_family.examples_second) == ([" the", "in"], ["on"])
    assert (same_family.merges.agree_for, same_family.merges.shared) == (2, {3: 2 / 3})
    assert (across.merges.agree_for, across.merges.first, across.merges.second) == (
        2,
        [("t", "he")],
        [("o", "f")],
    )
    assert across.examples_second == ["[UNK]"]


def test_an_overlap_adds_up_to_the_size_of_each_vocabulary():
    tokenizers = [wordpiece("he", "##he", "the"), base("bpe"), base("unigram")]
    report = evaluate(tokenizers, [], corpus_of(["a the"])).report
    for each in report.overlaps:
        sizes = [report.tokenizers[index].vocab_size for index in (each.first, each.second)]
        assert [each.only_first + each.shared, each.only_second + each.shared] == sizes
