"""Encoding by distinct chunks must give the library's tokens of running text, or decline."""

import random
from functools import cache

import numpy as np
import pytest

from support.bases import base, edited
from support.corpora import clinical_notes
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.text.chunks import ChunkEncoder
from wholeword.evaluation.text.encoding import count_round_trip_failures
from wholeword.evaluation.text.sample_text import Text

AWKWARD = [
    *"  \n\t.,'(-\xa0\u0301\u200b\0▁q",
    "  ",
    " the",
    " dose",
    "'s",
    " 10⁹/L",
    "糖尿",
    " हिन्दी",
    "🙂",
    "<unk>s",
]
FAMILIES = ["bpe", "char-bpe", "wordpiece", "unigram", "llama-style", "roberta", "t5"]


@cache
def tokenizer(name):
    return MeasuredTokenizer(base(name))


def assert_is_running_text(loaded, text, tokens):
    encodings = loaded.tokenizer.encode_batch(list(text.documents), add_special_tokens=False)
    assert tokens.per_document.tolist() == list(map(len, encodings))
    assert tokens.ids.tolist() == [each for encoding in encodings for each in encoding.ids]
    positions = (
        np.stack([tokens.starts, tokens.ends], 1) - np.repeat(text.starts, tokens.per_document)[:, None]
    )
    assert positions.tolist() == [list(pair) for encoding in encodings for pair in encoding.offsets]
    decoded = loaded.tokenizer.decode_batch([each.ids for each in encodings], skip_special_tokens=False)
    failures = sum(back != document for back, document in zip(decoded, text.documents, strict=True))
    assert count_round_trip_failures(loaded, text, tokens) == failures


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_is_encoded_by_chunks_on_awkward_text(name):
    rng = random.Random(0)
    noise = ["".join(rng.choices(AWKWARD, k=rng.randint(0, 30))) for _ in range(400)]
    notes = clinical_notes(30)
    text = Text([*notes, *noise, " ".join(notes), " ".join(notes) + "  \xa0µ"])
    assert_is_running_text(base(name), text, ChunkEncoder(text).encode_by_chunks(tokenizer(name)))


def with_term(term, pattern):
    """Build a byte-level BPE whose split pattern keeps a term of several words whole."""

    def change(document):
        split = {"Regex": rf"{pattern}| ?\p{{L}}+| ?[^\s\p{{L}}]+|\s+"}
        document["pre_tokenizer"] = {
            "type": "Sequence",
            "pretokenizers": [
                {"type": "Split", "pattern": split, "behavior": "Isolated", "invert": False},
                document["pre_tokenizer"] | {"use_regex": False},
            ],
        }
        document["model"]["ignore_merges"] = True
        if term:
            document["model"]["vocab"][term.replace(" ", "Ġ")] = len(document["model"]["vocab"])

    return MeasuredTokenizer(edited(base("bpe"), change))


def test_a_term_of_several_words_is_found_only_where_its_words_meet():
    subject = with_term(" heart failure", r" heart failure\b")
    # In order of first appearance, the two words follow each other without ever meeting in a document.
    text = Text(["a heart", "a failure b", *clinical_notes(20), "with heart failure and heart failures"])
    tokens = ChunkEncoder(text).encode_by_chunks(subject)
    assert subject.size - 1 in tokens.ids
    assert_is_running_text(subject.loaded, text, tokens)


def test_merges_across_spaces_are_encoded_as_running_text():
    def change(document):
        document["pre_tokenizer"]["use_regex"] = False
        document["model"]["vocab"]["ĠofĠthe"] = len(document["model"]["vocab"])
        document["model"]["merges"].append(["Ġof", "Ġthe"])

    subject, text = MeasuredTokenizer(edited(base("bpe"), change)), Text(clinical_notes(400))
    assert ChunkEncoder(text).encode_by_chunks(subject) is None
    tokens = ChunkEncoder(text).encode(subject)
    assert subject.size - 1 in tokens.ids
    assert_is_running_text(subject.loaded, text, tokens)


def test_context_that_no_entry_shows_is_caught_by_the_running_text():
    subject = with_term(None, r"(?<=severe) ")
    assert ChunkEncoder(Text(["mild patient"] * 9)).encode_by_chunks(subject) is not None
    assert ChunkEncoder(Text(["mild patient severe patient now"] * 9)).encode_by_chunks(subject) is None


def test_an_added_token_before_a_space_is_encoded_as_running_text():
    # The added token is too far into the document for the check of beginnings to see it.
    text = Text([" ".join(clinical_notes(300)) + " </s> dose the dose"])
    assert_is_running_text(base("llama-style"), text, ChunkEncoder(text).encode(tokenizer("llama-style")))
