import pytest
import torch

from wholeword.adaptation.fitting import row_descent
from wholeword.adaptation.fitting.row_descent import RowDescent


def error_after_descent(steps=12, width=32):
    """Fit rows to a loss that is far steeper in a few directions than in the others."""
    generator = torch.Generator().manual_seed(0)
    axes = torch.linalg.qr(torch.randn(width, width, generator=generator)).Q
    steepness = torch.tensor([20.0] * 3 + [1.0] * (width - 3))
    rows = torch.randn(200, width, generator=generator).requires_grad_()
    descent = RowDescent(rows)
    for step in range(steps):
        ((rows @ axes).square() @ steepness).sum().backward()
        descent.step(0.3 * (1 - step / steps))
    return rows.detach().square().mean()


def test_damping_the_steep_directions_gets_rows_closer_in_the_same_steps(monkeypatch):
    damped = error_after_descent()
    monkeypatch.setattr(row_descent, "_DAMPING", 1e9)
    assert damped < 0.5 * error_after_descent()


@pytest.mark.parametrize("gradient", [0.0, torch.nan, torch.inf])
def test_a_row_without_a_usable_gradient_stays_and_the_others_move_by_the_rate(gradient):
    rows = torch.zeros(2, 16, requires_grad=True)
    rows.grad = torch.stack([torch.full((16,), gradient), torch.full((16,), 1e-3)])
    RowDescent(rows).step(0.5)
    assert not rows[0].any()
    assert torch.allclose(rows[1], torch.full((16,), -0.5))
