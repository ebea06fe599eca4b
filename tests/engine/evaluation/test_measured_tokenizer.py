"""These tests cover the lookups of a tokenizer's entries."""

import pytest

from support.bases import base
from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.formats.encoding.pieces import piece_bytes


@pytest.mark.parametrize("name", ["bpe", "wordpiece", "llama-style"])
def test_entries_are_spelled_as_the_pages_show_them(name):
    measured = MeasuredTokenizer(base(name))
    assert measured.token_bytes == {index: piece_bytes(base(name), index) for index in range(measured.size)}
