"""Matrix products in 8 bits, written as quantise and dequantise steps around each MatMul.

ONNX Runtime fuses those into integer products on a CPU, and can run them as floats elsewhere.
"""

from typing import Any

import numpy as np
from onnxscript import ir, rewriter

from .samples import Sample, sample_inputs

LEAST_WEIGHTS = 2**17  # a smaller product saves little time, and its rounding moves counts most
MOST_LOST = 0.03  # share of a product's spread that rounding its input may change
GELU_LEAST, GELU_ZERO = -0.17, 24  # its lowest value, and the level that stands for 0
GELU_TOP, GELU_STEP = 255 - GELU_ZERO, -GELU_LEAST / GELU_ZERO  # levels above 0; the finest step


def quantise(model: ir.Model) -> None:
    """Linear layers of a graph that takes pixels. ONNX Runtime's integer convolutions are slow."""
    samples = sample_inputs(model)

    def linear(op: Any, x: ir.Value, weights: ir.Value, bias: ir.Value) -> ir.Value:
        return op.Add(op.MatMul(x, weights), bias)

    def replace(op: Any, x: ir.Value, weights: ir.Value, bias: ir.Value) -> ir.Value | None:
        sample = samples.pop(weights, None)  # a replacement can match too
        if sample is None or bias.const_value is None:
            return None
        product, drift = _product(op, x, weights, sample)
        return op.Add(product, _constant(op, bias.const_value.numpy() - drift))

    rewriter.rewrite(model, [rewriter.RewriteRule(linear, replace)])
    for node in model.graph:
        if node.op_type == "Gelu":  # twice as fast
            node.attributes.add(ir.AttrString("approximate", "tanh"))


def weight_levels(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[K, N] to int8 [K, N], and each column's step.

    Without VNNI, x86 adds the products of rows 2i and 2i + 1 in 16 bits. They cannot saturate
    while those two levels add up to at most 128, which is more exact than 7 bits for each.
    """
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    steps = np.abs(np.concatenate([weights, pairs])).max(axis=0).clip(1e-20) / np.float32(127)
    return (weights / steps).round().astype(np.int8), steps


def _product(op: Any, x: ir.Value, w: ir.Value, sample: Sample) -> tuple[ir.Value, np.ndarray]:
    """Also its mean error in the sample, [N]: a count adds that up, while noise cancels."""
    weights, (exact, tanh) = w.const_value.numpy(), sample
    seen = exact if tanh is None else tanh

    def drift(inputs: np.ndarray, used: np.ndarray) -> np.ndarray:
        return _mean(inputs) @ used - _mean(exact) @ weights

    rounded = _rounded_at_once(exact) if tanh is None else _rounded_rows(tanh)
    if weights.size < LEAST_WEIGHTS or _loses_much(rounded, exact, weights):
        return op.MatMul(x, w), drift(seen, weights)
    levels, steps = weight_levels(weights)
    stored = (_constant(op, values) for values in (levels, steps, np.zeros_like(levels[0])))
    multiply = _with_one_step if tanh is None else _row_by_row
    return multiply(op, x, op.DequantizeLinear(*stored, axis=1)), drift(rounded, levels * steps)


def _mean(rows: np.ndarray) -> np.ndarray:
    return rows.mean(axis=0, dtype=np.float64).astype(np.float32)  # float32 sums would drift too


def _rounded_at_once(x: np.ndarray) -> np.ndarray:
    """As `_with_one_step` rounds."""
    step = np.abs(x).max().clip(1e-20) / np.float32(127)
    return (x / step).round() * step


def _rounded_rows(x: np.ndarray) -> np.ndarray:
    """As `_row_by_row` rounds."""
    steps = (x.max(axis=1, keepdims=True) / GELU_TOP).clip(GELU_STEP)
    return (x / steps).round() * steps


def _loses_much(rounded: np.ndarray, exact: np.ndarray, weights: np.ndarray) -> bool:
    """As when one channel is far larger than the others."""
    lost, whole = ((x @ weights).var(axis=0).sum() for x in (rounded - exact, exact))
    return lost > MOST_LOST**2 * whole


def _with_one_step(op: Any, x: ir.Value, weights: ir.Value) -> ir.Value:
    step = _steps(op, op.ReduceMax(op.Abs(x), keepdims=0), 127, least=1e-20)
    zero = _constant(op, np.uint8(128))
    return op.MatMul(op.DequantizeLinear(op.QuantizeLinear(x, step, zero), step, zero), weights)


def _row_by_row(op: Any, x: ir.Value, weights: ir.Value) -> ir.Value:
    """One step for all rows would round GELU's long tail to zero, and move counts by 2 %."""
    last, zero = _constant(op, np.array([-1], np.int64)), _constant(op, np.uint8(GELU_ZERO))
    steps = _steps(op, op.ReduceMax(x, last), GELU_TOP, least=GELU_STEP)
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
