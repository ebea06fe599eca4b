import io
import os
import random
import subprocess
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer
from tokenizers import models

from support.corpora import JARGON, clinical_notes
from support.languages import documents, lexicon, segment, sentences, train
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.training.algorithms.longest_match import find_matches
from wholeword.training.algorithms.viterbi import count_uses

both = pytest.mark.parametrize("algorithm", ["sentencepiece-bpe", "unigram"])

NOTES = clinical_notes(400)
ODD = ["tab\tand\r\nline\n\n    indented nul\x00inside ▁marked a▁b ▅ <s> x < 0x41 > Sjögren ÉTÉ"] * 30
MIXED = NOTES[:200] + documents(zh=200, th=200, ta=100) + ODD
TERMS = (
    "Sjögren",
    "IL-6",
    "res judicata",
    "42 U.S.C. § 1983",
    "heart failure",
    "naloxone",
    "statin",
    "心肌梗死",
)
VARIANTS = {
    "default": {},
    "textbook": {"focus": 0, "balance": "none"},
    "glossary": {"terms": (*TERMS, lexicon("zh")[2], lexicon("zh")[2] + lexicon("zh")[0])},
    "no fallback": {"byte_fallback": False, "split_pattern": "gpt4"},
    "lowercase": {"lowercase": True, "special_tokens": ["[PAD]", "[UNK]", "<|user|>"]},
}


@cache
def trained(algorithm, variant="default"):
    return train(MIXED, algorithm=algorithm, vocab_size=1500, **VARIANTS[variant])


def processor(result):
    return SentencePieceProcessor(model_proto=result.files["tokenizer.model"])


def awkward_texts(result, count=300):
    """Return texts of entries in any order, among characters that have none."""
    rng = random.Random(0)
    parts = [entry.replace("▁", " ") for entry in result.vocabulary.entries[result.vocabulary.fixed :]]
    odd = [" ", "  ", "\n", "\t", "\x00", "<0x41>", "µ", "🩺", "É", "\u0301", "\ufffd", *TERMS]
    return [
        "".join(rng.choice(rng.choice([parts, odd])) for _ in range(rng.randint(0, 12))) for _ in range(count)
    ]


@both
@pytest.mark.parametrize("variant", VARIANTS)
def test_both_files_give_the_same_ids(algorithm, variant):
    result = trained(algorithm, variant)
    tokenizer, model = result.tokenizer.tokenizer, processor(result)
    assert tokenizer.get_vocab_size() == len(model) == 1500
    for text in [*NOTES[300:], *sentences("zh", 50), *awkward_texts(result), "literal ▁ mark", "<0x41>"]:
        assert tokenizer.encode(text).ids == model.encode(text)


@both
def test_both_files_agree_on_a_very_long_text(algorithm):
    result, text = trained(algorithm), " ".join(clinical_notes(1500, seed=1))
    assert result.tokenizer.tokenizer.encode(text).ids == processor(result).encode(text)


@both
@settings(max_examples=150)
@given(
    parts=st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="▁"))
        | st.sampled_from([" ", "<s>", "</s>", "<0x41>", "心肌梗死", "heart failure"])
    )
)
def test_any_text_round_trips_without_unknowns(algorithm, parts):
    result, text = trained(algorithm, "glossary"), "".join(parts)
    tokenizer, model = result.tokenizer.tokenizer, processor(result)
    ids = tokenizer.encode(text).ids
    assert result.tokenizer.layout.unknown_id not in ids
    assert tokenizer.decode(ids, skip_special_tokens=False) == text == model.decode(model.encode(text))


@pytest.mark.parametrize("fields", [{"normalization": "nfc"}, {"normalization": "nfkc", "lowercase": True}])
def test_the_model_normalises_as_tokenizer_json_does(fields):
    result = train(MIXED, algorithm="sentencepiece-bpe", vocab_size=900, **fields)
    for text in ["Sjo\u0308gren E\u0301TE\u0301", "ﬁbrosis Ａ１ 10⁹/L ｶﾞ", "\u1112\u1161\u11ab İ"]:
        assert result.tokenizer.tokenizer.encode(text).ids == processor(result).encode(text)


@both
def test_the_model_knows_the_roles_of_special_tokens(algorithm):
    usual, own = processor(trained(algorithm)), processor(trained(algorithm, "lowercase"))
    assert (usual.unk_id(), usual.bos_id(), usual.eos_id(), usual.pad_id()) == (0, 1, 2, 3)
    assert (own.unk_id(), own.bos_id(), own.eos_id(), own.pad_id()) == (1, -1, -1, 0)


@both
def test_terms_are_one_token(algorithm):
    result = trained(algorithm, "glossary")
    assert not result.vocabulary.term_reasons
    for term in TERMS:
        assert f" {term}" in segment(result, f"gave {term} today")
        assert term in segment(result, f"noted\n{term}, and more")
        assert segment(result, term) == [term]


