"""These tests extend, adapt and convert tiny models, and run them in the real llama.cpp."""

import os
import re
import sys
from functools import cache
from pathlib import Path

import pytest

from support.bases import ids_of, published, run_spec
from support.consumers.llama_cpp import (
    CONVERTER,
    PROGRAMS,
    convert,
    converter_module,
    installed,
    llama_ids,
    run_program,
)
from support.corpora import clinical_notes
from support.manual import code_blocks, run_shell
from support.tiny_models import TINY, save_tiny, transformers
from wholeword.adaptation.adapt import adapt_model
from wholeword.formats.exports.converter_probe import PROBE

pytestmark = installed

GUIDE = "guides/serving.md"
NOTES = [*clinical_notes(30), *[PROBE] * 30]
TEXT = "\n".join([*clinical_notes(3, seed=3), PROBE])


@cache
def extended(name):
    return run_spec(NOTES, (), published(name), new_tokens=100).tokenizer


def adapted(folder, name, tokenizer, architecture, **settings):
    config = architecture.config_class(
        **{"vocab_size": published(name).tokenizer.get_vocab_size()} | settings
    )
    save_tiny(folder / "old", architecture, config, published(name))
    adapt_model(str(folder / "old"), tokenizer, folder / "adapted")
    return folder / "adapted"


@pytest.mark.parametrize(("tied", "rows"), [(True, 49152), (False, 49280)], ids=["tied", "untied and padded"])
def test_a_causal_model_converts_and_runs(tmp_path, tied, rows):
    tokenizer, settings = extended("smollm2"), TINY | {"tie_word_embeddings": tied, "vocab_size": rows}
    model = convert(adapted(tmp_path, "smollm2", tokenizer, transformers.LlamaForCausalLM, **settings))
    ids = llama_ids(model, TEXT)
    assert ids == ids_of(tokenizer, [TEXT])[0] and max(ids) >= 49152
    options = ("--prompt", "The patient", "--predict", "2", "--threads", "1", "--ctx-size", "256", "-no-cnv")
    assert b"The patient" in run_program("llama-completion", model, *options)


def test_an_encoder_converts(tmp_path):
    tokenizer = extended("bert")
    model = convert(adapted(tmp_path, "bert", tokenizer, transformers.BertModel, **TINY))
    # llama.cpp keeps some combining marks that BERT drops, also under the base.
    text = re.sub("[\u1780-\u17ff\ufe0f]", "", TEXT)
    ids = llama_ids(model, text)
    assert ids == ids_of(tokenizer, [text])[0] and max(ids) >= 30522


def test_the_guide_converts_a_new_vocabulary_and_compares_its_ids(tmp_path, monkeypatch):
    tokenizer = run_spec(NOTES, vocab_size=700, split_pattern="gpt4", normalization="none").tokenizer
    adapted(tmp_path, "smollm2", tokenizer, transformers.LlamaForCausalLM, **TINY)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{PROGRAMS}")
    Path("llama.cpp").symlink_to(CONVERTER)
    Path("note.txt").write_text(TEXT, "utf-8")
    with converter_module() as conversion:
        # The guide changes these two, so they are restored afterwards.
        monkeypatch.setattr(sys, "argv", ["convert"])
        monkeypatch.setattr(conversion.TextModel, "get_vocab_base_pre", None)
        exec(*code_blocks(GUIDE, "python"), {})
    run_shell(code_blocks(GUIDE, "sh")[-1])
    assert Path("theirs.txt").read_text() == f"{ids_of(tokenizer, [TEXT])[0]}\n"
