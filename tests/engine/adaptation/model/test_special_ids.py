from support.bases import edited, small
from support.tiny_models import TINY, save_tiny, torch, transformers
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
