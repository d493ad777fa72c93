"""Pictures that the command line makes of a user's photos and videos."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw
from scipy.ndimage import uniform_filter

from ..support.outputs import open_output

FAINTEST_PEAK = 1e-3  # heads per pixel; keeps the noise of an empty scene from glowing


def draw_heatmap(pixels: np.ndarray, density: np.ndarray) -> Image.Image:
    smooth = uniform_filter(density, 14)
    heat = np.sqrt((smooth / max(np.quantile(smooth, 0.999), FAINTEST_PEAK)).clip(0, 1))
    colours, opacity = colormaps["turbo"](heat, bytes=True)[..., :3], 0.75 * heat[..., None]
    return Image.fromarray((pixels * (1 - opacity) + colours * opacity).astype(np.uint8))


def draw_points(pixels: np.ndarray, points: np.ndarray) -> Image.Image:
    image = Image.fromarray(pixels)
    draw, radius = ImageDraw.Draw(image), max(2, min(image.size) // 200)
    for x, y in points:
        draw.circle((x, y), radius, "red", "white")
    return image


def add_count(image: Image.Image, count: float, outline: np.ndarray | None) -> None:
    draw, size = ImageDraw.Draw(image), max(12, min(image.size) // 16)
    if outline is not None:
        draw.polygon(outline.ravel().tolist(), outline="white", width=3)
    draw.text((8, 4), f"{count:.0f}", "white", font_size=size, stroke_width=2, stroke_fill="black")


def save_points(pixels: np.ndarray, points: np.ndarray, path: Path) -> None:
    save_photo(draw_points(pixels, points), path)


def save_photo(image: Image.Image, path: Path, comment: str = "") -> None:
    with open_output(path) as file:
        image.save(file, "JPEG", quality=90, comment=comment)
