"""This module puts a network on the device, and in the precision, in which it runs fastest."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from wholeword.errors import SpecError


def choose_device(device: str | None) -> Any:
    """Return the device of that name, or a GPU if no name is given and there is one."""
    counts = {"cuda": torch.cuda.device_count(), "mps": torch.mps.device_count(), "cpu": 1}
    names = [name for kind, n in counts.items() if n for name in (kind, *(f"{kind}:{at}" for at in range(n)))]
    if device is not None and device not in names:
        choices = [name for name in names if name not in ("cpu:0", "mps:0")]
        raise SpecError(
            f"The `device` {device!r} does not exist on this machine, or this build of torch cannot use it.",
            f"Leave `device` out, or choose from: {', '.join(choices)}.",
        )
    return torch.device(device or names[0])


@contextmanager
def placed(network: Any, device: str | None) -> Iterator[None]:
    """Run the block with the network on `device`. Then it is back on the CPU, in its stored precision."""
    target = choose_device(device)
    stored = {name: tensor.dtype for name, tensor in _named_tensors(network)}
    try:
        if target.type == "cpu":
            _use_eager_attention(network)
            if network.dtype != torch.bfloat16 or not _cpu_has_bfloat16():
                network.float()
        network.to(target)
        yield
    except RuntimeError as error:
        # MPS has no class of its own for this error.
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise
        raise SpecError(
            f"The `device` {target} ran out of memory.",
            "Stop other programs that use it, or set `device` to a larger GPU or to cpu.",
        ) from None
    finally:
        for name, tensor in _named_tensors(network):
            tensor.data = tensor.data.to("cpu", stored.get(name, tensor.dtype))


def _named_tensors(network: Any) -> list[tuple[str, Any]]:
    return [*network.named_parameters(remove_duplicate=False), *network.named_buffers(remove_duplicate=False)]


def _use_eager_attention(network: Any) -> None:
    """Choose the attention whose backward pass is twice as fast on a CPU. The choice is not saved."""
    verbosity = transformers.logging.get_verbosity()
    # A family that chooses its attention when it is built keeps it, and would log a warning.
    transformers.logging.set_verbosity_error()
    try:
        network.set_attn_implementation("eager")
    finally:
        transformers.logging.set_verbosity(verbosity)


def _cpu_has_bfloat16() -> bool:
    # Older versions of torch cannot tell.
    capabilities = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
