"""Operations that torch's exporter gets wrong, or lacks, when sizes are free."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
from onnxscript import FLOAT, INT64
from onnxscript import opset20 as op

OPSET = op.version


def floor_divide(self: INT64, other: INT64) -> INT64:
    """The exporter's own rounds towards zero, and so breaks `-(-side // cell)`."""
    return op.Div(op.Sub(self, op.Mod(self, other)), other)


def adaptive_average(self: FLOAT, output_size: Sequence[INT64]) -> FLOAT:
    """[B, C, H, W] to [B, C, h, w], as a matrix product on each side."""
    down, across = (
        _averaging(op.Gather(op.Shape(self), 2 + axis), parts)
        for axis, parts in enumerate(output_size)
    )
    return op.MatMul(op.MatMul(down, self), op.Transpose(across))


def _averaging(length: Any, parts: Any) -> Any:
    """[parts, length]: each of the equal parts averages the cells that it touches."""
    cell_starts = op.Mul(op.Range(0, length, 1), parts)  # both in units of 1 / parts cells
    part_starts = op.Unsqueeze(op.Mul(op.Range(0, parts, 1), length), [1])
    touches = op.And(
        op.Less(cell_starts, op.Add(part_starts, length)),
        op.Less(part_starts, op.Add(cell_starts, parts)),
    )
    return op.LpNormalization(op.Cast(touches, to=FLOAT.dtype), p=1)


TRANSLATIONS: dict[Callable, Any] = {
    operator.floordiv: floor_divide,
    torch.ops.aten.adaptive_avg_pool2d.default: adaptive_average,
}
