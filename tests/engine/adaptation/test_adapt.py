import math

import pytest

from support.bases import ids_of, small
from support.tiny_models import save_tiny, torch, transformers
from wholeword.adaptation.adapt import adapt_model
from wholeword.errors import SpecError, TokenizerError


def test_the_measured_passages_come_from_many_documents():
    from wholeword.adaptation.measuring import MEASURED_BYTES, passages_of

    passages = passages_of(f"w{at} " * 5000 for at in range(100))
    assert len({passage.split()[1] for passage in passages}) > 15
    assert sum(map(len, passages)) == pytest.approx(MEASURED_BYTES, rel=0.2)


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


def test_nothing_is_overwritten_and_a_missing_model_is_named(tmp_path):
    (tmp_path / "weights").write_text("precious")
    with pytest.raises(SpecError, match="not an empty folder"):
        adapt_model(str(tmp_path), small("bpe"), tmp_path)
    with pytest.raises(TokenizerError, match="cannot load the model"):
        adapt_model(str(tmp_path), small("bpe"), tmp_path / "new")
