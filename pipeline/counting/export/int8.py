"""Matrix products in 8 bits, written as quantise and dequantise steps around each MatMul.

ONNX Runtime fuses those into integer products on a CPU, and can run them as floats elsewhere.
"""

from typing import Any

import numpy as np
from onnxscript import ir, rewriter

LEAST_WEIGHTS = 2**13  # a smaller product saves too little to pay for its rounding
GELU_LEAST, GELU_ZERO = -0.17, 24  # its lowest value, and the level that stands for 0


def quantise(model: ir.Model) -> None:
    """Convolutions stay as they are, since ONNX Runtime's integer ones are slower."""
    rule = rewriter.RewriteRule(lambda op, x, weights: op.MatMul(x, weights), _product, _is_large)
    rewriter.rewrite(model, [rule])
    for node in model.graph:
        if node.op_type == "Gelu":  # twice as fast, and its error is far below a level's
            node.attributes.add(ir.AttrString("approximate", "tanh"))


def weight_levels(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[K, N] to int8 [K, N], and each column's step.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 in 16 bits. They cannot saturate
    while those two levels add up to at most 128, which is more exact than 7 bits for each.
    """
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    steps = np.abs(np.concatenate([weights, pairs])).max(axis=0).clip(1e-20) / np.float32(127)
    return (weights / steps).round().astype(np.int8), steps


def _is_large(_: Any, x: ir.Value, weights: ir.Value) -> bool:
    values = weights.const_value
    return values is not None and len(values.shape) == 2 and values.size >= LEAST_WEIGHTS


def _product(op: Any, x: ir.Value, weights: ir.Value) -> ir.Value:
    assert weights.const_value is not None
    levels, steps = weight_levels(weights.const_value.numpy())
    stored = (_constant(op, values) for values in (levels, steps, np.zeros_like(levels[0])))
    rounded = op.DequantizeLinear(*stored, axis=1)
    follows_gelu = (source := x.producer()) is not None and source.op_type == "Gelu"
    return (_row_by_row if follows_gelu else _with_one_step)(op, x, rounded)


def _with_one_step(op: Any, x: ir.Value, weights: ir.Value) -> ir.Value:
    step = _steps(op, op.ReduceMax(op.Abs(x), keepdims=0), 127, least=1e-20)
    zero = _constant(op, np.uint8(128))
    return op.MatMul(op.DequantizeLinear(op.QuantizeLinear(x, step, zero), step, zero), weights)


def _row_by_row(op: Any, x: ir.Value, weights: ir.Value) -> ir.Value:
    """One step for all rows would round GELU's long tail to zero, and move counts by 2 %."""
    last, zero = _constant(op, np.array([-1], np.int64)), _constant(op, np.uint8(GELU_ZERO))
    steps = _steps(op, op.ReduceMax(x, last), 255 - GELU_ZERO, least=-GELU_LEAST / GELU_ZERO)
    listed = op.Reshape(steps, last)
    zeros = op.Expand(zero, op.Shape(listed))
    rows = op.QuantizeLinear(op.Flatten(x, axis=-1), listed, zeros, axis=0)
    levels = op.DequantizeLinear(op.Reshape(rows, op.Shape(x)), _constant(op, np.float32(1)), zero)
    return op.Mul(op.MatMul(levels, weights), steps)


def _steps(op: Any, largest: ir.Value, levels: int, least: float) -> ir.Value:
    steps = op.Div(largest, _constant(op, np.float32(levels)))
    return op.Max(steps, _constant(op, np.float32(least)))


def _constant(op: Any, value: np.ndarray | np.generic) -> ir.Value:
    return op.Constant(value=ir.tensor(np.asarray(value)))
