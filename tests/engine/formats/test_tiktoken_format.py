"""tiktoken.json words our patterns differently, for speed. They must still split alike."""

import json
import random
from functools import cache

import pytest
import tiktoken

from support.bases import run_spec
from support.corpora import clinical_notes
from wholeword.corpus.characters import JOINER, LETTER, MARK, character_classes
from wholeword.corpus.counting.pre_tokenizer import split_words
from wholeword.corpus.counting.split_patterns import REGEXES
from wholeword.formats.imports.load import import_tokenizer

PATTERNS = ["wholeword", "wholeword-medical", "wholeword-legal"]
PIECES = [*"aZé患ह\u0301\u200d 1@[.,。'\n", "IL-6", "U.S.", "'s"]


@cache
def exported(pattern):
    files = run_spec(clinical_notes(5), vocab_size=300, split_pattern=pattern, focus=0, holdout=0).files
    return {name: files[name] for name in ("tokenizer.tiktoken", "tiktoken.json")}


def assert_split_alike(text, pattern):
    """Each word is given an entry, so any other split gives other ids."""
    words = [word.encode() for word in split_words(text, pattern)]
    entries = dict.fromkeys([*(bytes([byte]) for byte in range(256)), *words])
    ranks = {entry: rank for rank, entry in enumerate(entries)}
    stated = json.loads(exported(pattern)["tiktoken.json"])["pat_str"]
    encoding = tiktoken.Encoding("words", pat_str=stated, mergeable_ranks=ranks, special_tokens={})
    assert encoding.encode(text) == [ranks[word] for word in words]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_runs_around_the_length_limit_are_split_where_training_splits_them(pattern):
    rng = random.Random(0)
    lengths = [1, 1, 1, 2, 31, 32, 62, 63, 64, 65, 66, 129]
    assert_split_alike("".join(rng.choice(PIECES) * rng.choice(lengths) for _ in range(5000)), pattern)


def test_a_million_marks_do_not_exhaust_tiktokens_stack():
    assert_split_alike("a" + "\u0301" * 1_100_000, "wholeword")


def test_the_look_ahead_passes_over_no_letter():
    assert not (character_classes()[: ord("@") + 1] & (LETTER | MARK | JOINER)).any()


@pytest.mark.parametrize("pattern", PATTERNS)
def test_importing_gives_the_plain_pattern_again(pattern):
    assert json.loads(exported(pattern)["tiktoken.json"])["pat_str"] != REGEXES[pattern]
    assert import_tokenizer("mine", exported(pattern)).layout.patterns == [REGEXES[pattern]]