@both
def test_terms_that_cannot_be_pieces_have_reasons(algorithm):
    result = train(NOTES[:50], terms=["<0x41>", "a<s>b", "naloxone"], algorithm=algorithm, vocab_size=500)
    assert sorted(result.vocabulary.term_reasons) == ["<0x41>", "a<s>b"]


@both
def test_character_coverage_leaves_rare_characters_to_bytes(algorithm):
    texts = [*NOTES[:100], "5 µg"]
    for coverage, tokens in ((0.9995, ["<0xC2>", "<0xB5>"]), (1, ["µ"])):
        result = train(texts, algorithm=algorithm, vocab_size=500, character_coverage=coverage)
        assert result.tokenizer.tokenizer.encode("µ").tokens == ["▁", *tokens]


@both
@pytest.mark.parametrize("focus", [0, 0.5])
def test_small_sizes_and_small_corpora(algorithm, focus):
    han = "".join(chr(0x4E00 + index) for index in range(500))
    trimmed = train([han], algorithm=algorithm, vocab_size=100, byte_fallback=False, focus=focus)
    assert len(trimmed.vocabulary.entries) == 100 and "rarest characters" in trimmed.warnings[0]
    assert len(train(NOTES[:5], algorithm=algorithm, vocab_size=261, focus=focus).vocabulary.entries) == 261
    for text in ("One short sentence.", "a", "\x00"):
        assert "of the 32,000 entries" in train([text], algorithm=algorithm, focus=focus).warnings[-1]


@both
def test_limits_on_length_and_frequency_hold(algorithm):
    texts = [*NOTES[:100], "zzqzzq xzzqzzq"]
    result = train(texts, algorithm=algorithm, max_token_length=5, min_frequency=5, character_coverage=1)
    learned = result.vocabulary.entries[result.vocabulary.fixed :]
    assert max(map(len, learned)) == 5
    assert not [entry for entry in learned if "q" in entry]


@both
def test_focus_keeps_more_jargon_whole(algorithm):
    rare = [
        f"{note} {word}" for note, word in zip(NOTES, [f"{it}ic" for it in JARGON.split()] * 4, strict=False)
    ]

    def whole(focus):
        result = train(NOTES[100:] + rare, algorithm=algorithm, vocab_size=900, focus=focus)
        return sum(len(segment(result, f"{word}ic")) == 1 for word in JARGON.split())

    assert whole(0.8) == len(JARGON.split()) > whole(0)


def test_textbook_unigram_is_as_short_as_sentencepieces_own():
    model, unseen = io.BytesIO(), NOTES[300:]
    SentencePieceTrainer.Train(
        sentence_iterator=iter(NOTES[:300]),
        model_writer=model,
        vocab_size=1000,
        byte_fallback=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        minloglevel=2,
    )
    theirs = SentencePieceProcessor(model_proto=model.getvalue()).encode(unseen)
    ours = processor(train(NOTES[:300], algorithm="unigram", vocab_size=1000, focus=0)).encode(unseen)
    assert sum(map(len, ours)) <= 1.01 * sum(map(len, theirs))


@both
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux to take cores away")
def test_the_files_do_not_depend_on_the_cores(algorithm):
    expected, cores = trained(algorithm).files, os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        again = train(MIXED, algorithm=algorithm, vocab_size=1500).files
    finally:
        os.sched_setaffinity(0, cores)
    assert all(again[name] == expected[name] for name in ("tokenizer.json", "tokenizer.model"))


def test_cancelling_ends_sentencepieces_process(monkeypatch):
    children, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: children.append(start(*a, **k)) or children[-1])

    def cancel(stage, done):
        if children:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(MIXED, algorithm="unigram", vocab_size=1500, progress=cancel)
    assert children[0].returncode not in (None, 0)


@given(
    longer=st.dictionaries(st.text("abc", min_size=2, max_size=4), st.integers(-12, -1), max_size=12),
    word=st.text("abc", min_size=1, max_size=12),
)
def test_the_viterbi_segmentation_is_that_of_the_tokenizers_library(longer, word):
    scores = {"a": -3, "b": -4, "c": -5, **longer}

    def spelled(strings):
        points, offsets = WordCounts.of(dict.fromkeys(strings, 1)).characters()
        return points.copy(), offsets

    _, matches = find_matches(spelled(scores), spelled([word]))
    uses = count_uses(
        matches, np.ones(1), np.array([*scores.values()], float), np.ones(len(scores), bool), True
    )
    ids = [token.id for token in models.Unigram([*scores.items()], None, False).tokenize(word)]
    assert uses.tolist() == np.bincount(ids, minlength=len(scores)).tolist()
