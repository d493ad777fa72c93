"""`dgcc export`: the graph is written only if it counts as the torch model does."""

from pathlib import Path

import numpy as np
import onnx

from ...datasets.generated.scenes import DOMAINS, draw_scene
from ...support.errors import UserError
from ...support.outputs import check_outputs, write_output
from ..runtimes.onnx_runtime import OnnxRuntime
from ..runtimes.torch_runtime import TorchRuntime
from .graph import to_graph

MAP_TOLERANCE = 0.005  # float32: the cells' differences together, as a share of the count
COUNT_TOLERANCE = 0.02  # int8: the count's difference, likewise; or one head


def export(model: Path, out: Path, int8: bool = False, encoder: Path | None = None) -> None:
    if model.suffix.lower() == ".onnx":
        raise UserError(f"{model}: it is exported already. Name a .safetensors model.")
    if out.suffix.lower() != ".onnx":
        raise UserError(f"{out}: name an .onnx file, since --model tells the kind by that ending")
    check_outputs([out], [model])
    original = TorchRuntime(model, "cpu", encoder, "float32")
    images = _trial_images(original.counter.recipe.encoder.tile or 0)
    expected = [original.heads(pixels) for pixels in images]  # first: tracing must fill no cache
    try:
        graph = to_graph(original, int8)
    except Exception as error:  # a method's own code runs here, besides torch's exporter
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise _refusal(model, f"torch cannot trace it for every size: {cause}") from error
    onnx.helper.set_model_props(graph, original.about.to_metadata())
    content = graph.SerializeToString()
    try:
        exported = OnnxRuntime(out, "cpu", content)
        found = [exported.heads(pixels) for pixels in images]
    except UserError as error:
        raise _refusal(model, f"its graph does not run: {error.__cause__}") from error
    for pixels, wanted, heads in zip(images, expected, found, strict=True):
        if not _agree(wanted, heads, int8):
            raise _refusal(
                model,
                f"at {pixels.shape[1]} x {pixels.shape[0]} pixels its graph finds other heads: "
                f"{heads.sum():.2f} for {wanted.sum():.2f}",
                "Export it without --int8." if int8 else None,
            )
    write_output(out, content)


def _trial_images(tile: int) -> list[np.ndarray]:
    """A drawn crowd: wider than a tile, taller than one, and smaller than a cell."""
    scene = np.array(draw_scene(DOMAINS["shb"], np.random.default_rng(1))[0])
    long = max(tile + 45, 301)
    scene = np.pad(scene, [(0, long), (0, long), (0, 0)], "symmetric")
    return [scene[:210, :long].copy(), scene[:long, :96].copy(), scene[:1, :3].copy()]


def _agree(wanted: np.ndarray, found: np.ndarray, int8: bool) -> bool:
    if int8:
        return abs(found.sum() - wanted.sum()) <= max(COUNT_TOLERANCE * wanted.sum(), 1)
    return np.abs(found - wanted).sum() <= max(MAP_TOLERANCE * wanted.sum(), 0.01)


def _refusal(model: Path, cause: str, advice: str | None = None) -> UserError:
    advice = advice or "Count with the .safetensors file, which needs no export."
    return UserError(f"{model}: not exported ({cause}). {advice}")
