"""These tests check the labels of spans against a dictionary."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wholeword.evaluation.text.spans import code_points, label_spans

pytestmark = pytest.mark.kernel


def test_overlapping_spans_are_labelled_as_a_dictionary_labels_their_texts():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices("aab\0🙂", k=rng.randint(0, 40)))
        spans = [sorted(rng.choices(range(len(text) + 1), k=2)) for _ in range(rng.choice([0, 1, 5, 200]))]
        texts, labels = [text[start:end] for start, end in spans], {}
        found = label_spans(code_points(text), *np.array(spans, np.int64).reshape(-1, 2).T.copy())
        assert found.of_span.tolist() == [labels.setdefault(each, len(labels)) for each in texts]
        assert found.first.tolist() == list(map(texts.index, labels))


@settings(max_examples=50)
@given(st.lists(st.text("ab🙂", max_size=4)))
def test_spans_have_one_label_when_they_have_one_text(texts):
    ends = np.cumsum([0, *map(len, texts)])
    labels = label_spans(code_points("".join(texts)), ends[:-1], ends[1:])
    order = list(dict.fromkeys(texts))
    assert labels.of_span.tolist() == [order.index(text) for text in texts]
    assert labels.first.tolist() == [texts.index(text) for text in order]


def test_labels_outgrow_their_first_table():
    points = np.tile(np.arange(100_000, dtype=np.uint32), 2)
    points.flags.writeable = False
    starts = np.arange(len(points))
    assert np.array_equal(label_spans(points, starts, starts + 1).of_span, points)
