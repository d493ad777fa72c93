"""Runs an iteration's passes on a GPU as one CUDA graph, side by side."""

from collections.abc import Iterable, Sequence
from typing import NoReturn

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..model.counter import Counter, Crops
from ..support.errors import UserError
from .learner import Learner, Terms


def learner_for(counter: Counter) -> Learner:
    can_replay = counter.device.type == "cuda" and counter.fixed_shapes
    return GraphLearner(counter) if can_replay else Learner(counter)


class Unreplayable(list):
    """Stands in for the part of the crops that a replay cannot renew."""

    def _refuse(self, *_: object) -> NoReturn:
        raise UserError("a method that reads crops.points must set `fixed_shapes = False`")

    __iter__ = __len__ = __getitem__ = _refuse


class GraphLearner(Learner):
    """Launching a pass's hundreds of kernels takes Python longer than they take to run."""

    def __init__(self, counter: Counter) -> None:
        super().__init__(counter)
        self._graph: torch.cuda.CUDAGraph | None = None
        self._inner_lr = self.theta.new_zeros(())
        self._clipped: torch.cuda.Event | None = None
        # Batch norm's running means would race.
        in_turn = any(isinstance(layer, nn.BatchNorm2d) for layer in counter.modules())
        self._lanes = [
            (torch.cuda.Stream(counter.device), torch.empty_like(self.theta))
            for _ in range(0 if in_turn else counter.recipe.K)
        ]

    def gradient(
        self, train: Sequence[Crops], test: Sequence[Crops], inner_lr: float | Tensor
    ) -> tuple[Tensor, Terms]:
        self._inner_lr.fill_(inner_lr)
        with torch.cuda.device(self.counter.device):
            if self._graph is None:
                return self._record(train, test)
            for kept, crops in zip(self._crops, [*train, *test], strict=True):
                kept.inputs.copy_(crops.inputs)
                kept.density.copy_(crops.density)
            self._graph.replay()
        return self._result

    def _record(self, train: Sequence[Crops], test: Sequence[Crops]) -> tuple[Tensor, Terms]:
        """The first iteration runs plainly while cuDNN picks its kernels. Capture runs nothing."""
        absent = Unreplayable(), Unreplayable()
        self._crops = [Crops(c.inputs.clone(), c.density.clone(), *absent) for c in (*train, *test)]
        arguments = self._crops[: len(train)], self._crops[len(train) :], self._inner_lr
        torch.backends.cudnn.benchmark = True
        with sdpa_kernel(SDPBackend.MATH):  # the fused kernels are slower for one wide head
            result = super().gradient(*arguments)
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=torch.cuda.Stream()):
                self._result = super().gradient(*arguments)
        torch.backends.cudnn.benchmark = False  # whole images come in too many sizes
        return result

    def _passes(self, batches: Iterable[Crops]) -> list[Terms]:
        """One crop does not fill a GPU, so each gets a stream, and its own copy of the weights."""
        if not (self._lanes and torch.cuda.is_current_stream_capturing()):
            return super()._passes(batches)
        main, each = torch.cuda.current_stream(), []
        for k, crops in enumerate(batches):
            stream, weights = self._lanes[k]
            self._bind(weights.copy_(self.theta))
            stream.wait_stream(main)
            with torch.cuda.stream(stream):
                each.append(self._backward(crops, k))
        for stream, _ in self._lanes:
            main.wait_stream(stream)
        self._bind(self.theta)
        return each

    def _clip(self, gradients: list[Tensor]) -> None:
        """The running norm takes the passes in order, whichever stream finishes first."""
        if self._clipped:
            self._clipped.wait()
        super()._clip(gradients)
        if torch.cuda.is_current_stream_capturing():
            self._clipped = torch.cuda.current_stream().record_event()
