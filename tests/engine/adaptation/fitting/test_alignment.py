"""Spans line up two tokenizations, and the contexts of new tokens are cut from them."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.bases import base, ids_of, run_spec, small
from support.corpora import clinical_notes
from wholeword.adaptation.fitting.alignment import Aligner, Span, new_ids, old_ids
from wholeword.adaptation.fitting.contexts import FRAMES, find_contexts
from wholeword.formats.id_map import map_ids

NOTES = clinical_notes(40, seed=5)
PARTS = ["naloxone", " the", " patient", "5", " µg", ".", "\n", " 糖尿病"]
TEXTS = st.lists(st.sampled_from(PARTS), min_size=1).map("".join)


@pytest.mark.parametrize(("new", "old"), [("bpe", "gpt2"), ("llama-style", "bpe"), ("bpe", "llama-style")])
@given(text=TEXTS)
def test_the_spans_hold_every_token_of_both_tokenizers(new, old, text):
    new, old = base(new), base(old)
    (spans,) = Aligner(new.tokenizer, old.tokenizer).align([text])
    assert [new_ids(spans), old_ids(spans)] == [ids_of(each, [text])[0] for each in (new, old)]


@given(text=TEXTS)
def test_a_span_is_the_same_text_under_both(text):
    new, old = base("bpe").tokenizer, base("gpt2").tokenizer
    for span in Aligner(new, old).align([text])[0]:
        assert new.decode(span.new) == old.decode(span.old)


def test_the_template_is_what_the_tokenizers_put_around_a_text():
    bert, gpt2 = base("bert").tokenizer, base("gpt2").tokenizer
    assert Aligner(bert, bert).template == ([Span((101,), (101,))], [Span((102,), (102,))])
    assert Aligner(gpt2, gpt2).template == ([], [])


@pytest.fixture(scope="module")
def extension():
    new = run_spec(NOTES, extend=small("bpe"), new_tokens=20).tokenizer
    return Aligner(new.tokenizer, small("bpe").tokenizer), map_ids(new, small("bpe"))


def test_mentions_are_text_of_the_corpus_and_all_tokens_are_counted(extension):
    aligner, pieces = extension
    contexts = find_contexts(aligner, pieces, NOTES, None, lambda done: done)
    everything = [token for note in NOTES for token in aligner.new.encode(note).ids]
    assert [contexts.counts[token] for token in pieces] == [everything.count(token) for token in pieces]
    mentions = [mention for found in contexts.found.values() for mention in found]
    assert len(mentions) > len(pieces)
    for token, spans, at in mentions:
        assert token in spans[at].new
        assert any(aligner.old.decode(old_ids(spans)) in note for note in NOTES)


def test_a_token_that_the_text_lacks_is_put_into_a_frame(extension):
    aligner, pieces = extension
    contexts = find_contexts(aligner, pieces, ["Nothing new."], None, lambda done: done)
    token = next(each for each in pieces if aligner.new.decode([each]).startswith(" "))
    mention, word = contexts.in_text(token, 0, Random(0)), aligner.new.decode([token]).strip()
    assert mention.spans[mention.at] == Span((token,), tuple(pieces[token]))
    assert aligner.old.decode(old_ids(mention.spans)) in [frame.format(word) for frame in FRAMES]
