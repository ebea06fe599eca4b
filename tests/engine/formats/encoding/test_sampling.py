from collections import Counter
from functools import cache
from math import exp

import pytest
from tokenizers import Tokenizer, models, processors

from support.corpora import clinical_notes
from support.languages import train
from wholeword.errors import SpecError
from wholeword.formats.encoding.pieces import decode, encode
from wholeword.formats.encoding.sampling import Sampling, sample
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.loaded import LoadedTokenizer

NOTES = clinical_notes(150)
TEXTS = [*NOTES[:5], *AWKWARD_TEXTS, "a<s> b<|endoftext|>c <unk>", "gave res judicata 急性心肌梗死后"]


@cache
def trained(algorithm, **fields):
    terms = ["res judicata", "心肌梗死"]
    return train(NOTES, terms=terms, algorithm=algorithm, vocab_size=700, **fields).tokenizer


def loaded(tokenizer):
    return LoadedTokenizer("small", tokenizer.to_str().encode())


@pytest.mark.parametrize(
    ("algorithm", "fields"),
    [
        ("bpe", {}),
        ("char-bpe", {"lowercase": True}),
        ("sentencepiece-bpe", {}),
        ("sentencepiece-bpe", {"byte_fallback": False}),
    ],
)
def test_no_dropout_is_the_usual_encoding(algorithm, fields):
    tokenizer = trained(algorithm, **fields)
    for text in TEXTS:
        assert sample(tokenizer, text, Sampling(dropout=0)) == encode(tokenizer, text)


def test_a_high_alpha_gives_a_likeliest_segmentation():
    tokenizer = trained("unigram")
    scores = [score for _, score in tokenizer.layout.model["vocab"]]
    for text in TEXTS:
        drawn, usual = sample(tokenizer, text, Sampling(alpha=1000, seed=0)), encode(tokenizer, text)
        assert sum(scores[each] for each in drawn.ids) == sum(scores[each] for each in usual.ids)


@pytest.mark.parametrize("algorithm", ["bpe", "sentencepiece-bpe", "unigram"])
def test_a_seed_fixes_the_segmentation_and_every_one_decodes_alike(algorithm):
    tokenizer, text = trained(algorithm), f"{NOTES[0]} 5 µg 🩺 <s> end"
    drawn = [sample(tokenizer, text, Sampling(seed=seed)) for seed in range(8)]
    assert drawn[3] == sample(tokenizer, text, Sampling(seed=3))
    assert len({tuple(each.ids) for each in drawn}) > 4
    assert {decode(tokenizer, each.ids) for each in drawn} == {text}
    for piece in drawn[0].pieces[1:]:
        assert piece.kind == "bytes" or piece.text.strip() in text[piece.start : piece.end]


def test_dropout_has_the_chances_of_the_paper():
    vocab = {entry: index for index, entry in enumerate(["a", "b", "c", "ab", "bc", "abc"])}
    tokenizer = loaded(Tokenizer(models.BPE(vocab, [("a", "b"), ("b", "c"), ("ab", "c")])))
    drawn = Counter(tuple(sample(tokenizer, "abc", Sampling(dropout=0.3, seed=it)).ids) for it in range(2000))
    expected = {(5,): 0.7 * 0.7, (3, 2): 0.7 * 0.3, (0, 4): 0.3 * 0.7, (0, 1, 2): 0.3 * 0.3}
    assert {ids: count / 2000 for ids, count in drawn.items()} == pytest.approx(expected, abs=0.03)
    assert sample(tokenizer, "abc", Sampling(dropout=1)).ids == [0, 1, 2]


def test_unigram_draws_a_segmentation_by_its_probability_to_the_power_alpha():
    pieces = [("<unk>", 0.0), ("a", -1.0), ("b", -2.0), ("ab", -2.0), ("ba", -4.0)]
    tokenizer = loaded(Tokenizer(models.Unigram(pieces, 0, False)))
    drawn = Counter(tuple(sample(tokenizer, "aba", Sampling(alpha=0.5, seed=it)).ids) for it in range(2000))
    weights = {(1, 2, 1): exp(-2), (3, 1): exp(-1.5), (1, 4): exp(-2.5)}
    expected = {ids: weight / sum(weights.values()) for ids, weight in weights.items()}
    assert {ids: count / 2000 for ids, count in drawn.items()} == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("text", ["gave naloxone", ""])
def test_the_template_adds_its_special_tokens(text):
    framed = Tokenizer.from_buffer(trained("sentencepiece-bpe").definition)
    framed.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    tokenizer = loaded(framed)
    drawn = sample(tokenizer, text, Sampling(dropout=0), add_special_tokens=True)
    assert drawn == encode(tokenizer, text, add_special_tokens=True)


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("wordpiece", {}, "only one way"),
        ("bpe", {"alpha": 0.1}, "Set `dropout`"),
        ("unigram", {"dropout": 0.1}, "Set `alpha`"),
    ],
)
def test_options_that_do_not_fit_are_refused(algorithm, options, message):
    with pytest.raises(SpecError, match=message):
        sample(trained(algorithm), "text", Sampling(**options))
