"""The frozen encoder's loop over its tiles, which torch cannot trace for every size."""

import onnx
from onnx import compose
from onnxscript import INT8, UINT8, script
from onnxscript import opset20 as op

from ...recipe import PATCH

TILE, ENCODED, FEATURES = "tile", "encoded", "features"  # as `encode` names them


def tile_by_tile(tile: onnx.ModelProto, longest: int) -> onnx.ModelProto:
    """`FrozenEncoder.forward`, around a graph from TILE to ENCODED."""
    model = _loops(longest)
    body = _loop_body(_loop_body(model.graph))
    inner = compose.add_prefix_graph(tile.graph, "tile/", rename_inputs=False, rename_outputs=False)
    place = next(index for index, node in enumerate(body.node) if ENCODED in node.output)
    nodes = [*body.node[:place], *inner.node, *body.node[place + 1 :]]
    body.CopyFrom(
        onnx.helper.make_graph(nodes, body.name, body.input, body.output, inner.initializer)
    )
    model.ir_version = tile.ir_version
    return model


def _loops(longest: int) -> onnx.ModelProto:
    @script()
    def encode(pixels: UINT8[None, None, 3]) -> INT8[None, None, None]:
        cells = (op.Shape(pixels, end=2) + (PATCH - 1)) / PATCH  # `/` rounds integers down
        parts = (cells + (longest - 1)) / longest  # as in `vit.spans`
        bands = op.SequenceEmpty(dtype=INT8.dtype)
        for row in range(op.Gather(parts, 0)):
            band = op.SequenceEmpty(dtype=INT8.dtype)
            for column in range(op.Gather(parts, 1)):
                index = op.Concat(op.Unsqueeze(row, [0]), op.Unsqueeze(column, [0]), axis=0)
                start, stop = cells * index / parts * PATCH, cells * (index + 1) / parts * PATCH
                tile = op.Slice(pixels, start, stop)
                encoded = op.Cast(tile, to=INT8.dtype)  # the tile's graph takes this node's place
                band = op.SequenceInsert(band, encoded)
            bands = op.SequenceInsert(bands, op.ConcatFromSequence(band, axis=1))
        features = op.ConcatFromSequence(bands, axis=0)
        return features

    return encode.to_model_proto()


def _loop_body(graph: onnx.GraphProto) -> onnx.GraphProto:
    return next(node for node in graph.node if node.op_type == "Loop").attribute[0].g
