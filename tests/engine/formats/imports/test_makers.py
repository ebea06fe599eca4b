"""These tests hold the real tokenizers of Llama, Qwen and Mistral against their makers' own encoders."""

import json
from base64 import b64encode
from functools import cache

import pytest
from transformers.models.qwen3_5.tokenization_qwen3_5 import PRETOKENIZE_REGEX

from support.bases import ids_of, run_spec
from support.consumers.makers import MAKERS, maker_file, maker_ids, maker_tokenizer
from support.corpora import clinical_notes, corpus_of
from support.mocks.hub import local_hub
from wholeword.errors import TokenizerError
from wholeword.evaluation.evaluate import evaluate
from wholeword.formats.exports.verification import AWKWARD_TEXTS
from wholeword.formats.imports.hub import fetch_tokenizer
from wholeword.formats.imports.known_ranks import settings_of_maker
from wholeword.formats.imports.load import import_tokenizer, load_tokenizer
from wholeword.formats.tiktoken_format import read_ranks, tiktoken_encoder
from wholeword.formats.untrusted.safe_calls import is_safe
from wholeword.formats.untrusted.safe_patterns import is_safe_pattern

NOTES = clinical_notes(30, seed=8)
TEXTS = [*NOTES, *AWKWARD_TEXTS]
CHAT = "<|start_header_id|>a<|eot_id|><|reserved_special_token_245|> <|im_start|>b<|im_end|><|extra_204|>"
SIZES = {"llama3": 128_256, "qwen": 151_851}


@cache
def own_ids(name):
    return maker_ids(name, [*TEXTS, CHAT])


@pytest.mark.parametrize("name", ["llama3", "qwen"])
def test_a_makers_ranks_give_its_ids_and_special_tokens(name):
    imported = load_tokenizer(maker_file(name))
    assert ids_of(imported, [*TEXTS, CHAT]) == own_ids(name)
    assert imported.tokenizer.get_vocab_size() == SIZES[name]
    assert imported.tokenizer.encode("a").tokens == ["<|begin_of_text|>"] * (name != "qwen") + ["a"]
    assert "no chat template" in imported.warnings[0]
    assert is_safe(imported.layout)


def test_llama_4_gets_its_makers_pattern_and_special_tokens():
    ranks = read_ranks(maker_file("llama4").read_bytes())
    settings = settings_of_maker(ranks)
    encode = tiktoken_encoder(ranks, {"pat_str": settings.pattern, "special_tokens": settings.special_tokens})
    texts = [*TEXTS, " ".join(settings.special_tokens)]
    assert encode(texts) == maker_ids("llama4", texts)
    assert len(settings.special_tokens) == 2048


def test_a_repository_with_only_tekken_json_gives_mistrals_ids(monkeypatch, tmp_path):
    with local_hub(monkeypatch, tmp_path) as server:
        server.repositories["team/mistral"] = {"tekken.json": maker_file("mistral").read_bytes()}
        imported = fetch_tokenizer("team/mistral")
    assert ids_of(imported, [*TEXTS, CHAT]) == own_ids("mistral")
    assert imported.layout.all_ids == maker_tokenizer("mistral").layout.all_ids
    assert imported.tokenizer.encode("[INST]a").tokens == ["<s>", "[INST]", "a"]
    assert is_safe(imported.layout)


def test_mistrals_sentencepiece_model_gives_its_ids():
    imported = load_tokenizer(maker_file("mistral-v3"))
    assert ids_of(imported, TEXTS) == own_ids("mistral-v3")[:-1]
    assert is_safe(imported.layout)


def test_the_pattern_of_qwen_3_5_needs_no_child_process():
    assert is_safe_pattern(PRETOKENIZE_REGEX)


def made_tekken(**changes):
    entries = [*(bytes([byte]) for byte in range(256)), b"ab", b"abc"]
    document = {
        "version": 1,
        "vocab": [{"rank": rank, "token_bytes": b64encode(raw).decode()} for rank, raw in enumerate(entries)],
        "special_tokens": [
            {"rank": rank, "token_str": it} for rank, it in enumerate(["<unk>", "<s>", "[THINK]"])
        ],
        "config": {"pattern": r"\w+|\W", "default_vocab_size": 261, "default_num_special_tokens": 4}
        | changes,
    }
    return json.dumps(document).encode()


def test_a_newer_tekken_json_names_its_own_special_tokens():
    imported = import_tokenizer("mine", {"upload": made_tekken()})
    assert imported.tokenizer.encode("[THINK]abc<SPECIAL_3>").ids == [1, 2, 260, 4 + ord("c"), 3]


def test_a_damaged_tekken_json_is_refused_with_the_cause():
    for content, cause in (made_tekken()[:-2], "cut short"), (made_tekken(default_vocab_size=999), "sizes"):
        with pytest.raises(TokenizerError, match=cause):
            import_tokenizer("mine", {"tekken.json": content})


def test_a_comparison_counts_the_makers_own_tokens():
    report = evaluate(list(map(maker_tokenizer, MAKERS)), [], corpus_of(NOTES)).report
    expected = [sum(map(len, own_ids(name)[: len(NOTES)])) for name in MAKERS]
    assert [(it.tokens, it.round_trip_failures) for it in report.corpus.measurements] == [
        (it, 0) for it in expected
    ]


@pytest.mark.parametrize(("name", "phrases"), [("llama3", 0), ("qwen", 0.5), ("mistral", 0)])
def test_an_extension_keeps_the_makers_ids_wherever_no_new_entry_is_used(name, phrases):
    original = maker_tokenizer(name)
    result = run_spec(clinical_notes(80), ["naloxone"], original, new_tokens=50, phrases=phrases)
    size, pairs = (
        original.tokenizer.get_vocab_size(),
        zip(ids_of(result.tokenizer, TEXTS), own_ids(name), strict=False),
    )
    compared = [(new == old, len(new) < len(old), max(new, default=0) >= size) for new, old in pairs]
    assert set(compared) == {(True, False, False), (False, True, True)}
    assert len(ids_of(result.tokenizer, [" naloxone"])[0]) == 1
    assert result.tokenizer.tokenizer.encode("a").ids == original.tokenizer.encode("a").ids
    assert (
        json.loads(result.files["tokenizer_config.json"])["chat_template"] == original.config["chat_template"]
    )
