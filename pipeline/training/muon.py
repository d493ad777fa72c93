"""Muon (Jordan et al., 2024): a weight matrix moves along its momentum's nearest rotation.

A frozen encoder's channels are strongly correlated, and this learns the faint directions as fast
as the strong ones. torch's own takes no convolution, and needs bfloat16 to be quick.
"""

import torch
from torch import Tensor, nn

RATE = 5  # times Adam's learning rate
MOMENTUM = 0.95
NEWTON_SCHULZ, ROUNDS = (3.4445, -4.775, 2.0315), 4


def hidden_matrices(model: nn.Module) -> set[Tensor]:
    layers = (layer for layer in model.modules() if isinstance(layer, nn.Linear | nn.Conv2d))
    return {layer.weight for layer in layers if len(layer.weight) > 1}


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1."""
    x, (a, b, c) = matrix / (matrix.norm() + 1e-9), NEWTON_SCHULZ
    for _ in range(ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, b * gram + c * gram @ gram, x, beta=a)
    return x


def muon_step(weight: Tensor, gradient: Tensor, momentum: Tensor, lr: float, decay: float) -> None:
    direction = gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
    update = orthogonalised(direction.flatten(1)).view_as(weight)
    weight.mul_(1 - RATE * lr * decay).sub_(update, alpha=RATE * lr)
