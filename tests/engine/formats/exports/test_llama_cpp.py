"""These tests hold the rules of the llama.cpp row against the real converter and `llama-tokenize`."""

import ast
import re
from functools import cache

import pytest

from support.bases import base, edited, ids_of, run_spec, save
from support.consumers.llama_cpp import CONVERTER, convert, installed, llama_ids
from support.corpora import clinical_notes
from support.tiny_models import TINY, transformers
from wholeword.formats.exports.converter_probe import KNOWN_HASHES, PROBE
from wholeword.formats.exports.llama_cpp import llama_cpp_check
from wholeword.formats.exports.sentencepiece_model import converter_files

pytestmark = installed

NOTES = [*clinical_notes(60), *["He's had IL-6 and heart failure, so WE'LL give naloxone 12345 times.\n"] * 5]
PLAIN = " ".join([*clinical_notes(3, seed=3), NOTES[-1], "Sjögren"]).replace("\n", " ")
TEXT = f"{NOTES[-1]}{PLAIN}  a\n\n\tb 心肌梗死 😀 \ufb01 e\u0301 (x)\r\n."
GPT4 = {"split_pattern": "gpt4", "normalization": "none"}
GPT2 = GPT4 | {"split_pattern": "gpt2"}
PIECES = {"algorithm": "sentencepiece-bpe", "normalization": "none"}


def as_xlm_r(document):
    """Start with XLM-R's special tokens. Its real tokenizer takes too long to extend and convert."""
    special, (unknown,) = ["<s>", "<pad>", "</s>", "<unk>"], document["added_tokens"]
    document["added_tokens"] = [unknown | {"id": at, "content": it} for at, it in enumerate(special)]
    document["model"]["vocab"][:1] = [[it, 0.0] for it in special]
    document["model"]["unk_id"] = 3


@cache
def extended(name):
    tokenizer = edited(base("unigram"), as_xlm_r) if name == "xlm-r-style" else base(name)
    return run_spec(NOTES, ["naloxone"], tokenizer, new_tokens=60)


def row_of(result):
    (row,) = (check for check in result.checks if check.format == "llama.cpp")
    return row


def vocabulary_in(
    folder, result, architecture="LlamaForCausalLM", *, pre=None, with_model_file=True, padding=3
):
    """Convert only the tokenizer, beside the config of a model whose table is padded."""
    save({name: result.files[name] for name in ("tokenizer.json", "tokenizer_config.json")}, folder)
    save(converter_files(result.tokenizer) if with_model_file else {}, folder)
    config = getattr(transformers, architecture).config_class
    sizes = {"n_positions": 64, "n_ctx": 64, "decoder_start_token_id": 0} | TINY
    size = result.tokenizer.tokenizer.get_vocab_size() + padding
    config(vocab_size=size, architectures=[architecture], **sizes).save_pretrained(folder)
    return convert(folder, "--vocab-only", pre=pre)


def agrees(model, result, text=TEXT):
    return llama_ids(model, text) == ids_of(result.tokenizer, [text])[0]


def test_the_probe_and_the_hashes_are_the_converters():
    source = (CONVERTER / "conversion/base.py").read_text("utf-8")
    assert ast.literal_eval(re.search(r"chktxt = (.*)", source)[1]) == PROBE
    assert sorted(set(re.findall(r'if chkhsh == "(\w{8})', source))) == KNOWN_HASHES.split()


def test_the_row_never_claims_that_llama_cpp_ran():
    result = extended("gpt2")
    row = row_of(result)
    assert (row.outcome, row.status, row.files, row.loaded_by, row.texts) == (
        "expected",
        "withheld",
        [],
        "",
        0,
    )
    assert "llama.cpp was not run" in row.note
    assert "| llama.cpp | expected |" in result.files["README.md"].decode()


@pytest.mark.parametrize(
    ("fields", "pre"),
    [
        (GPT2, "gpt-2"),
        (GPT4, "dbrx"),
        (GPT4 | {"word_entries": True}, "llama-bpe"),
    ],
)
def test_a_new_vocabulary_runs_under_the_name_that_its_row_gives(tmp_path, fields, pre):
    result = run_spec(NOTES, vocab_size=700, **fields)
    assert row_of(result).expected and f"`{pre}`" in row_of(result).note
    with pytest.raises(NotImplementedError, match="not recognized"):
        vocabulary_in(tmp_path / "model", result)
    assert agrees(vocabulary_in(tmp_path / "model", result, pre=pre), result)


