from support.bases import run_spec, small
from support.tiny_models import NOTES, TINY, save_tiny, torch, transformers, with_new_merges
from wholeword.adaptation.adapt import adapt_model


def test_a_classifier_keeps_its_head_its_precision_and_its_chat_template(tmp_path):
    kind = transformers.LlamaForSequenceClassification
    config = kind.config_class(vocab_size=600, num_labels=3, **TINY)
    old = save_tiny(tmp_path / "old", kind, config, small("bpe")).to(torch.bfloat16)
    old.save_pretrained(tmp_path / "old")
    (tmp_path / "old" / "chat_template.jinja").write_text("<{{ messages[0].content }}>")
    extended = run_spec(NOTES, extend=small("bpe"), new_tokens=5).tokenizer
    result = adapt_model(str(tmp_path / "old"), extended, tmp_path / "new")
    new = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "new")
    assert (result.tied, new.dtype, new.config.vocab_size) == (None, torch.bfloat16, 605)
    assert torch.equal(new.score.weight, old.score.weight)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "new")
    assert tokenizer.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False) == "<hi>"
    assert len({path.stat().st_mode for path in (tmp_path / "new").iterdir()}) == 1


def test_a_model_whose_config_overrides_the_tokenizer_gets_a_warning(tmp_path):
    config = transformers.Qwen2Config(vocab_size=600, num_key_value_heads=2, **TINY)
    save_tiny(tmp_path / "old", transformers.Qwen2ForCausalLM, config, small("bpe"))
    (warning,) = adapt_model(str(tmp_path / "old"), with_new_merges(1), tmp_path / "new").warnings
    assert "Beside a qwen2 config.json" in warning
