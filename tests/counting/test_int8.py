"""A block of two linear layers in 8 bits, against itself in float32."""

import numpy as np
import onnx
import onnxruntime
from onnxscript import ir

from pipeline.counting.export.int8 import quantise, weight_levels

BLOCK = """
<ir_version: 10, opset_import: ["": 20]>
block (uint8[H, W, 3] pixels) => (float[H, W, 128] out) {
    colours = Cast<to = 1>(pixels)
    wide = MatMul(colours, w1)
    shifted = Add(wide, b1)
    hidden = Gelu(shifted)
    narrow = MatMul(hidden, w2)
    out = Add(narrow, b2)
}
"""


def errors(largest):
    """[pixels, 128], in units of the output's spread, and whether the large product has 8 bits.

    As in a trained ConvNeXt, most of GELU's values lie just below 0, and one is `largest`.
    """
    rng = np.random.default_rng(0)
    w1, w2 = rng.normal(0, 3e-3, (3, 1024)), rng.normal(0.01, 0.03, (1024, 128))
    b1 = np.concatenate([[largest], rng.normal(0, 1, 200), np.full(823, -3.5)])
    proto = onnx.parser.parse_model(BLOCK)
    for name, values in {"w1": w1, "b1": b1, "w2": w2, "b2": np.ones(128)}.items():
        proto.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(values), name))
    quantise(model := ir.from_proto(proto))
    pixels = {"pixels": rng.integers(0, 256, (20, 20, 3), np.uint8)}
    wanted, found = (
        onnxruntime.InferenceSession(graph.SerializeToString())
        .run(None, pixels)[0]
        .reshape(400, -1)
        for graph in (proto, ir.to_proto(model))
    )
    is_rounded = any(node.op_type == "QuantizeLinear" for node in model.graph)
    return (found - wanted) / wanted.std(axis=0).mean(), is_rounded


def test_rounding_adds_noise_and_no_drift():
    error, is_rounded = errors(largest=1)
    assert is_rounded and error.std() < 0.05 and abs(error.mean()) < 0.01


def test_a_product_with_an_outlying_input_stays_exact():
    error, is_rounded = errors(largest=30)
    assert not is_rounded and abs(error).max() < 0.05


def test_no_pair_of_8_bit_products_can_saturate():
    weights = np.random.default_rng(0).normal(size=(65, 40)).astype(np.float32)
    weights[:2, 0], weights[:, 1] = 9, 0
    levels, steps = weight_levels(weights)
    assert 255 * np.abs(levels[:-1].astype(int).reshape(32, 2, 40).sum(axis=1)).max() < 2**15
    assert (np.abs(levels * steps - weights) <= 0.501 * steps).all()