@pytest.mark.parametrize(
    ("fields", "closest", "advice"),
    [
        ({}, "gpt-2", "`split_pattern` `gpt4`"),
        ({"phrases": 0.2}, "gpt-2", "lacks this split pattern"),
        (GPT4 | {"terms": ["IL-6", "heart failure"]}, "llama-bpe", "keeps glossary terms whole"),
        (GPT4 | {"normalization": "nfc"}, "dbrx", "no normaliser"),
        (GPT4 | {"lowercase": True}, "dbrx", "no normaliser"),
        (GPT2 | {"terms": ["Sjögren"]}, "gpt-2", "ignore_merges"),
        (PIECES | {"lowercase": True}, None, "no `lowercase`"),
        (PIECES | {"terms": ["心肌梗死"]}, None, "without those terms"),
    ],
)
def test_what_the_row_calls_unsupported_gets_other_ids(tmp_path, fields, closest, advice):
    result = run_spec(NOTES, vocab_size=700, **fields)
    assert row_of(result).outcome == "unsupported" and advice in row_of(result).note
    assert not agrees(vocabulary_in(tmp_path / "model", result, pre=closest), result)


def test_wordpiece_runs_only_with_the_split_of_an_uncased_bert(tmp_path):
    cased = extended("wordpiece")
    assert "uncased BERT" in row_of(cased).note and not row_of(cased).expected
    assert not agrees(vocabulary_in(tmp_path / "cased", cased, "BertModel", pre="bert-bge"), cased, PLAIN)
    lowered = edited(base("wordpiece"), lambda document: document["normalizer"].update(lowercase=True))
    uncased = run_spec(NOTES, (), lowered, new_tokens=60)
    assert "`bert-bge`" in row_of(uncased).note and row_of(uncased).expected
    assert agrees(vocabulary_in(tmp_path / "uncased", uncased, "BertModel", pre="bert-bge"), uncased, PLAIN)


def test_character_bpe_is_unsupported():
    assert "lacks this algorithm" in llama_cpp_check(base("char-bpe"), []).note


@pytest.mark.parametrize(
    ("name", "architecture"),
    [
        ("gpt2", "GPT2LMHeadModel"),
        ("llama-style", "LlamaForCausalLM"),
        ("t5", "T5ForConditionalGeneration"),
        ("xlm-r-style", "XLMRobertaModel"),
    ],
)
def test_an_extension_gives_our_ids(tmp_path, name, architecture):
    result = extended(name)
    assert row_of(result).expected
    assert agrees(vocabulary_in(tmp_path / "model", result, architecture), result)


@pytest.mark.parametrize(
    ("name", "architecture", "runs"),
    [("gpt2", "GPT2LMHeadModel", False), ("llama-style", "LlamaForCausalLM", True)],
)
def test_an_extensions_phrases_run_only_where_they_need_no_pattern(tmp_path, name, architecture, runs):
    result = run_spec(NOTES, ["heart failure"], base(name), new_tokens=60, phrases=0.5)
    model = vocabulary_in(tmp_path / "model", result, architecture)
    assert row_of(result).expected == agrees(model, result) == runs


@pytest.mark.parametrize("terms", [[], ["IL-6", "heart failure", "Sjögren"]])
def test_a_new_sentencepiece_bpe_gives_our_ids(tmp_path, terms):
    result = run_spec(NOTES, terms, vocab_size=700, **PIECES)
    assert row_of(result).expected
    assert agrees(vocabulary_in(tmp_path / "model", result), result)


def test_the_sentencepiece_family_needs_its_model_file(tmp_path):
    with pytest.raises(FileNotFoundError):
        vocabulary_in(tmp_path / "t5", extended("t5"), "T5ForConditionalGeneration", with_model_file=False)
    result = extended("llama-style")
    assert not agrees(vocabulary_in(tmp_path / "llama", result, with_model_file=False, padding=0), result)


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_a_new_unigram_gives_our_ids_only_without_byte_fallback(tmp_path, byte_fallback):
    result = run_spec(
        NOTES, vocab_size=700, **PIECES | {"algorithm": "unigram", "byte_fallback": byte_fallback}
    )
    model = vocabulary_in(tmp_path / "model", result, "T5ForConditionalGeneration")
    assert row_of(result).expected == agrees(model, result) == (not byte_fallback)
