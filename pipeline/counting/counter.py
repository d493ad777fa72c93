"""Counting with a trained model, outside the DVC pipeline."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..images.decoding import decode_smaller, to_pixels, upright_size
from ..images.scaling import cap_area, quick_size
from ..images.sources import Location, Photo, as_image
from ..model.format import graph_in
from ..support.errors import UserError
from ..support.extras import needing_the_extra
from .crowd import Crowd
from .live import TIMEOUT, Sighting, watch
from .runtimes.onnx_runtime import OnnxRuntime, provider_for
from .zones import Zones as Zones  # `dgcc` takes its names from here

if TYPE_CHECKING:
    from .runtimes.torch_runtime import TorchRuntime

SHIPPED_MODEL = Path(__file__).parents[1] / "shipped" / "model.onnx"
MOST_AT_ONCE = 4  # photos in memory


class CrowdCounter:
    """Loads a model once, and counts any number of photos.

    model: a file from `dgcc export` or `dgcc adapt`, or a .safetensors file from the pipeline,
        which needs the `train` extra. By default the shipped one.
    megapixels: larger photos are scaled down to this area. By default the model's own cap.
    encoder: a folder with the frozen encoder's model.safetensors; by default it is downloaded.
    device: auto, cuda, mps or cpu.
    quick: counts a smaller copy of each photo, which is faster and misses more small heads.
    """

    def __init__(
        self,
        model: Location | None = None,
        *,
        megapixels: float | None = None,
        encoder: Location | None = None,
        device: str = "auto",
        quick: bool = False,
    ) -> None:
        if megapixels is not None and not megapixels > 0:
            raise UserError(f"megapixels must be above 0 (got {megapixels})")
        self.path, self.quick = Path(model) if model else _shipped_for(device), quick
        self.runtime = _runtime(self.path, device, Path(encoder) if encoder else None)
        self.megapixels = megapixels or self.runtime.about.megapixels

    def count(self, photo: Photo) -> float:
        """People in a path, bytes, a binary file, a PIL image, or an RGB array or tensor."""
        return self.analyse(photo).count

    def analyse(self, photo: Photo) -> Crowd:
        """The count together with where the people are."""
        with as_image(photo) as image:
            original = upright_size(image)
            size = cap_area(original, self.megapixels)
            if self.quick:
                size = quick_size(size)
                if image is not photo:  # a caller's image must keep its size
                    decode_smaller(image, size)
            pixels = to_pixels(image, size)
        cells, cell = self.runtime.heads(pixels), self.runtime.about.cell
        if not np.abs(cells).sum(dtype=float) <= cells.size * cell**2:  # or NaN
            raise UserError(
                f"{self.path}: the model is damaged, since it finds more heads than pixels. "
                "Copy it again, or train it again."
            )
        return Crowd(pixels, cells, cell, original)

    def watch(
        self, source: str, every: float = 1, timeout: float = TIMEOUT
    ) -> Generator[Sighting, None, None]:
        """Counts the newest frame of a stream or camera every so many seconds, without end.

        It reconnects after a drop, or after `timeout` seconds of silence.
        """
        return watch(self.analyse, source, every, timeout)

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        """`work(item)` in order, from as many threads as suit: `map(counter.count, photos)`.

        Items are drawn a few ahead of the results.
        """
        return self.runtime.map(work, items, MOST_AT_ONCE)


def _shipped_for(device: str) -> Path:
    """torch may have a GPU that ONNX Runtime lacks."""
    needs_torch = device in ("cuda", "mps") and not provider_for(device)
    return SHIPPED_MODEL.with_suffix(".safetensors") if needs_torch else SHIPPED_MODEL


def _runtime(path: Path, device: str, encoder: Path | None) -> "OnnxRuntime | TorchRuntime":
    if not path.is_file():
        raise UserError(f"{path}: no such model file")
    if path.suffix.lower() == ".onnx":
        return OnnxRuntime(path, device)
    if provider_for(device) and (graph := graph_in(path)):
        return OnnxRuntime(path, device, graph)
    with needing_the_extra(f"{path}: a model that is not .onnx"):
        from .runtimes.torch_runtime import TorchRuntime

        return TorchRuntime(path, device, encoder)
