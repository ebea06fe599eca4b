import pytest

from support.corpora import clinical_notes, corpus_of
from wholeword.adaptation import texts as module
from wholeword.adaptation.checks.material import MEASURED_BYTES, spread
from wholeword.adaptation.texts import first_passages, split_texts
from wholeword.errors import SpecError

NOTES = [note[:900] for note in clinical_notes(200)]


def test_held_out_documents_are_measured_and_not_trained_on():
    texts = split_texts(corpus_of(NOTES), None, None, 0)
    assert texts.measured_on == "held_out" and 3 <= len(texts.measured) <= 20
    assert sorted(texts.training + texts.measured) == sorted(NOTES)


def test_the_seed_orders_the_training_text_and_leaves_the_measured_text_alone():
    first, again, other = (split_texts(corpus_of(NOTES), None, None, seed) for seed in (0, 0, 1))
    assert first == again and first.measured == other.measured and first.training != other.training


def test_documents_that_are_measured_on_are_kept_out_of_training():
    texts = split_texts(corpus_of(NOTES[:100]), corpus_of(NOTES[90:120]), corpus_of(NOTES[:5]), 0)
    assert (texts.measured_on, texts.measured, texts.general) == ("corpus", NOTES[90:120], NOTES[:5])
    assert sorted(texts.training) == sorted(NOTES[5:90])
    assert texts.warnings[-1].startswith("15 of the documents")
    with pytest.raises(SpecError, match="none is left to learn from"):
        split_texts(corpus_of(NOTES), corpus_of(NOTES), None, 0)


@pytest.mark.parametrize(("count", "source"), [(1, "training_text"), (4, "training_text"), (5, "held_out")])
def test_a_tiny_text_says_that_it_holds_nothing_out(count, source):
    texts = split_texts(corpus_of(NOTES[:count]), None, None, 0)
    assert texts.measured_on == source and texts.training and texts.measured


def test_a_large_corpus_is_sampled_from_start_to_end_within_the_limit(monkeypatch):
    monkeypatch.setattr(module, "TRAINING_BYTES", 200_000)
    corpus = corpus_of([f"w{at:03} " * 4000 for at in range(100)])
    training = split_texts(corpus, corpus_of(["other"]), None, 0).training
    assert 150_000 < sum(map(len, training)) <= 200_000 and max(map(len, training)) <= 1000
    assert {passage.split()[0][2] for passage in training} == set("0123456789")


def test_the_passages_for_bits_come_from_many_documents():
    passages = spread(first_passages(f"w{at} " * 5000 for at in range(100)), MEASURED_BYTES)
    assert len({passage.split()[1] for passage in passages}) > 15
    assert sum(map(len, passages)) == pytest.approx(MEASURED_BYTES, rel=0.2)
