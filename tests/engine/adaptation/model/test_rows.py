import json

import pytest

from support.bases import base, edited, ids_of, published, small
from support.tiny_models import NOTES, TINY, pieces, save_tiny, torch, transformers, with_new_merges
from wholeword.adaptation.adapt import adapt_model
from wholeword.adaptation.model.loading import load_model
from wholeword.adaptation.model.rows import is_tied, move_rows, untie
from wholeword.adaptation.model.saving import save_model
from wholeword.adaptation.texts import Passages
from wholeword.formats.encoding.pieces import piece_bytes
from wholeword.formats.id_map import map_ids
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.staging import staged_folder


@pytest.mark.parametrize(("rows", "rows_after"), [(600, 605), (604, 608), (640, 640)])
def test_untied_output_rows_and_biases_are_means_and_padding_stays(tmp_path, rows, rows_after):
    config = transformers.PhiConfig(vocab_size=rows, bos_token_id=0, eos_token_id=0, **TINY)
    old = save_tiny(tmp_path / "old", transformers.PhiForCausalLM, config, small("bpe"))
    result = adapt_model(str(tmp_path / "old"), with_new_merges(5), tmp_path / "new")
    assert (result.extends, result.tied, result.rows_after, result.warnings) == (True, False, rows_after, [])
    new = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "new")
    for name in ("model.embed_tokens.weight", "lm_head.weight", "lm_head.bias"):
        before, after = old.state_dict()[name], new.state_dict()[name]
        assert torch.equal(after[:600], before[:600])
        assert torch.allclose(after[601], before[pieces(small("bpe"), "Ġpatient", "w")].mean(0))


SEQUENCE_TO_SEQUENCE = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "pad_token_id": 0}


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("T5ForConditionalGeneration", {"d_model": 16, "d_ff": 16, "num_layers": 1, "vocab_size": 608}),
        ("BartForConditionalGeneration", SEQUENCE_TO_SEQUENCE),
        ("LlamaForCausalLM", TINY | {"tie_word_embeddings": False}),
        ("BertForMaskedLM", TINY | {"tie_word_embeddings": False}),
        ("ModernBertForMaskedLM", TINY | {"pad_token_id": 0}),
    ],
)
def test_old_ids_score_as_before_and_a_new_one_as_its_pieces_do(tmp_path, architecture, settings):
    kind = getattr(transformers, architecture)
    save_tiny(tmp_path / "old", kind, kind.config_class(**{"vocab_size": 600} | settings), small("bpe"))
    adapt_model(str(tmp_path / "old"), with_new_merges(5), tmp_path / "new")
    old, new = (kind.from_pretrained(tmp_path / name) for name in ("old", "new"))
    names = ["input_ids", "decoder_input_ids"] if old.config.is_encoder_decoder else ["input_ids"]
    inputs = dict.fromkeys(names, torch.tensor([range(100, 120)]))
    before, after = old(**inputs).logits, new(**inputs).logits
    parts = pieces(small("bpe"), "Ġpatient", "w")
    assert torch.allclose(after[..., :600], before[..., :600], atol=1e-4)
    assert torch.allclose(after[..., 601], before[..., parts].mean(-1), atol=1e-4)
    rows = old.get_input_embeddings().weight
    assert torch.allclose(new.get_input_embeddings().weight[601], rows[parts].mean(0))


def test_a_wholly_new_vocabulary_of_another_family(tmp_path):
    config = transformers.BertConfig(vocab_size=600, pad_token_id=3, **TINY)
    old = save_tiny(tmp_path / "old", transformers.BertForMaskedLM, config, small("wordpiece"))
    tokenizer = LoadedTokenizer("new", small("bpe").definition, {"pad_token": "<|endoftext|>"})
    result = adapt_model(str(tmp_path / "old"), tokenizer, tmp_path / "new", Passages(measured=NOTES))
    assert (result.extends, result.tied, result.bits_per_byte_after) == (False, True, None)
    assert result.checks.kind == "encoder"
    new = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path / "new")
    assert new.config.pad_token_id == 0
    (here,), there = pieces(tokenizer, "Ġpatient"), pieces(small("wordpiece"), "patient")
    for name in ("bert.embeddings.word_embeddings.weight", "cls.predictions.decoder.bias"):
        assert torch.equal(new.state_dict()[name][here], old.state_dict()[name][there[0]])
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "new")(NOTES).input_ids == ids_of(
        tokenizer, NOTES
    )


