import re
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.corpora import clinical_notes
from support.languages import segment, train
from wholeword.errors import SpecError
from wholeword.training.byte_level import read_bytes

NOTES = [f"{note} No acute distress. Take 5 tablets, as needed." for note in clinical_notes()]


@cache
def trained(phrases=0.2):
    return train(NOTES, vocab_size=1000, phrases=phrases)


def phrases_of(result):
    entries = (read_bytes(entry).decode(errors="replace") for entry in result.vocabulary.entries)
    return [entry for entry in entries if re.search(r"\S\s+\S", entry)]


def test_phrases_take_their_share_and_save_tokens():
    result = trained()
    assert len(result.vocabulary.entries) == 1000
    assert 100 < len(phrases_of(result)) <= 200
    assert " No acute distress" in segment(result, "Well. No acute distress.")
    tokens, without = (sum(len(segment(each, note)) for note in NOTES) for each in (result, trained(0)))
    assert tokens < 0.95 * without


def test_no_phrase_spans_sentences_or_holds_a_number():
    assert [phrase for phrase in phrases_of(trained()) if re.search(r"[.\n\d]", phrase)] == []
    assert segment(trained(), ". Take 5 tablets, as needed.") == [
        ".",
        " Take",
        " 5",
        " tablets, as needed",
        ".",
    ]


@given(text=st.text() | st.text("no acute,distre.\n"))
def test_any_text_round_trips(text):
    tokenizer = trained().tokenizer.tokenizer
    assert tokenizer.decode(tokenizer.encode(text).ids, skip_special_tokens=False) == text


@pytest.mark.parametrize(("documents", "is_learned"), [(2, False), (3, True)])
def test_min_documents_holds_for_a_phrase_of_common_words(documents, is_learned):
    repeated = [f"{index}. tablets tablets distress" * 200 for index in range(documents)]
    result = train([*NOTES, *repeated], vocab_size=1000, phrases=0.2, min_documents=3)
    assert any("tablets distress" in phrase for phrase in phrases_of(result)) == is_learned
    assert len(result.vocabulary.entries) == 1000


def test_text_with_no_run_of_words_still_trains():
    assert phrases_of(train(["12 34 56", "7.8"], phrases=0.2, min_documents=1)) == []


def test_other_algorithms_are_refused_with_the_fix():
    with pytest.raises(SpecError, match="Use bpe"):
        train(NOTES, algorithm="wordpiece", phrases=0.2)
