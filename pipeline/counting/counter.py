"""Counting with a trained model, outside the DVC pipeline."""

from collections.abc import Callable, Generator, Iterable
from pathlib import Path

import numpy as np

from ..images.decoding import to_pixels, upright_size
from ..images.scaling import cap_area, halved
from ..images.sources import Location, Photo, as_image
from ..methods._loading import load_model
from ..model.devices import list_devices
from ..model.parallel import Item, Result, exclusive_use, parallel_map
from ..model.preprocess import Preprocessor
from ..support.errors import UserError
from ..training.predict import head_map
from .crowd import Crowd
from .live import TIMEOUT, Sighting, watch
from .zones import Zones as Zones  # `dgcc` takes its names from here

SHIPPED_MODEL = Path(__file__).parents[1] / "shipped" / "model.safetensors"
DEFAULT_MEGAPIXELS = 2.0
MOST_AT_ONCE = 4  # photos in memory


class CrowdCounter:
    """Loads a model once, and counts any number of photos.

    model: a .safetensors file from the pipeline; by default the shipped one.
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
        self.path, self.device = Path(model or SHIPPED_MODEL), list_devices(device)[0]
        self.counter = load_model(self.path).to(self.device)
        recipe, folder = self.counter.recipe, Path(encoder) if encoder else None
        self.megapixels = megapixels or recipe.megapixels or DEFAULT_MEGAPIXELS
        self.quick = quick
        self.preprocess = Preprocessor(recipe.encoder, self.device, folder)

    def count(self, photo: Photo) -> float:
        """People in a path, bytes, a binary file, a PIL image, or an RGB array or tensor."""
        return self.analyse(photo).count

    def analyse(self, photo: Photo) -> Crowd:
        """The count together with where the people are."""
        with as_image(photo) as image:
            original = upright_size(image)
            size = cap_area(original, self.megapixels)
            pixels = to_pixels(image, halved(size) if self.quick else size)
        with exclusive_use(self.device):
            cells = head_map(self.counter, self.preprocess(pixels))
        if not np.abs(cells).sum(dtype=float) <= cells.size * self.counter.cell**2:  # or NaN
            raise UserError(
                f"{self.path}: the model is damaged, since it finds more heads than pixels. "
                "Copy it again, or train it again."
            )
        return Crowd(pixels, cells, self.counter.cell, original)

    def watch(
        self, source: str, every: float = 1, timeout: float = TIMEOUT
    ) -> Generator[Sighting, None, None]:
        """Counts the newest frame of a stream or camera every so many seconds, without end.

        It reconnects after a drop, or after `timeout` seconds of silence.
        """
        return watch(self.analyse, source, every, timeout)

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        """`work(item)` in order, from as many threads as suit: `map(counter.count, photos)`.

        Items are drawn a few ahead of the results.
        """
        return parallel_map(work, items, MOST_AT_ONCE, self.device)
