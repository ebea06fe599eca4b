import json

from support.bases import edited, run_spec, small
from support.tiny_models import TINY, pieces, save_tiny, torch, transformers, with_new_merges
from wholeword.adaptation.adapt import adapt_model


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


def reversed_ids(tokenizer):
    def change(document):
        vocab = document["model"]["vocab"]
        vocab.update({entry: len(vocab) - 1 - index for entry, index in vocab.items()})
        for token in document["added_tokens"]:
            token["id"] = vocab[token["content"]]

    return edited(tokenizer, change)


def test_ids_and_sizes_in_nested_configs_and_processors_follow(tmp_path):
    config = transformers.LlavaConfig(
        text_config=transformers.LlamaConfig(vocab_size=600, bos_token_id=1, eos_token_id=[2, 0], **TINY),
        vision_config=transformers.CLIPVisionConfig(image_size=8, patch_size=4, **TINY),
        image_token_index=3,
    )
    config.vocab_size = 600
    save_tiny(tmp_path / "old", transformers.LlavaForConditionalGeneration, config, small("wordpiece"))
    (tmp_path / "old" / "processor_config.json").write_text('{"image_token_id": 3, "patch_size": 4}')
    longer = edited(small("wordpiece"), lambda document: document["model"]["vocab"].update(zzyzx=600))
    assert adapt_model(str(tmp_path / "old"), reversed_ids(longer), tmp_path / "new").warnings == []
    new = transformers.LlavaForConditionalGeneration.from_pretrained(tmp_path / "new")
    text = new.config.text_config
    assert (new.config.image_token_index, text.bos_token_id, text.eos_token_id) == (597, 599, [598, 600])
    assert (new.config.vocab_size, text.vocab_size, new.generation_config.bos_token_id) == (601, 601, 599)
    processor = json.loads((tmp_path / "new" / "processor_config.json").read_text())
    assert processor == {"image_token_id": 597, "patch_size": 4}


def adapted_generation(tmp_path, tokenizer, settings):
    config = transformers.LlamaConfig(vocab_size=600, bos_token_id=0, eos_token_id=0, **TINY)
    save_tiny(tmp_path / "old", transformers.LlamaForCausalLM, config, small("bpe"))
    (tmp_path / "old" / "generation_config.json").write_text(json.dumps(settings))
    warnings = adapt_model(str(tmp_path / "old"), tokenizer, tmp_path / "new").warnings
    return json.loads((tmp_path / "new" / "generation_config.json").read_text()), warnings


def test_every_kind_of_generation_setting_follows(tmp_path):
    def settings(tokenizer):
        end, word, letter = pieces(tokenizer, "<|endoftext|>", "Ġpatient", "q")
        return {
            "eos_token_id": [end, letter],
            "decoder_start_token_id": end,
            "forced_eos_token_id": end,
            "suppress_tokens": [word, letter],
            "begin_suppress_tokens": [end],
            "bad_words_ids": [[word, letter]],
            "sequence_bias": [[[word], -2.0]],
            "forced_decoder_ids": [[1, None], [2, word]],
            "lang_to_id": {"q": letter},
            "max_length": 20,
        }

    new = reversed_ids(small("bpe"))
    found, warnings = adapted_generation(tmp_path, new, settings(small("bpe")))
    assert ({key: found[key] for key in settings(new)}, warnings) == (settings(new), [])


def test_a_banned_word_stays_banned_when_it_becomes_one_token(tmp_path):
    banned = pieces(small("bpe"), "Ġpatient", "q")
    found, _ = adapted_generation(tmp_path, with_new_merges(1), {"bad_words_ids": [banned]})
    assert found["bad_words_ids"] == [banned, [600]]


def test_an_id_without_a_counterpart_is_dropped_with_a_warning(tmp_path):
    letters = run_spec(["q qz"], vocab_size=260, special_tokens=["<|endoftext|>"]).tokenizer
    settings = {"suppress_tokens": pieces(small("bpe"), "Ġpatient", "q")}
    found, (warning,) = adapted_generation(tmp_path, letters, settings)
    assert found["suppress_tokens"] == pieces(letters, "q")
    assert "Ġpatient, which the model's suppress_tokens named" in warning
