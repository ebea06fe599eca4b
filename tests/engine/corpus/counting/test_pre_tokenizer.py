import random
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wholeword.corpus.characters import character_classes
from wholeword.corpus.counting.pre_tokenizer import padded, split_segments, split_words
from wholeword.corpus.counting.split_patterns import PATTERN_CODES, keeps_spaces
from wholeword.formats.exports.tokenizer_json import build_tokenizer
from wholeword.presets import fill_defaults
from wholeword.spec import Spec
from wholeword.training.byte_level import read_bytes
from wholeword.training.vocabulary import Vocabulary

pytestmark = pytest.mark.kernel

PLAIN = [
    *["a", "I", "the", "Dose", "mg", "thrombocytopenia", "ABCDEFGH", "z" * 61],
    *["5", "42", "500", "1983", "2.5", "IL-6", "HbA1c", "BRCA1", "U.S.C.", "F.3d", "Ct.", "d"],
    *[" ", "  ", "\n", "\n\n", " \n", ".", ",", "-", "(", ")", "...", "_", "@", "[", "`", "{", "/", ":", "~"],
]
SPECIAL_CASES = [
    *["'", "’", "'s", "'S", "'re", "'LL", "'ve", "’t", "'ſ", "'m", "'d"],
    *"\t\r\x0b\x0c\x1c\x1f\x00\x7f\x85\xa0\u2028\u3000\u200b\u200c\u200d\ufeff",
    *["é", "\u0301", "µ", "⁹", "½", "٣", "§", "—", "。", "हिन्दी", "ผู้ป่วย", "مُحَمَّد", "患" * 63, "𝒳", "🩺"],
]


@cache
def exported_split(pattern):
    """Return the pre-tokenizer of the file that training exports."""
    spec = fill_defaults(
        Spec(algorithm="bpe" if keeps_spaces(pattern) else "wordpiece", split_pattern=pattern)
    )
    vocabulary = Vocabulary(spec.special_tokens, len(spec.special_tokens))
    split = build_tokenizer(vocabulary, spec).tokenizer.pre_tokenizer.pre_tokenize_str
    if keeps_spaces(pattern):
        return lambda text: [read_bytes(word).decode() for word, _ in split(text)]
    return lambda text: [word for word, _ in split(text)]


def generated_text(rng, pieces):
    """Return text with anything from many special cases to none. It has few kinds of piece, so they meet."""
    pool = rng.sample(PLAIN, rng.randint(2, 12)) + rng.sample(SPECIAL_CASES, rng.choice([0, 1, 2, 9]))
    pool += [" ", " word"] * rng.choice([0, 1, 8])
    return "".join(rng.choices(pool, k=pieces))


@pytest.mark.parametrize("pattern", PATTERN_CODES)
@settings(max_examples=120)
@given(
    st.lists(st.sampled_from(PLAIN + SPECIAL_CASES) | st.characters(codec="utf-8"), max_size=30).map("".join)
)
def test_any_text_is_split_as_the_exported_file_splits_it(pattern, text):
    assert split_words(text, pattern) == exported_split(pattern)(text)


@pytest.mark.parametrize("pattern", PATTERN_CODES)
def test_long_texts_are_split_as_the_exported_file_splits_them(pattern):
    rng = random.Random(0)
    for _ in range(1200):
        text = generated_text(rng, rng.randint(1, 150))
        assert split_words(text, pattern) == exported_split(pattern)(text)


@pytest.mark.parametrize("pattern", PATTERN_CODES)
def test_every_kind_of_character_amid_plain_words(pattern):
    classes = character_classes()
    points = [*range(128), *np.unique(classes, return_index=True)[1].tolist()]
    sides = ["a", "A", "1", " ", "\n", "."]
    text = "".join(
        f" so {left}{chr(point)}{right} on" for point in points for left in sides for right in sides
    )
    assert split_words(text, pattern) == exported_split(pattern)(text)


@pytest.mark.parametrize("pattern", PATTERN_CODES)
def test_a_segment_is_split_as_if_nothing_stood_around_it(pattern):
    rng = random.Random(1)
    for _ in range(300):
        text = generated_text(rng, 120)
        bounds = [0, *sorted(rng.choices(range(len(text)), k=8)), len(text)]
        parts = [text[start:end] for start, end in pairwise(bounds)]
        offsets, encoded = np.cumsum([0, *(len(part.encode()) for part in parts)]), text.encode()
        rows = split_segments(padded(encoded), np.stack([offsets[:-1], offsets[1:]], axis=1), pattern)
        assert [(index, encoded[start:end].decode()) for start, end, index in rows.tolist()] == [
            (index, word) for index, part in enumerate(parts) for word in exported_split(pattern)(part)
        ]


@pytest.mark.parametrize(
    ("pattern", "text", "words"),
    [
        ("wholeword", "हिन्दी ผู้ป่วย مُحَمَّد", ["हिन्दी", " ผู้ป่วย", " مُحَمَّد"]),
        ("wholeword", "a" * 130, ["a" * 64, "a" * 64, "aa"]),
        ("wholeword-medical", "IL-6 at 2.5 mg", ["IL-6", " at", " 2.5", " mg"]),
        ("wholeword-legal", "42 U.S.C. § 1983", ["42", " U.S.C.", " §", " 198", "3"]),
        ("bert", "IL-6, it's", ["IL", "-", "6", ",", "it", "'", "s"]),
    ],
)
def test_worked_examples(pattern, text, words):
    assert split_words(text, pattern) == words