def test_bert_base_predicts_old_words_as_before(tmp_path):
    tokenizer = edited(published("bert"), lambda document: document["model"]["vocab"].update(naloxone=30522))
    name = "google-bert/bert-base-uncased"
    result = adapt_model(name, tokenizer, tmp_path / "new")
    assert (result.rows_after, result.rows_initialized, result.tied) == (30523, 1, True)
    inputs = transformers.AutoTokenizer.from_pretrained(tmp_path / "new")(
        "She took [MASK].", return_tensors="pt"
    )
    with torch.no_grad():
        before, after = (
            transformers.AutoModelForMaskedLM.from_pretrained(each)(**inputs).logits
            for each in (name, tmp_path / "new")
        )
    assert torch.allclose(after[..., :30522], before, atol=1e-4)
    old_pieces = pieces(published("bert"), "na", "##lo", "##xon", "##e")
    assert torch.allclose(after[..., 30522], before[..., old_pieces].mean(-1), atol=1e-4)


@pytest.mark.parametrize(
    ("new", "old"), [("bpe", "llama-style"), ("llama-style", "bpe"), ("unigram", "gpt2")]
)
def test_old_ids_spell_the_same_bytes(new, old):
    new, old = base(new), base(old)
    for index, old_ids in map_ids(new, old).items():
        if index not in new.layout.added:
            assert b"".join(piece_bytes(old, each) for each in old_ids) == piece_bytes(new, index)


T5 = {"d_model": 24, "d_ff": 16, "d_kv": 8, "num_layers": 1, "num_heads": 2}


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("LlamaForCausalLM", TINY | {"tie_word_embeddings": True}),
        ("GPT2LMHeadModel", {"n_embd": 16, "n_layer": 1, "n_head": 2}),
        ("BertForMaskedLM", TINY),
        ("RobertaForMaskedLM", TINY),
        ("ModernBertForMaskedLM", TINY | {"pad_token_id": 0}),
        ("T5ForConditionalGeneration", T5),
    ],
)
def test_untying_changes_no_logit_and_survives_saving(tmp_path, architecture, settings):
    kind = getattr(transformers, architecture)
    old = save_tiny(tmp_path / "old", kind, kind.config_class(vocab_size=600, **settings), small("bpe"))
    names = ["input_ids", "decoder_input_ids"] if old.config.is_encoder_decoder else ["input_ids"]
    inputs = dict.fromkeys(names, torch.tensor([range(100, 120)]))
    source = load_model(str(tmp_path / "old"))
    network = source.network
    move_rows(network, {600: [5]}, 600, 601, keeps_rows=True)
    assert is_tied(network) and untie(network) and not is_tied(network)
    assert torch.allclose(network(**inputs).logits[..., :600], old(**inputs).logits, atol=1e-4)

    network.get_output_embeddings().weight.data[600] += 1
    with staged_folder(tmp_path / "new") as folder:
        save_model(source, with_new_merges(1), folder)
    reloaded = kind.from_pretrained(tmp_path / "new")
    assert is_tied(reloaded) is False
    assert torch.allclose(reloaded(**inputs).logits, network(**inputs).logits, atol=1e-5)
    assert json.loads((tmp_path / "new" / "config.json").read_text())["tie_word_embeddings"] is False

    adapt_model(str(tmp_path / "new"), with_new_merges(3), tmp_path / "again")
    again = kind.from_pretrained(tmp_path / "again")
    assert torch.allclose(again(**inputs).logits[..., :601], network(**inputs).logits, atol=1e-5)


def test_bart_and_a_model_without_an_output_layer_cannot_be_untied():
    bart = transformers.BartForConditionalGeneration(
        transformers.BartConfig(vocab_size=600, **SEQUENCE_TO_SEQUENCE)
    )
    assert not untie(bart) and is_tied(bart)
    assert not untie(transformers.BertModel(transformers.BertConfig(vocab_size=600, **TINY)))
