import random

import numpy as np
import pytest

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
