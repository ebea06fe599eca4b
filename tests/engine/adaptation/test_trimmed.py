"""A model that is adapted to a trimmed tokenizer only loses rows."""

import pytest

from support.bases import run_spec, small
from support.corpora import clinical_notes, corpus_of
from support.derived import derive, tokens_of
from support.tiny_models import TINY, save_tiny, torch, transformers
from wholeword.adaptation.adapt import adapt_model
from wholeword.adaptation.texts import split_texts
from wholeword_reports.views.adaptation import what_was_done

TEXT = "The patient was given naloxone for heart failure."


@pytest.mark.parametrize(
    ("architecture", "kind", "settings"),
    [
        ("LlamaForCausalLM", "bpe", {"tie_word_embeddings": False, "bos_token_id": 0, "eos_token_id": 0}),
        ("BertForMaskedLM", "wordpiece", {"pad_token_id": 3}),
    ],
)
def test_kept_tokens_give_the_same_states_and_scores(tmp_path, architecture, kind, settings):
    model = getattr(transformers, architecture)
    old = save_tiny(
        tmp_path / "old", model, model.config_class(vocab_size=600, **TINY | settings), small(kind)
    )
    trimmed = derive("trim", small(kind), [TEXT], vocab_size=400).tokenizer
    texts = split_texts(None, corpus_of([TEXT]), None, 0)
    result = adapt_model(str(tmp_path / "old"), trimmed, tmp_path / "new", texts)
    assert (result.trims, result.rows_after, result.rows_initialized, result.warnings) == (True, 400, 0, [])
    assert (result.verdict.level, result.verdict.advice) == ("good", [])
    assert "mean" not in " ".join(what_was_done(result))

    new, kept = (
        model.from_pretrained(tmp_path / "new"),
        sorted(map(small(kind).tokenizer.token_to_id, trimmed.layout.all_ids)),
    )
    assert tokens_of(trimmed, TEXT) == tokens_of(small(kind), TEXT)
    before, after = (
        network(
            **transformers.AutoTokenizer.from_pretrained(tmp_path / name)(TEXT, return_tensors="pt"),
            output_hidden_states=True,
        )
        for network, name in ((old, "old"), (new, "new"))
    )
    assert torch.equal(after.hidden_states[-1], before.hidden_states[-1])
    assert torch.allclose(after.logits, before.logits[..., kept], atol=1e-5)


def test_a_dropped_token_needs_no_suppressing(tmp_path):
    config = transformers.LlamaConfig(vocab_size=600, bos_token_id=0, eos_token_id=0, **TINY)
    old = save_tiny(tmp_path / "old", transformers.LlamaForCausalLM, config, small("bpe"))
    trimmed = derive("trim", small("bpe"), [TEXT]).tokenizer
    old.generation_config.suppress_tokens = [
        small("bpe").layout.vocab[it] for it in ("Ġpatient", "Ġmetformin")
    ]
    old.save_pretrained(tmp_path / "old")
    assert adapt_model(str(tmp_path / "old"), trimmed, tmp_path / "new").warnings == []
    saved = transformers.GenerationConfig.from_pretrained(tmp_path / "new")
    assert saved.suppress_tokens == [trimmed.layout.vocab["Ġpatient"]]


@pytest.mark.parametrize("rows", [600, 650])
def test_trimming_and_then_extending_gives_a_model_of_the_old_size(tmp_path, rows):
    config = transformers.LlamaConfig(vocab_size=rows, bos_token_id=0, eos_token_id=0, **TINY)
    save_tiny(tmp_path / "old", transformers.LlamaForCausalLM, config, small("bpe"))
    notes = clinical_notes(40, seed=1)
    trimmed = derive("trim", small("bpe"), notes, vocab_size=550).tokenizer
    exchanged = run_spec(notes, extend=trimmed, new_tokens=50).tokenizer
    result = adapt_model(str(tmp_path / "old"), exchanged, tmp_path / "new")
    assert (result.trims, result.rows_after, result.parameters_after) == (
        False,
        rows,
        result.parameters_before,
    )
