"""Counting with a trained model, outside the DVC pipeline."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..datasets.density import per_pixel
from ..images.decoding import opened, to_pixels, upright_size
from ..images.scaling import Size, cap_area
from ..methods._loading import load_model
from ..model.devices import list_devices
from ..model.preprocess import Preprocessor
from ..support.errors import UserError
from ..training.predict import head_map

SHIPPED_MODEL = Path(__file__).parents[1] / "shipped" / "model.safetensors"
DEFAULT_MEGAPIXELS = 2.0

Location = str | os.PathLike[str]
Photo = Location | Image.Image | np.ndarray


@dataclass(frozen=True)
class Crowd:
    """The people found in one photo."""

    pixels: np.ndarray  # uint8 [H, W, 3]: the photo as it was counted
    cells: np.ndarray  # [h, w]: heads in each square of `cell` pixels
    cell: int
    original: Size  # the upright photo's size before scaling

    @property
    def count(self) -> float:
        return float(self.cells.sum())

    @property
    def density(self) -> np.ndarray:
        """Heads per pixel, float32 [H, W]. It sums to the count."""
        return per_pixel(self.cells, self.cell, (self.pixels.shape[1], self.pixels.shape[0]))

    def within(self, polygon: Sequence[tuple[float, float]]) -> float:
        """The count inside a polygon of (x, y) corners, in pixels of the upright photo."""
        from matplotlib.path import Path as Outline  # slow to import

        height, width = self.pixels.shape[:2]
        centres = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=2) + 0.5
        inside = Outline(self.scaled(polygon)).contains_points(centres.reshape(-1, 2))
        return float(self.density.ravel()[inside].sum())

    def scaled(self, points: Sequence[tuple[float, float]]) -> np.ndarray:
        """Points of the upright photo, in the coordinates of `pixels` and `density`."""
        return np.multiply(points, np.divide(self.pixels.shape[1::-1], self.original))


class CrowdCounter:
    """Loads a model once, and counts any number of photos.

    model: a .safetensors file from the pipeline; by default the shipped one.
    megapixels: larger photos are scaled down to this area. By default the model's own cap.
    encoder: a folder with the frozen encoder's model.safetensors; by default it is downloaded.
    device: auto, cuda, mps or cpu.
    """

    def __init__(
        self,
        model: Location | None = None,
        *,
        megapixels: float | None = None,
        encoder: Location | None = None,
        device: str = "auto",
    ) -> None:
        if megapixels is not None and not megapixels > 0:
            raise UserError(f"megapixels must be above 0 (got {megapixels})")
        chosen = list_devices(device)[0]
        self.counter = load_model(Path(model or SHIPPED_MODEL)).to(chosen)
        recipe = self.counter.recipe
        self.megapixels = megapixels or recipe.megapixels or DEFAULT_MEGAPIXELS
        self.preprocess = Preprocessor(recipe.encoder, chosen, Path(encoder) if encoder else None)

    def count(self, photo: Photo) -> float:
        """People in a file, a PIL image, or an array of [H, W] or [H, W, 3 or 4] in RGB order."""
        return self.analyse(photo).count

    def analyse(self, photo: Photo) -> Crowd:
        """The count together with where the people are."""
        if isinstance(photo, np.ndarray):
            photo = _from_array(photo)
        if isinstance(photo, Image.Image):
            original, pixels = self._scaled(photo)
        else:
            with opened(Path(photo)) as image:
                original, pixels = self._scaled(image)
        cells = head_map(self.counter, self.preprocess(pixels))
        return Crowd(pixels, cells, self.counter.cell, original)

    def _scaled(self, image: Image.Image) -> tuple[Size, np.ndarray]:
        original = upright_size(image)
        return original, to_pixels(image, cap_area(original, self.megapixels))


def _from_array(array: np.ndarray) -> Image.Image:
    if array.size == 0 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise UserError(f"expected an array of [H, W] or [H, W, 1, 3 or 4], not {array.shape}")
    if array.dtype != np.uint8:
        white = 65535 if array.dtype == np.uint16 else 1 if array.max() <= 1 else 255
        if not 0 <= array.min() <= array.max() <= white:
            raise UserError(f"an array of {array.dtype} must hold values from 0 to 1 or 0 to 255")
        array = (array * np.float32(255 / white)).round().astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
