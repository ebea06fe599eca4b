import json
import re
from collections import Counter
from functools import cache

import pytest
from tokenizers import Tokenizer, models

from support.bases import GENERAL_TEXT, edited, ids_of, run_spec, small
from support.consumers.makers import MAKERS
from support.corpora import clinical_notes, corpus_of
from support.derived import NOTES, assert_same_pipeline, base, derive, tokens_of
from wholeword.corpus.counting.count import count_corpus
from wholeword.errors import SpecError, TokenizerError
from wholeword.formats.encoding.words import WORD_ID, word_splitter
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.bases.split import BaseSplit
from wholeword.operations.operation import OperationInputs
from wholeword.progress import silent
from wholeword.spec import Spec
from wholeword.training.algorithms import unigram

BASES = [*MAKERS, "bpe", "bert", "t5", "unigram", "llama-style", "char-bpe", "clip-style"]
TERMS = ["dexmedetomidine", "renal sirolimus"]
UNSEEN = clinical_notes(150, seed=1)[120:]


def size_for(name):
    return 1000 + len(base(name).layout.added)


@cache
def retrained(name):
    return derive("like", base(name), terms=TERMS, vocab_size=size_for(name))


@pytest.mark.parametrize("name", BASES)
def test_only_the_vocabulary_is_new(name):
    result = retrained(name)
    assert_same_pipeline(result, base(name))
    assert result.tokenizer.tokenizer.get_vocab_size() == len(result.vocabulary.entries) == size_for(name)
    assert not any(result.tokenizer.layout.unknown_id in ids for ids in ids_of(result.tokenizer, NOTES[:-1]))


@pytest.mark.parametrize("name", BASES)
def test_a_term_that_the_corpus_lacks_is_whole_and_so_is_each_word_of_a_longer_one(name):
    result = retrained(name)
    [plain, term, longer] = tokens_of(result.tokenizer, "the", "the dexmedetomidine", "the renal sirolimus")
    assert len(term) == len(plain) + 1
    # Only a base without a split lets an entry reach across a space.
    words = 1 if name == "llama-style" else 2
    assert len(longer) == len(plain) + words
    assert ("several words" in result.vocabulary.term_reasons.get(TERMS[1], "")) == (words > 1)


@pytest.mark.parametrize("name", [*MAKERS, "bpe", "llama-style"])
def test_a_base_of_bytes_still_spells_any_text(name):
    old, new = (each.tokenizer for each in (base(name), retrained(name).tokenizer))
    for text in AWKWARD_TEXTS:
        assert new.decode(new.encode(text).ids) == old.decode(old.encode(text).ids)


def test_a_byte_level_base_with_end_markers_gets_every_byte_in_both_positions():
    vocab = retrained("clip-style").tokenizer.layout.vocab
    assert sum(len(entry) == 1 and f"{entry}</w>" in vocab for entry in vocab) == 256


@pytest.mark.parametrize("name", [*BASES, "smollm2"])
def test_the_counts_are_those_of_the_words_that_the_library_finds_in_running_text(name):
    texts, split = [*NOTES[-5:], "It's 12,345.6 mg/kg...\tthen\nA  b (c) हिन्दी ﬁne ¼"], BaseSplit(base(name))
    texts += ["m² x  7\n\n8th (٣) 1's"] * (name == "smollm2")
    inputs = OperationInputs([corpus_of(texts)], None, None, base(name), None, count_corpus)
    [text] = split.count(Spec(holdout=0), inputs, silent)
    counted = Counter(dict(zip(map(split.spell, text.counts.words()), text.counts.occurrences, strict=True)))
    encodings = word_splitter(base(name)).encode_batch(texts)
    words = (
        word for it in encodings for word, kind in zip(it.tokens, it.ids, strict=True) if kind == WORD_ID
    )
    assert counted == Counter(part for word in words for part in re.split(r"(?<=[^▁\s])(?=▁)", word))


@pytest.mark.parametrize("kind", ["bpe", "wordpiece", "unigram"])
def test_it_needs_no_more_tokens_than_the_librarys_own_trainer(kind):
    """`small` is what Hugging Face's trainer makes of that text at that size."""
    result = derive("like", small(kind), GENERAL_TEXT, vocab_size=600, focus=0)
    ours, theirs = (sum(map(len, ids_of(each, UNSEEN))) for each in (result.tokenizer, small(kind)))
    assert ours <= 1.02 * theirs


