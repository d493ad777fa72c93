"""The torch network as a graph that takes an image of any size."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import onnx
import torch
from onnx import compose
from onnxscript import ir
from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from ...model.vit import FrozenEncoder
from ..onnx_file import INPUT, OUTPUT
from ..runtimes.torch_runtime import TorchRuntime
from .int8 import quantise
from .operators import OPSET, TRANSLATIONS
from .tiles import ENCODED, FEATURES, TILE, tile_by_tile


def to_graph(runtime: TorchRuntime, int8: bool) -> onnx.ModelProto:
    counter, frozen = runtime.counter, runtime.preprocess.frozen
    encoder = counter.recipe.encoder
    side = 2 * (encoder.tile or 64)  # torch would take a single tile or cell for a constant

    def heads(x: Tensor) -> Tensor:
        return counter(x[None])[0]

    pixels = torch.zeros(side + 37, side + 75, 3, dtype=torch.uint8)
    if not isinstance(frozen, FrozenEncoder):
        return _traced(counter, heads, pixels, (INPUT, OUTPUT), int8)
    tile = _traced(frozen, frozen.tile_features, pixels, (TILE, ENCODED), int8)
    features = torch.zeros(11, 17, encoder.channels, dtype=torch.int8)
    decoder = _traced(counter, heads, features, (FEATURES, OUTPUT), int8=False)
    decoder = compose.add_prefix(decoder, "decoder/", rename_inputs=False, rename_outputs=False)
    whole = tile_by_tile(tile, frozen.tile_cells)
    return compose.merge_models(whole, decoder, [(FEATURES, FEATURES)])


class _Call(nn.Module):
    """`function`, which reads the weights of `owner`."""

    def __init__(self, owner: nn.Module, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


def _traced(
    owner: nn.Module,
    function: Callable[[Tensor], Tensor],
    example: Tensor,
    names: tuple[str, str],
    int8: bool,
) -> onnx.ModelProto:
    """The first two axes of `example` may have any length. `names` are the input's and output's."""
    free = torch.export.Dim.DYNAMIC
    with _quiet():
        network = _Call(owner, function).eval().requires_grad_(False)
        program = torch.onnx.export(
            torch.export.export(network, (example,), dynamic_shapes=[{0: free, 1: free}]),
            input_names=names[:1],
            output_names=names[1:],
            opset_version=OPSET,
            custom_translation_table=TRANSLATIONS,
            verbose=False,
        )
    assert program
    if int8:
        quantise(program.model)
    ClearMetadataAndDocStringPass()(program.model)  # stack traces, with this machine's paths
    return ir.to_proto(program.model)


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter prints pages about its own internals, also when it succeeds."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
