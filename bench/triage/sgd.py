"""Plain gradient descent, which the paper's sites use. Gateways use AdamW."""

import torch

from models.training.optimiser import Optimiser


class Sgd(Optimiser):
    def step(self, loss: torch.Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._weights)
        with torch.no_grad():
            for weight, gradient in zip(self._weights, gradients, strict=True):
                weight -= rate * gradient
