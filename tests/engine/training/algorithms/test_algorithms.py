"""These tests check what every algorithm promises, through the whole pipeline and the exported file."""

import json
import random
from collections import Counter
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models

from support.corpora import clinical_notes
from support.languages import ALGORITHMS, segment, train
from wholeword.errors import SpecError
from wholeword.training.merges import reference

NOTES = clinical_notes()
LOSSLESS = ["bpe", "sentencepiece-bpe", "unigram"]
LIKE_THE_NOTES = st.text("aeioubdfgklmnprstvzx", min_size=1, max_size=20)


@cache
def trained(algorithm, focus=0):
    return train(NOTES, algorithm=algorithm, vocab_size=900, focus=focus)


@pytest.mark.parametrize("focus", [0, 0.5])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_size_includes_special_tokens(algorithm, focus):
    special = ["<unk>", "[CLS]", "[SEP]", "<|note|>", "<|end|>"]
    result = train(NOTES, algorithm=algorithm, vocab_size=1000, special_tokens=special, focus=focus)
    tokenizer = result.tokenizer.tokenizer
    assert sorted(tokenizer.get_vocab().values()) == list(range(1000))
    assert [tokenizer.token_to_id(token) for token in special] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_sentence_gives_the_size_reached_and_why(algorithm):
    result = train(["The patient was given naloxone."], algorithm=algorithm)
    size = result.tokenizer.tokenizer.get_vocab_size()
    assert any(f"has {size} of the 32,000 entries" in warning for warning in result.warnings)


@pytest.mark.parametrize("algorithm", ["char-bpe", "wordpiece"])
def test_a_large_alphabet_is_trimmed_with_a_warning(algorithm):
    result = train(
        [" ".join(chr(0x4E00 + index) for index in range(500))], algorithm=algorithm, vocab_size=100
    )
    assert result.tokenizer.tokenizer.get_vocab_size() == 100
    assert any("rarest characters were left out" in warning for warning in result.warnings)


def test_a_size_below_the_bytes_is_refused_with_the_smallest_that_works():
    with pytest.raises(SpecError, match="smallest size that works is 258"):
        train(NOTES, vocab_size=100)
    assert train(NOTES, vocab_size=258).tokenizer.tokenizer.get_vocab_size() == 258


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_fragment_of_a_special_token_is_learned(algorithm):
    texts = [f"{note}<|QWQW|>" * 3 for note in NOTES[:60]]
    result = train(texts, algorithm=algorithm, vocab_size=700, special_tokens=["<|QWQW|>"])
    assert [entry for entry in result.vocabulary.entries if "QW" in entry or "<|" in entry] == ["<|QWQW|>"]


@pytest.mark.parametrize("algorithm", ["bpe", "char-bpe", "wordpiece"])
def test_ties_give_the_same_bytes_whatever_the_order_and_the_threads(algorithm, monkeypatch):
    words, files = ["ab", "cd", "ef", "gh", "ij"] * 400, []
    for run in range(20):
        monkeypatch.setattr("wholeword.native.threads.usable_cores", lambda run=run: 1 + run % 4)
        random.Random(run).shuffle(words)
        files.append(train(words, algorithm=algorithm, focus=0).files["tokenizer.json"])
    assert len(set(files)) == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_recorded_spec_gives_the_same_files(algorithm):
    first = trained(algorithm, 0.5)
    assert train(NOTES, **first.spec.model_dump()).files == first.files


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
def test_a_million_letters_without_a_space_train(algorithm):
    genome = "".join(random.Random(0).choices("ACGT", k=1_000_000))
    result = train([genome], algorithm=algorithm, vocab_size=600)
    assert len(result.vocabulary.entries) == 600
    assert "".join(segment(result, genome[:6000])) == genome[:6000]


@pytest.mark.parametrize("algorithm", LOSSLESS)
@given(text=st.text(st.characters(exclude_categories=["Cs"], exclude_characters="▁")))
def test_any_text_round_trips(algorithm, text):
    tokenizer = trained(algorithm, 0.5).tokenizer.tokenizer
    for each in (text, f"dose 5 µg{text}10⁹/L 🙂\x00"):
        ids = tokenizer.encode(each, add_special_tokens=False).ids
        assert tokenizer.decode(ids, skip_special_tokens=False) == each


def test_wordpiece_has_one_unknown_for_a_word_and_berts_template():
    tokenizer = trained("wordpiece").tokenizer.tokenizer
    assert tokenizer.encode("the naloxµne", "dose").tokens == [
        "[CLS]",
        "the",
        "[UNK]",
        "[SEP]",
        "dose",
        "[SEP]",
    ]


def test_char_bpe_joins_the_marker_to_the_last_letter():
    result = train(["low low low lower lowest newest"], algorithm="char-bpe", focus=0)
    assert list(result.vocabulary.merges.pairs())[:2] == [("l", "o"), ("w", "e")]
    assert result.tokenizer.tokenizer.encode("low", add_special_tokens=False).tokens == ["low</w>"]


