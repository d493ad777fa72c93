"""What a graph's matrix products take in drawn scenes, so that rounding needs no photos."""

from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnxscript import ir

from ...datasets.generated.scenes import DOMAINS, draw_scene


class Sample(NamedTuple):
    exact: np.ndarray  # [rows, K]
    tanh: np.ndarray | None  # if a GELU made it: the same from GELU's tanh form


def sample_inputs(model: ir.Model) -> dict[ir.Value, Sample]:
    """By each product's [K, N] weights. The graph takes pixels."""
    products = (node.inputs for node in model.graph if node.op_type == "MatMul")
    inputs = {w: x for x, w in products if w.const_value is not None and len(w.shape) == 2}
    probe, twins = ir.to_proto(model), {}
    for x in set(inputs.values()):
        if (source := x.producer()) and source.op_type == "Gelu":
            twins[x] = f"{x.name} in tanh form"
            ends = [source.inputs[0].name], [twins[x]]
            probe.graph.node.append(onnx.helper.make_node("Gelu", *ends, approximate="tanh"))
    names = [*{x.name for x in inputs.values()}, *twins.values()]
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # so that the file does not depend on the cores
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options)
    values = session.run(names, {probe.graph.input[0].name: _picture()}) if names else []
    rows = {name: x.reshape(-1, x.shape[-1]) for name, x in zip(names, values, strict=True)}
    return {w: Sample(rows[x.name], rows.get(twins.get(x, ""))) for w, x in inputs.items()}


def _picture() -> np.ndarray:
    """uint8 [224, W, 3]: a scene of each domain, side by side."""
    rng = np.random.default_rng(0)
    scenes = (draw_scene(domain, rng)[0].resize((224, 224)) for domain in DOMAINS.values())
    return np.hstack([np.asarray(scene) for scene in scenes])
