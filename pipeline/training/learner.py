"""One iteration: the sub-domains' gradients, the rule that joins them, and Adam's step."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

from ..model.counter import Counter, Crops
from ..model.timm_backbone import TimmBackbone

EPSILON = 1e-8
NORM_UPDATE = 0.02  # each pass's share in the running mean of gradient norms

Terms = dict[str, Tensor]


def agreeing_sum(gradients: Tensor) -> Tensor:
    """Agr-Sum (Mansilla et al., ICCV 2021): of [K, n], only components whose K signs agree."""
    return gradients.sum(dim=0) * (gradients.sign().sum(dim=0).abs() == len(gradients))


def learning_rates(counter: Counter) -> dict[Tensor, float]:
    """The share of `train.lr` for each weight that learns. The others are frozen here."""
    shares: dict[Tensor, float] = dict.fromkeys(counter.parameters(), 1)
    if isinstance(counter.backbone, TimmBackbone):
        settings, encoder = counter.recipe.train, counter.recipe.encoder
        levels = counter.backbone.levels()
        for weight in counter.backbone.encoder.parameters():
            level = levels.get(weight, 0)
            shares[weight] = settings.encoder_lr * settings.layer_decay ** (
                max(encoder.taps) - level
            )
            weight.requires_grad_(level >= (encoder.tune_from or math.inf))
    return {weight: share for weight, share in shares.items() if weight.requires_grad}


class Learner:
    """Keeps a counter's weights in one vector, θ, so that an update is a few whole-vector steps."""

    def __init__(self, counter: Counter) -> None:
        self.counter, self.settings = counter, counter.recipe.train
        shares = learning_rates(counter)
        self.parameters = list(shares)
        # Stretches of θ that learn at one rate: its share, and their length.
        self._stretches = [
            (share, sum(weight.numel() for weight in weights))
            for share, weights in itertools.groupby(shares, shares.__getitem__)
        ]
        self.theta = self.parameters[0].new_empty(sum(p.numel() for p in self.parameters))
        torch._foreach_copy_(self.views(self.theta), [p.data for p in self.parameters])
        self._bind(self.theta)
        self.weights = {"theta": self.theta} | dict(counter.named_buffers())
        self.moments = {
            "mean": torch.zeros_like(self.theta),
            "variance": torch.zeros_like(self.theta),
            "steps": torch.zeros((), device=self.theta.device),
            "norm": self.theta.new_zeros(()),
        }
        self._gradients = self.theta.new_empty(counter.recipe.K, len(self.theta))
        self._spare = torch.empty_like(self.theta)
        self._gradient_views = [self.views(row) for row in self._gradients]

    def views(self, vector: Tensor) -> list[Tensor]:
        """`vector`, cut into tensors shaped and laid out like the parameters."""
        pieces = vector.split([p.numel() for p in self.parameters])
        return [
            piece.as_strided(p.shape, p.stride())
            for piece, p in zip(pieces, self.parameters, strict=True)
        ]

    def step(self, train: Sequence[Crops], test: Sequence[Crops], pace: float = 1) -> Terms:
        """Update θ, with both learning rates times `pace`. Returns the mean loss terms at θ."""
        gradient, terms = self.gradient(train, test, self.settings.inner_lr * pace)
        mean, variance, steps, _ = self.moments.values()
        shares, lengths = zip(*self._stretches, strict=True)
        pieces = (vector.split(lengths) for vector in (self.theta, gradient, mean, variance))
        for share, theta, g, m, v in zip(shares, *pieces, strict=True):
            adam(
                [theta], [g], [m], [v], [], [steps.clone()],
                lr=self.settings.lr * pace * share, beta1=0.9, beta2=0.999, eps=EPSILON,
                weight_decay=self.settings.weight_decay,
                decoupled_weight_decay=self.settings.optimizer == "adamw",
                fused=True, amsgrad=False, maximize=False,
            )  # fmt: skip
        steps += 1
        return terms

    def gradient(
        self, train: Sequence[Crops], test: Sequence[Crops], inner_lr: float | Tensor
    ) -> tuple[Tensor, Terms]:
        """The gradient and the mean loss terms, given both views of each of the K sub-domains."""
        self._gradients.zero_()
        each = self._passes(train)
        terms = {name: torch.stack([t[name] for t in each]).mean() for name in each[0]}
        match self.counter.recipe.method.gradient:
            case "meta":
                self._passes(self._turns(test, inner_lr))
            case "agree":
                return agreeing_sum(self._gradients), terms
        return torch.mean(self._gradients, dim=0, out=self._spare), terms

    def _bind(self, vector: Tensor) -> None:
        """Make the counter read its weights from `vector`."""
        for parameter, view in zip(self.parameters, self.views(vector), strict=True):
            parameter.data = view

    def _turns(self, test: Sequence[Crops], inner_lr: float | Tensor) -> Iterator[Crops]:
        """Eq. 5, in place: each turn's crops, yielded while θ holds that turn's inner step.

        Row k becomes the mean of the other rows, the meta-train gradient, and its pass adds to it.
        """
        share = 1 / (len(test) - 1)
        total = torch.sum(self._gradients, dim=0, out=self._spare).mul_(share)
        torch.sub(total, self._gradients, alpha=share, out=self._gradients)
        theta = self._spare.copy_(self.theta)
        decay = self.settings.weight_decay if self.settings.optimizer == "adam" else 0
        for crops, meta_train in zip(test, self._gradients, strict=True):
            g = torch.add(meta_train, theta, alpha=decay, out=self.theta)
            # The first step of a fresh Adam.
            torch.addcdiv(theta, g, g.abs().add_(EPSILON).div_(-inner_lr), out=self.theta)
            yield crops
        self.theta.copy_(theta)

    def _passes(self, batches: Iterable[Crops]) -> list[Terms]:
        return [self._backward(crops, k) for k, crops in enumerate(batches)]

    def _backward(self, crops: Crops, k: int) -> Terms:
        """Adds the gradient to row k."""
        terms = self.counter.losses(crops, k)
        loss = torch.stack(list(terms.values())).sum()
        gradients = list(torch.autograd.grad(loss, self.parameters, materialize_grads=True))
        if self.settings.clip:
            self._clip(gradients)
        torch._foreach_add_(self._gradient_views[k], gradients)
        return {name: term.detach() for name, term in terms.items()}

    def _clip(self, gradients: list[Tensor]) -> None:
        """To the running mean norm, so that a few packed crops do not drown the sparse ones."""
        norm = torch.stack(torch._foreach_norm(gradients)).norm() + EPSILON
        usual = self.moments["norm"]
        usual.copy_(torch.where(usual > 0, usual.lerp(norm, NORM_UPDATE), norm))
        torch._foreach_mul_(gradients, (usual / norm).clamp(max=1))
