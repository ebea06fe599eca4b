from functools import cache

import pytest

from support.languages import ALGORITHMS, documents, parallel, sentences, train
from wholeword.corpus.shards import Document
from wholeword.errors import SpecError

LANGUAGES = ["en", "ta", "ru"]
SKEWED = documents(en=4000, ta=150, ru=300)


def costs(result):
    """Count each language's tokens in sentences that neither training nor calibration saw."""
    encode = result.tokenizer.tokenizer.encode_batch
    return {
        code: sum(map(len, encode(sentences(code, 200, 2), add_special_tokens=False))) for code in LANGUAGES
    }


def spread(result):
    return max(costs(result).values()) / min(costs(result).values())


@cache
def trained(algorithm, balance):
    translated = parallel(LANGUAGES) if balance == "parity" else None
    return train(SKEWED, algorithm=algorithm, vocab_size=1200, balance=balance, translated=translated)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_equal_lifts_small_languages_and_parity_evens_out_the_cost(algorithm):
    none, equal, parity = (trained(algorithm, balance) for balance in ("none", "equal", "parity"))
    assert costs(equal)["ta"] < 0.9 * costs(none)["ta"]
    assert spread(parity) < 1.1 < spread(equal) < spread(none)


def test_auto_is_equal_or_with_parallel_text_parity():
    assert train(SKEWED, vocab_size=1200).tokenizer == trained("bpe", "equal").tokenizer
    calibrated = train(SKEWED, vocab_size=1200, translated=parallel(LANGUAGES))
    assert calibrated.tokenizer == trained("bpe", "parity").tokenizer


@pytest.mark.parametrize(
    "strays",
    [
        [],
        documents(ta=1),
        [Document(" ".join(sentences("ta", 300)), "ta")],
        [Document(f"Fig. {number}", "la") for number in range(25)],
        [Document(text, "und") for text in sentences("ru", 300)],
    ],
    ids=["none", "a sentence", "one long document", "misdetections", "unknown"],
)
def test_strays_change_nothing(strays):
    texts = documents(en=4000) + strays
    balanced, plain = (train(texts, vocab_size=700, balance=balance) for balance in ("auto", "none"))
    assert balanced.tokenizer == plain.tokenizer
    assert not balanced.warnings


def test_a_language_with_too_little_text_is_named():
    result = train(documents(en=2000, ru=200, ta=2), vocab_size=700)
    assert sorted(result.vocabulary.language_weights) == ["en", "ru"]
    assert "too little text for an equal share of the vocabulary: ta." in result.warnings[0]


def test_equal_says_when_there_is_nothing_to_balance():
    assert "changed nothing" in train(documents(en=200), vocab_size=400, balance="equal").warnings[0]


def test_the_same_content_weighs_about_the_same_in_any_script():
    weights = train(parallel(["en", "zh"], 500), vocab_size=700).vocabulary.language_weights
    assert 1 < weights["zh"] / weights["en"] < 1.6


def test_balance_keeps_the_weight_of_a_corpus():
    def weights(weight):
        corpora = [{"id": "main"}, {"id": "other", "weight": weight}]
        result = train(documents(en=1000), others=[documents(ru=100)], corpora=corpora, vocab_size=500)
        return result.vocabulary.language_weights

    assert weights(3) == weights(1) != {}


def test_parallel_text_in_other_languages_is_refused_or_set_aside():
    elsewhere = parallel(["zh", "th", "en"])
    with pytest.raises(SpecError, match="two or more of the corpus's languages"):
        train(SKEWED, vocab_size=1200, balance="parity", translated=elsewhere)
    result = train(SKEWED, vocab_size=1200, translated=elsewhere)
    assert result.tokenizer == trained("bpe", "equal").tokenizer
    assert "`balance` equal was used" in result.warnings[0]


def test_a_language_that_parallel_text_lacks_keeps_its_equal_weight():
    result = train(SKEWED, vocab_size=1200, translated=parallel(["en", "ta"]))
    assert (
        result.vocabulary.language_weights["ru"] == trained("bpe", "equal").vocabulary.language_weights["ru"]
    )
    assert "keep an equal share: ru." in result.warnings[0]


def test_progress_never_goes_back_during_calibration():
    calls = []
    train(SKEWED, vocab_size=600, translated=parallel(LANGUAGES), progress=lambda *call: calls.append(call))
    shares = [done for stage, done in calls if stage == "training"]
    assert shares == sorted(shares) and 0.8 <= shares[-1] <= 1
