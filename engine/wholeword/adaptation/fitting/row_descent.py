"""This module has the optimizer of input rows. A row takes only a few steps, so each must go the right way.

The network is very sensitive to some directions of a row, and those fill every gradient. They are much the
same for all rows, so they can be estimated from all rows together and damped, as in Shampoo (Gupta, Koren
and Singer, 2018).
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

_MOMENTUM, _COVARIANCE_DECAY = 0.2, 0.9
_DAMPING = 0.4
"""This share of the mean variance is added in every direction, so that rare directions are not blown up."""


class RowDescent:
    def __init__(self, rows: Tensor) -> None:
        self._rows, self._direction = rows, torch.zeros_like(rows)
        self._covariance = rows.new_zeros(rows.shape[1], rows.shape[1])

    def step(self, rate: float) -> None:
        """Move each row against its gradient, by `rate` in a typical coordinate, and clear the gradients."""
        assert self._rows.grad is not None
        gradients, self._rows.grad = normalize(self._rows.grad.nan_to_num(0, 0, 0)), None
        self._covariance = _COVARIANCE_DECAY * self._covariance + gradients.T @ gradients
        # Some devices cannot decompose a matrix.
        variances, axes = (each.to(gradients) for each in torch.linalg.eigh(self._covariance.cpu()))
        # A handful of rows says little about the directions, so the damping has a floor.
        scales = (variances + _DAMPING * variances.mean().clamp(min=1)).rsqrt()
        self._direction = _MOMENTUM * self._direction + normalize((gradients @ axes * scales) @ axes.T)
        self._rows.data -= rate * self._rows.shape[1] ** 0.5 * normalize(self._direction)
