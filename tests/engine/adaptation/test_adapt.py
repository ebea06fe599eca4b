import math

import pytest

from support.bases import base, edited, ids_of, published, run_spec, small
from support.corpora import clinical_notes
from wholeword.adaptation.adapt import adapt_model
from wholeword.errors import SpecError, TokenizerError
from wholeword.formats.encoding.pieces import piece_bytes
from wholeword.formats.id_map import map_ids
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.transformers_config import special_token_roles

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
# On a busy machine torch's threads spend their time waiting for each other.
torch.set_num_threads(1)

NOTES = clinical_notes(3, seed=5)
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def save_tiny(folder, architecture, config, tokenizer):
    torch.manual_seed(0)
    model = architecture(config).eval()
    with torch.no_grad():
        for tensor in model.state_dict().values():
            if tensor.is_floating_point() and config.vocab_size in tensor.shape:
                tensor.normal_()
    model.save_pretrained(folder)
    roles = special_token_roles(tokenizer)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer.tokenizer, **roles).save_pretrained(
        folder
    )
    return model


def with_new_merges(count):
    """Joins ` patient` to single letters."""

    def change(document):
        for index, letter in enumerate("qwxyz"[:count], 600):
            document["model"]["vocab"]["Ġpatient" + letter] = index
            document["model"]["merges"].append(["Ġpatient", letter])

    return edited(small("bpe"), change)


def pieces(tokenizer, *entries):
    return [tokenizer.tokenizer.token_to_id(entry) for entry in entries]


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


def test_the_measured_passages_come_from_many_documents():
    from wholeword.adaptation.measuring import MEASURED_BYTES, passages_of

    passages = passages_of(f"w{at} " * 5000 for at in range(100))
    assert len({passage.split()[1] for passage in passages}) > 15
    assert sum(map(len, passages)) == pytest.approx(MEASURED_BYTES, rel=0.2)


def test_a_wholly_new_vocabulary_of_another_family(tmp_path):
    config = transformers.BertConfig(vocab_size=600, pad_token_id=3, **TINY)
    old = save_tiny(tmp_path / "old", transformers.BertForMaskedLM, config, small("wordpiece"))
    tokenizer = LoadedTokenizer("new", small("bpe").definition, {"pad_token": "<|endoftext|>"})
    result = adapt_model(str(tmp_path / "old"), tokenizer, tmp_path / "new", texts=NOTES)
    assert (result.extends, result.tied, result.bits_per_byte_after) == (False, True, None)
    assert "causal" in result.warnings[0]
    new = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path / "new")
    assert new.config.pad_token_id == 0
    (here,), there = pieces(tokenizer, "Ġpatient"), pieces(small("wordpiece"), "patient")
    for name in ("bert.embeddings.word_embeddings.weight", "cls.predictions.decoder.bias"):
        assert torch.equal(new.state_dict()[name][here], old.state_dict()[name][there[0]])
    assert transformers.AutoTokenizer.from_pretrained(tmp_path / "new")(NOTES).input_ids == ids_of(
        tokenizer, NOTES
    )


def test_robertas_positions_follow_a_padding_id_that_moves(tmp_path):
    def swap(document):
        vocab = document["model"]["vocab"]
        vocab["[PAD]"], vocab["[UNK]"] = 0, 3
        for token in document["added_tokens"]:
            token["id"] = vocab[token["content"]]

    config = transformers.RobertaConfig(vocab_size=600, pad_token_id=3, max_position_embeddings=40, **TINY)
    old = save_tiny(tmp_path / "old", transformers.RobertaModel, config, small("wordpiece"))
    adapt_model(str(tmp_path / "old"), edited(small("wordpiece"), swap), tmp_path / "new")
    new = transformers.AutoModel.from_pretrained(tmp_path / "new")
    ids = torch.tensor([range(100, 136)])
    assert torch.allclose(new(ids).last_hidden_state, old(ids).last_hidden_state)


def test_bits_per_byte_agree_with_the_models_own_loss(tmp_path):
    config = transformers.GPT2Config(
        vocab_size=600, n_embd=16, n_layer=1, n_head=2, bos_token_id=0, eos_token_id=0
    )
    model = save_tiny(tmp_path / "old", transformers.GPT2LMHeadModel, config, small("bpe"))
    text = "The patient took 5 µg."
    ids = torch.tensor([[0, *ids_of(small("bpe"), [text])[0]]])
    bits = model(ids, labels=ids).loss.item() * (ids.shape[1] - 1) / math.log(2)
    result = adapt_model(str(tmp_path / "old"), small("bpe"), tmp_path / "new", texts=[text])
    assert result.bits_per_byte_before == result.bits_per_byte_after == pytest.approx(bits / 23, rel=1e-5)


def test_a_model_whose_config_overrides_the_tokenizer_gets_a_warning(tmp_path):
    config = transformers.Qwen2Config(vocab_size=600, num_key_value_heads=2, **TINY)
    save_tiny(tmp_path / "old", transformers.Qwen2ForCausalLM, config, small("bpe"))
    (warning,) = adapt_model(str(tmp_path / "old"), with_new_merges(1), tmp_path / "new").warnings
    assert "Beside a qwen2 config.json" in warning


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


def test_nothing_is_overwritten_and_a_missing_model_is_named(tmp_path):
    (tmp_path / "weights").write_text("precious")
    with pytest.raises(SpecError, match="not an empty folder"):
        adapt_model(str(tmp_path), small("bpe"), tmp_path)
    with pytest.raises(TokenizerError, match="cannot load the model"):
        adapt_model(str(tmp_path), small("bpe"), tmp_path / "new")
