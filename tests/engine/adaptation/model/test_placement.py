import pytest

from support.tiny_models import TINY, torch, transformers
from wholeword.adaptation.model.placement import placed
from wholeword.adaptation.model.rows import is_tied
from wholeword.errors import SpecError


@pytest.fixture
def network():
    config = transformers.LlamaConfig(vocab_size=50, tie_word_embeddings=True, **TINY)
    return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)


@pytest.mark.parametrize(("has_bfloat16", "used"), [(True, torch.bfloat16), (False, torch.float32)])
def test_the_cpu_uses_bfloat16_only_with_hardware_for_it(network, monkeypatch, has_bfloat16, used):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"amx_bf16": has_bfloat16})
    stored = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    with placed(network, "cpu"):
        output = network(torch.tensor([[1, 2]]), output_attentions=True)
    assert output.logits.dtype == used and len(output.attentions) == 1
    torch.testing.assert_close(dict(network.state_dict()), stored, rtol=0, atol=0)
    assert is_tied(network)


@pytest.mark.parametrize("device", ["cuda:99", "gpu", ""])
def test_a_device_that_does_not_exist_is_named(network, device):
    with pytest.raises(SpecError, match=f"`device` '{device}' does not exist"), placed(network, device):
        pytest.fail("The work began.")


@pytest.mark.parametrize("fault", [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")])
def test_running_out_of_memory_names_the_device(network, fault):
    with pytest.raises(SpecError, match="`device` cpu ran out of memory"), placed(network, "cpu"):
        raise fault
    assert network.dtype == torch.bfloat16