def test_focus_keeps_more_jargon_whole_and_the_report_audits_what_was_learned():
    plain, focused = (
        derive("like", small("unigram"), vocab_size=400, focus=focus, holdout=0.2, report=True)
        for focus in (0, 1)
    )
    assert (
        focused.report.corpus.measurements[0].jargon.whole > plain.report.corpus.measurements[0].jargon.whole
    )
    assert focused.report.extension is None and focused.report.trim is None
    assert {row.kind for row in focused.evaluation.entries} == {"special", "alphabet", "learned"}
    assert not any("moved" in warning for warning in focused.warnings)
    assert focused.report.sizes.points[0].vocab_size < 400


def test_unigram_keeps_to_its_size_if_the_library_returns_a_piece_too_many(monkeypatch):
    """It does so on large corpora, in place of a rare character."""
    learn = unigram.learn_pieces

    def learn_one_more(alphabet, words, seeds, limit, progress):
        return learn(alphabet, words, seeds, limit + 1, progress)

    monkeypatch.setattr(unigram, "learn_pieces", learn_one_more)
    assert len(derive("like", small("unigram"), vocab_size=150, focus=0).vocabulary.entries) == 150


def test_special_tokens_are_appended_and_the_recorded_spec_gives_the_same_bytes():
    result = derive("like", small("wordpiece"), vocab_size=400, special_tokens=["<PHI>", "[SEP]"])
    assert result.vocabulary.entries[:5] == ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "<PHI>"]
    assert tokens_of(result.tokenizer, "a<PHI>") == [["a", "<PHI>"]]
    assert "<PHI>" in json.loads(result.files["tokenizer_config.json"])["additional_special_tokens"]
    assert derive("like", small("wordpiece"), **result.spec.model_dump()).files == result.files


def test_spellings_of_a_name_in_one_document_do_not_count_as_several_documents():
    texts = [*NOTES, "Mr Zyxwarq. Zyxwarq, (Zyxwarq) and Zyxwarq; " * 30]
    lower = edited(small("bpe"), lambda document: document.update(normalizer={"type": "Lowercase"}))
    for min_documents, is_learned in ((1, True), (2, False)):
        result = derive("like", lower, texts, vocab_size=700, focus=0, min_documents=min_documents)
        assert any("yxw" in entry for entry in result.vocabulary.entries) == is_learned


def test_an_added_token_that_is_also_a_byte_has_one_id():
    library = Tokenizer.from_buffer(small("bpe").definition)
    library.add_tokens(["%", "<think>"])
    old = LoadedTokenizer("added", library.to_str().encode())
    result = derive("like", old, vocab_size=400)
    assert sorted(result.tokenizer.tokenizer.get_vocab().values()) == list(
        range(len(result.vocabulary.entries))
    )
    assert tokens_of(result.tokenizer, "5%<think>") == [["5", "%", "<think>"]]


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        ("bpe", {"lowercase": True}, "`lowercase` cannot be set with `like`"),
        ("bpe", {"new_tokens": 5}, "`new_tokens` cannot be set with `like`"),
        ("bpe", {"trim": "base"}, "`like` and `trim` cannot be set together"),
        ("bpe", {"algorithm": "unigram"}, "is bpe, so the result cannot be unigram"),
        ("bpe", {"vocab_size": 100}, "cannot hold 1 special tokens"),
        ("bpe", {"character_coverage": 0.9}, "covers every character"),
        ("unigram", {"merge_rule": "ratio"}, "makes no merges"),
        ("wordpiece", {"word_entries": True}, "needs a byte-level bpe base"),
    ],
)
def test_a_field_that_cannot_work_is_refused(kind, fields, message):
    with pytest.raises(SpecError, match=message):
        derive("like", small(kind), **fields)


def test_a_base_that_training_cannot_imitate_is_refused():
    words = Tokenizer(models.WordLevel({"a": 0, "<unk>": 1}, unk_token="<unk>"))
    with pytest.raises(TokenizerError, match="no subwords"):
        derive("like", LoadedTokenizer("words", words.to_str().encode()))
    marked = edited(small("wordpiece"), lambda it: it["model"].update(continuing_subword_prefix="@@"))
    with pytest.raises(TokenizerError, match="marks its pieces with '@@'"):
        derive("like", marked)


@pytest.mark.parametrize("kind", ["phrases", "bpe", "wordpiece"])
def test_the_terms_and_phrases_in_a_bases_pattern_are_left_out(kind):
    fields = {"extend": small("bpe"), "new_tokens": 60, "phrases": 1}
    old = run_spec(NOTES, ["okafor clause"], **fields if kind == "phrases" else {"algorithm": kind}).tokenizer
    assert b"okafor clause" in old.definition
    result = derive("like", old, vocab_size=600)
    assert b"okafor" not in result.tokenizer.definition
    assert any("lists its own terms" in warning for warning in result.warnings)
    split = result.tokenizer.tokenizer.pre_tokenizer.pre_tokenize_str
    assert all(len(split(note)) >= len(note.split()) for note in NOTES)
