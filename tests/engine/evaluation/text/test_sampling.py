"""These tests cover which documents are measured."""

from support.bases import base
from support.corpora import clinical_notes, corpus_of
from support.measuring import facts_of, warns, wordpiece
from wholeword.corpus.shards import content_hash
from wholeword.evaluation.evaluate import evaluate
from wholeword.evaluation.text import sampling


def test_a_large_corpus_is_sampled_the_same_way_in_any_order(monkeypatch):
    monkeypatch.setattr(sampling, "MEASURED_BYTES", 20_000)
    monkeypatch.setattr(sampling, "MINING_BYTES", 30_000)
    documents = [*clinical_notes(320), "é" * 30_000]
    one, other = (
        evaluate([base("bpe")], [], corpus)
        for corpus in (corpus_of(documents, 7), corpus_of(documents[::-1], 100))
    )
    assert one == other
    assert one.report.corpus.sampled and 17_000 < one.report.corpus.bytes <= 20_000
    assert any("sample" in note for note in one.report.notes)


def test_each_corpus_is_measured_on_its_own_held_out_documents():
    notes, others, subject = clinical_notes(100), clinical_notes(50, seed=1), wordpiece()

    def below(documents, threshold):
        return [each for each in documents if content_hash(each.encode()) < threshold]

    facts = facts_of(subject, threshold=2**62, other_corpora=[(corpus_of(others, name="blend"), 2**63)])
    extra = corpus_of([*notes, "unseen"], name="extra")
    report = evaluate([subject], [base("bpe")], corpus_of(notes), training=facts, evaluate_on=[extra]).report
    blend, whole = report.other_corpora
    assert (report.corpus.measured_on, report.corpus.bytes) == ("held_out", len("".join(below(notes, 2**62))))
    assert (blend.name, blend.bytes) == ("blend", len("".join(below(others, 2**63))))
    assert (whole.documents, whole.trained_documents) == (101, 100 - report.corpus.documents)
    assert warns(report, "were trained on")
    assert not warns(report, "training text")
