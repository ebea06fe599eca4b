"""This module provides other people's tokenizers: published ones, and small ones made by their libraries."""

import io
import json
from functools import cache

import pytest
import sentencepiece
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from support.corpora import clinical_notes, corpus_of
from wholeword.corpus.glossary import Glossary, Term
from wholeword.errors import FetchError
from wholeword.formats.imports.hub import fetch_tokenizer
from wholeword.formats.imports.load import import_tokenizer
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Inputs
from wholeword.pipeline import run_training
from wholeword.spec import Spec

REPOSITORIES = {
    "gpt2": "openai-community/gpt2",
    "roberta": "FacebookAI/roberta-base",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "modernbert": "answerdotai/ModernBERT-base",
    "bert": "google-bert/bert-base-uncased",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
}
GENERAL_TEXT = [
    *clinical_notes(60, seed=99),
    "abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ 0123456789-,",
]


@cache
def published(name):
    try:
        return fetch_tokenizer(REPOSITORIES.get(name, name))
    except FetchError as error:
        pytest.skip(error.message)


@cache
def sentencepiece_model(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for text in GENERAL_TEXT for line in text.splitlines()),
        model_writer=model,
        **{"vocab_size": 600, "character_coverage": 1, "num_threads": 1, "minloglevel": 2} | options,
    )
    return model.getvalue()


LLAMA_OPTIONS = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
    "split_digits": True,
}


@cache
def llama_style():
    """Return a small tokenizer with the SentencePiece settings of Llama 2, which is gated."""
    config = {"add_bos_token": True, "chat_template": "{% for m in messages %}[{{ m.content }}]{% endfor %}"}
    files = {
        "tokenizer.model": sentencepiece_model(**LLAMA_OPTIONS),
        "tokenizer_config.json": json.dumps(config).encode(),
    }
    return import_tokenizer("llama-style", files)


@cache
def small(kind):
    """Train a small `bpe`, `char-bpe`, `wordpiece` or `unigram` tokenizer with Hugging Face's trainers."""
    common = {"vocab_size": 600, "show_progress": False}
    if kind == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(special_tokens=["<|endoftext|>"], initial_alphabet=alphabet, **common)
    elif kind == "char-bpe":
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>", end_of_word_suffix="</w>"))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.BPEDecoder()
        trainer = trainers.BpeTrainer(special_tokens=["<unk>"], end_of_word_suffix="</w>", **common)
    elif kind == "wordpiece":
        tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.decoder = decoders.WordPiece()
        trainer = trainers.WordPieceTrainer(special_tokens=["[UNK]", "[CLS]", "[SEP]", "[PAD]"], **common)
    else:
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        trainer = trainers.UnigramTrainer(special_tokens=["<unk>"], unk_token="<unk>", **common)
    tokenizer.train_from_iterator(GENERAL_TEXT, trainer)
    return LoadedTokenizer(kind, tokenizer.to_str().encode())


def base(name):
    if name in REPOSITORIES:
        return published(name)
    return llama_style() if name == "llama-style" else small(name)


def edited(tokenizer, change):
    """Return a copy of the tokenizer whose `tokenizer.json` was edited by `change`."""
    document = json.loads(tokenizer.definition)
    change(document)
    return LoadedTokenizer(tokenizer.name, json.dumps(document).encode(), tokenizer.config)


def ids_of(tokenizer, texts):
    return [each.ids for each in tokenizer.tokenizer.encode_batch(list(texts), add_special_tokens=False)]


def save(files, folder):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def run_spec(texts, terms=(), extend=None, *, report=False, parallel=None, **fields):
    """Run a whole training in memory. `extend` is a tokenizer, and the only one that the run can open."""
    glossary = Glossary(terms=[Term(text=term) for term in terms]) if terms else None
    references = {"extend": "base"} if extend else {"focus_reference": "none", "baselines": []}
    spec = Spec(**references, parallel=parallel and "parallel", **fields)
    inputs = Inputs([corpus_of(texts)], lambda _: extend, glossary, parallel and corpus_of(parallel))
    return run_training(spec, inputs, report=report)
