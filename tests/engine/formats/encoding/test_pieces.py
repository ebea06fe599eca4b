from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.bases import base, edited, small
from wholeword.errors import LimitError, SpecError
from wholeword.formats.encoding.explain import explain
from wholeword.formats.encoding.pieces import decode, encode, piece_bytes
from wholeword.formats.exports.verification import AWKWARD_TEXTS

FAMILIES = ["bpe", "char-bpe", "wordpiece", "unigram", "llama-style"]


def texts_of(pieces):
    return [piece.text for piece in pieces]


def test_partial_characters_show_as_bytes_that_span_their_character():
    pieces = encode(small("bpe"), " the 患").pieces
    assert texts_of(pieces) == [" the", " ", "<0xE6>", "<0x82>", "<0xA3>"]
    assert [(piece.kind, piece.start, piece.end) for piece in pieces[2:]] == [("bytes", 5, 6)] * 3


def test_byte_fallback_and_space_marks_show_like_byte_level():
    pieces = encode(base("llama-style"), "the µ", add_special_tokens=True).pieces
    assert texts_of(pieces) == ["<s>", " the", " ", "<0xC2>", "<0xB5>"]
    assert [piece.kind for piece in pieces] == ["special", "text", "text", "bytes", "bytes"]


def test_a_word_with_one_unknown_character_is_one_unknown_piece():
    (piece,) = encode(small("wordpiece"), "doseµ").pieces
    assert (piece.text, piece.kind, piece.start, piece.end) == ("[UNK]", "unknown", 0, 5)


@given(st.text())
def test_byte_level_pieces_spell_the_text(text):
    ids = encode(small("bpe"), text).ids
    assert b"".join(piece_bytes(small("bpe"), each) for each in ids) == text.encode()
    assert decode(small("bpe"), ids) == text


@pytest.mark.parametrize("missing", [-1, 600, 2**40])
def test_an_id_outside_the_vocabulary_is_refused(missing):
    with pytest.raises(SpecError, match=f"no id {missing}"):
        decode(small("bpe"), [5, missing])


def test_half_a_surrogate_pair_is_refused():
    with pytest.raises(SpecError, match="position 1"):
        encode(small("bpe"), "a\ud800")


def assert_ends_in_the_librarys_result(tokenizer, text):
    explanation = explain(tokenizer, text)
    last_of_each_word = {step.word: step for step in explanation.steps}.values()
    final = [
        piece.strip() if step.kind == "added" else piece
        for step in last_of_each_word
        for piece in step.pieces
    ]
    assert final == texts_of(explanation.pieces)
    assert [it.id for it in explanation.pieces] == tokenizer.tokenizer.encode(
        text, add_special_tokens=False
    ).ids


@pytest.mark.parametrize("name", FAMILIES)
@settings(max_examples=60)
@given(text=st.text("aeinorstx .5µ患\n", max_size=30) | st.text(max_size=10))
def test_steps_end_in_the_librarys_result(name, text):
    assert_ends_in_the_librarys_result(base(name), text)


@pytest.mark.parametrize("name", ["roberta", "bert", "t5"])
def test_steps_end_in_the_librarys_result_for_published_tokenizers(name):
    for text in [*AWKWARD_TEXTS, "a <mask> [MASK] b</s>c"]:
        assert_ends_in_the_librarys_result(base(name), text[:150])


def test_merges_come_in_order_with_their_ranks():
    steps = explain(small("bpe"), " patient").steps
    assert steps[0].pieces == list(" patient")
    listed = small("bpe").layout.model["merges"]
    for before, step in pairwise(steps):
        pair = before.pieces[step.position : step.position + 2]
        assert [part.replace("Ġ", " ") for part in listed[step.rank]] == pair
    assert steps[-1].pieces == [" patient"]


def test_wordpiece_shows_each_longest_match():
    steps = explain(base("bert"), "Naloxone").steps
    assert [step.pieces for step in steps[:3]] == [["naloxone"], ["na", "##loxone"], ["na", "##lo", "##xone"]]


def test_unigram_shows_the_likeliest_segmentation():
    scores = dict(small("unigram").layout.model["vocab"])

    def best(word):
        totals = (
            scores[word[:end]] + best(word[end:]) for end in range(1, len(word) + 1) if word[:end] in scores
        )
        return max(totals, default=-1e9) if word else 0

    steps = explain(small("unigram"), "startedose").steps
    assert sum(step.score for step in steps[1:]) == pytest.approx(best("▁startedose"))


def test_a_whole_word_entry_skips_the_merges():
    def add_term(document):
        document["model"]["ignore_merges"] = True
        document["model"]["vocab"]["Ġwarfarin"] = 600

    steps = explain(edited(small("bpe"), add_term), " warfarin").steps
    assert [(step.kind, len(step.pieces)) for step in steps] == [("start", 9), ("whole", 1)]


def test_a_long_text_is_not_explained():
    with pytest.raises(LimitError, match="at most 200"):
        explain(small("bpe"), "a" * 201)
