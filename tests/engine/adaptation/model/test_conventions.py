import json

import pytest

from support.bases import edited, run_spec, sentencepiece_model, small
from support.tiny_models import NOTES, TINY, save_tiny, transformers, with_new_merges
from wholeword.adaptation.adapt import adapt_model
from wholeword.formats.imports.load import load_tokenizer
from wholeword.formats.loaded import LoadedTokenizer

CHAT = [{"role": "user", "content": "The patient slept."}]
TEMPLATES = {
    "default": "{% for m in messages %}<|turn|>{{ m.content }}{{ eos_token }}{% endfor %}",
    "tool_use": "Tools: {{ messages[0].content }}",
}


def tokenizer_in(folder):
    return transformers.AutoTokenizer.from_pretrained(folder)


@pytest.fixture
def chat_model(tmp_path):
    folder = tmp_path / "old"
    config = transformers.LlamaConfig(vocab_size=601, bos_token_id=0, eos_token_id=0, **TINY)
    save_tiny(folder, transformers.LlamaForCausalLM, config, small("bpe"))
    own = transformers.AutoTokenizer.from_pretrained(folder, padding_side="left")
    own.add_special_tokens({"extra_special_tokens": ["<|turn|>"], "pad_token": "<|endoftext|>"})
    own.chat_template = TEMPLATES
    own.save_pretrained(folder)
    return folder


def new_vocabulary(*special_tokens):
    return run_spec(NOTES, vocab_size=400, special_tokens=list(special_tokens)).tokenizer


def test_named_chat_templates_and_padding_survive_a_new_vocabulary(chat_model, tmp_path):
    result = adapt_model(str(chat_model), new_vocabulary("<|turn|>", "<|endoftext|>"), tmp_path / "new")
    assert (result.extends, result.warnings) == (False, [])
    own, saved = tokenizer_in(chat_model), tokenizer_in(tmp_path / "new")
    for name in TEMPLATES:
        before, after = (
            it.apply_chat_template(CHAT, chat_template=name, tokenize=False) for it in (own, saved)
        )
        assert before == after
    tokens = saved.convert_ids_to_tokens(saved.apply_chat_template(CHAT)["input_ids"])
    assert (tokens[0], tokens[-1]) == ("<|turn|>", "<|endoftext|>")
    assert saved(["a", "a b c"], padding=True).tokens(0)[0] == "<|endoftext|>"


def test_a_template_whose_tokens_are_missing_gets_a_warning_with_the_fix(chat_model, tmp_path):
    (warning,) = adapt_model(str(chat_model), new_vocabulary("<|endoftext|>"), tmp_path / "new").warnings
    assert "The chat template uses <|turn|>," in warning and "`special_tokens`" in warning
    saved = tokenizer_in(tmp_path / "new")
    assert saved.chat_template == TEMPLATES
    assert len(saved) == transformers.AutoConfig.from_pretrained(tmp_path / "new").vocab_size


def test_an_extension_that_splits_old_text_otherwise_gets_a_warning(tmp_path):
    config = transformers.LlamaConfig(vocab_size=600, **TINY)
    save_tiny(tmp_path / "old", transformers.LlamaForCausalLM, config, small("bpe"))
    lowercasing = edited(with_new_merges(1), lambda it: it.update(normalizer={"type": "Lowercase"}))
    (warning,) = adapt_model(str(tmp_path / "old"), lowercasing, tmp_path / "new").warnings
    assert "other ids than the model's own" in warning


def test_the_models_own_file_counts_where_its_tokenizer_class_replaces_a_step(tmp_path):
    def lowercasing(tokenizer):
        return edited(tokenizer, lambda document: document.update(normalizer={"type": "Lowercase"}))

    old, config = tmp_path / "old", transformers.LlamaConfig(vocab_size=600, **TINY)
    save_tiny(old, transformers.LlamaForCausalLM, config, lowercasing(small("bpe")))
    (old / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer"}')
    assert tokenizer_in(old).tokenize("A") == ["A"]
    assert adapt_model(str(old), lowercasing(with_new_merges(1)), tmp_path / "new").warnings == []


@pytest.fixture
def deberta(tmp_path):
    """Return a folder with the files of DeBERTa-v3, whose tokenizer class alone knows of [MASK]."""
    folder, options = tmp_path / "old", {}
    for index, (role, piece) in enumerate({"pad": "PAD", "bos": "CLS", "eos": "SEP", "unk": "UNK"}.items()):
        options |= {f"{role}_id": index, f"{role}_piece": f"[{piece}]"}
    config = transformers.DebertaV2Config(vocab_size=610, **TINY)
    transformers.DebertaV2Model(config).save_pretrained(folder)
    (folder / "spm.model").write_bytes(sentencepiece_model(**options))
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False, "vocab_type": "spm"}))
    return folder


@pytest.mark.parametrize("given", ["", "spm.model"])
def test_a_model_with_only_spm_model_keeps_its_wrapping_and_roles(deberta, tmp_path, given):
    texts = ["The zygomycosis was treated. Zygomycosis and zygomycosis again."] * 20
    extended = run_spec(texts, ["zygomycosis"], load_tokenizer(deberta / given), new_tokens=1).tokenizer
    assert extended.tokenizer.encode("zygomycosis").tokens == ["[CLS]", "▁zygomycosis", "[SEP]"]
    result = adapt_model(str(deberta), extended, tmp_path / "new")
    assert (result.extends, result.warnings) == (True, [])
    own, saved = tokenizer_in(deberta), tokenizer_in(tmp_path / "new")
    assert saved.special_tokens_map == own.special_tokens_map
    for batch in ([NOTES], [NOTES, NOTES[::-1]], [["She took [MASK] daily."]]):
        assert dict(saved(*batch, padding=True)) == dict(own(*batch, padding=True))
    assert saved.tokenize("zygomycosis") == ["▁zygomycosis"]


def test_a_new_vocabulary_is_wrapped_as_the_model_expects_or_gets_a_warning(deberta, tmp_path):
    assert "reads a text as `[CLS] A [SEP]`" in " ".join(
        adapt_model(str(deberta), small("unigram"), tmp_path / "lacking").warnings
    )
    adapt_model(str(deberta), LoadedTokenizer("bare", small("wordpiece").definition), tmp_path / "new")
    pair = tokenizer_in(tmp_path / "new")("a", "b")
    assert (pair.tokens(), pair.token_type_ids) == (["[CLS]", "a", "[SEP]", "b", "[SEP]"], [0, 0, 0, 1, 1])
