"""Pictures that the command line makes of a user's photos and videos."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw
from scipy.ndimage import uniform_filter

from ..support.files import atomic

FAINTEST_PEAK = 1e-3  # heads per pixel; keeps the noise of an empty scene from glowing


def save_heatmap(
    pixels: np.ndarray, density: np.ndarray, count: float, outline: np.ndarray | None, path: Path
) -> None:
    smooth = uniform_filter(density, 14)
    heat = np.sqrt((smooth / max(np.quantile(smooth, 0.999), FAINTEST_PEAK)).clip(0, 1))
    colours, opacity = colormaps["turbo"](heat, bytes=True)[..., :3], 0.75 * heat[..., None]
    image = Image.fromarray((pixels * (1 - opacity) + colours * opacity).astype(np.uint8))
    draw = ImageDraw.Draw(image)
    if outline is not None:
        draw.polygon(outline.ravel().tolist(), outline="white", width=3)
    size = max(12, min(image.size) // 16)
    draw.text((8, 4), f"{count:.0f}", "white", font_size=size, stroke_width=2, stroke_fill="black")
    _save_photo(image, path)


def save_points(pixels: np.ndarray, points: np.ndarray, path: Path) -> None:
    image = Image.fromarray(pixels)
    draw, radius = ImageDraw.Draw(image), max(2, min(image.size) // 200)
    for x, y in points:
        draw.circle((x, y), radius, "red", "white")
    _save_photo(image, path)


def _save_photo(image: Image.Image, path: Path) -> None:
    with atomic(path) as scratch:
        image.save(scratch, quality=90)