def test_hash_signs_survive_the_plain_files(tmp_path):
    texts = [f"### Title\n##a #b #version {note}" for note in NOTES[:80]]
    for algorithm, files in (("bpe", ["vocab.json", "merges.txt"]), ("wordpiece", ["vocab.txt"])):
        result = train(texts, algorithm=algorithm, vocab_size=600)
        result.save(tmp_path / algorithm)
        reloaded = Tokenizer.from_buffer(result.files["tokenizer.json"])
        model = models.BPE if algorithm == "bpe" else models.WordPiece
        reloaded.model = model.from_file(*(str(tmp_path / algorithm / name) for name in files))
        assert reloaded.encode(texts[0]).ids == result.tokenizer.tokenizer.encode(texts[0]).ids


@pytest.mark.parametrize("rule", ["frequency", "likelihood", "ratio"])
def test_without_focus_the_pipeline_is_the_reference_trainer(rule):
    notes = NOTES[:10]
    result = train(notes, vocab_size=358, focus=0, merge_rule=rule)
    split = result.tokenizer.tokenizer.pre_tokenizer.pre_tokenize_str
    words = Counter(tuple(note[start:end].encode()) for note in notes for _, (start, end) in split(note))
    ids = {entry: index for index, entry in enumerate(result.vocabulary.entries[2:])}
    merges = [(ids[it.left], ids[it.right], it.occurrences, it.score) for it in result.vocabulary.merges]
    assert merges == reference.train(words, 256, 100, rule)


@pytest.mark.parametrize("focus", [0, 0.5])
@given(word=LIKE_THE_NOTES)
def test_the_reference_bpe_encoder_agrees_with_the_library(focus, word):
    result = trained("bpe", focus)
    ids = {entry: index for index, entry in enumerate(result.vocabulary.entries[2:])}
    pairs = [(ids[merge.left], ids[merge.right]) for merge in result.vocabulary.merges]
    symbols = encode_bpe(tuple(f" {word}".encode()), pairs, 256)
    assert [symbol + 2 for symbol in symbols] == result.tokenizer.tokenizer.encode(f" {word}").ids


@pytest.mark.parametrize("focus", [0, 0.5])
@given(word=LIKE_THE_NOTES | LIKE_THE_NOTES.map("{}ж".format))
def test_the_reference_wordpiece_encoder_agrees_with_the_library(focus, word):
    result = trained("wordpiece", focus)
    expected = result.tokenizer.tokenizer.encode(word, add_special_tokens=False).tokens
    assert encode_wordpiece(word, set(result.vocabulary.entries)) == expected


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("focus", [0, 0.5])
def test_min_documents_keeps_one_documents_words_out(algorithm, focus):
    texts = [*NOTES[:100], "seen qyqyqy " * 300]
    for min_documents, is_learned in ((1, True), (2, False)):
        result = train(texts, algorithm=algorithm, vocab_size=700, min_documents=min_documents, focus=focus)
        assert any("qy" in entry for entry in result.vocabulary.entries) == is_learned


@pytest.mark.parametrize("algorithm", ["bpe", "wordpiece"])
def test_max_token_length_and_min_frequency_hold(algorithm):
    result = train(NOTES, algorithm=algorithm, max_token_length=5, min_frequency=4)
    learned = result.vocabulary.entries[result.vocabulary.fixed :]
    assert max(len(entry.removeprefix("##")) for entry in learned) == 5
    assert min(merge.occurrences for merge in result.vocabulary.merges) == 4


def test_a_weight_decides_how_much_a_corpus_counts():
    other = ["wyquwy joyjoy"] * 3
    for weight, pieces in ((1, 7), (500, 1)):
        corpora = [{"id": "notes"}, {"id": "other", "weight": weight}]
        assert (
            len(segment(train(NOTES, others=[other], corpora=corpora, vocab_size=400), " joyjoy")) == pieces
        )


@pytest.mark.parametrize(
    ("preset", "text", "words"),
    [
        ("general", "BRCA1 2.5 mg", ["BRCA", "1", " 2", ".", "5", " mg"]),
        ("medical", "BRCA1 IL-6 2.5 mg", ["BRCA1", " IL-6", " 2.5", " mg"]),
        ("legal", "42 U.S.C. 12 F.3d", ["42", " U.S.C.", " 12", " F.3d"]),
    ],
)
def test_presets_split_their_domains_notation(preset, text, words):
    assert segment(train([text] * 5, preset=preset), text) == words


def test_lowercase_is_part_of_the_exported_file():
    result = train(NOTES, lowercase=True, vocab_size=600)
    assert json.loads(result.files["tokenizer.json"])["normalizer"] == {"type": "Lowercase"}
    assert segment(result, "gave NALOXONE")[-1] == " NALOXONE"


def encode_bpe(word, merges, alphabet_size):
    """Encode a word by applying the merges in the order in which they were learned."""
    for rank, pair in enumerate(merges):
        word = reference.replace(word, pair, alphabet_size + rank)
    return word


def encode_wordpiece(word, entries, unknown="[UNK]"):
    """Encode a word by taking the longest entry that fits each time. WordPiece does not use its merges."""
    pieces = []
    while word:
        marker = "##" if pieces else ""
        length = next((size for size in range(len(word), 0, -1) if marker + word[:size] in entries), 0)
        if not length:
            return [unknown]
        pieces.append(marker + word[:length])
        word = word[length:]
    return pieces
