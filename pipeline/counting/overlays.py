"""Pictures that the command line makes of a user's photos and videos."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import uniform_filter

from ..support.outputs import open_output, printable
from .zone_file import WHOLE, Area

FAINTEST_PEAK = 1e-3  # heads per pixel; keeps the noise of an empty scene from glowing


def draw_heatmap(pixels: np.ndarray, density: np.ndarray) -> Image.Image:
    smooth = uniform_filter(density, 14)
    heat = np.sqrt((smooth / max(np.quantile(smooth, 0.999), FAINTEST_PEAK)).clip(0, 1))
    colours = matplotlib.colormaps["turbo"](heat, bytes=True)[..., :3]
    opacity = 0.75 * heat[..., None]
    return Image.fromarray((pixels * (1 - opacity) + colours * opacity).astype(np.uint8))


def add_points(image: Image.Image, points: np.ndarray) -> None:
    draw, radius = ImageDraw.Draw(image), max(2, min(image.size) // 200)
    for x, y in points:
        draw.circle((x, y), radius, "red", "white")


def add_counts(image: Image.Image, counts: Mapping[str, float], outlines: Iterable[Area]) -> None:
    """The whole count in a corner, each zone's in its outline, and ignored areas in grey."""
    draw, size = ImageDraw.Draw(image), max(12, min(image.size) // 16)
    write = functools.partial(draw.text, fill="white", stroke_width=2, stroke_fill="black")
    for name, corners in outlines:
        closed = np.concatenate([corners, corners[:1]]).ravel().tolist()
        draw.line(closed, "white" if name else "grey", width=3)
        if name != WHOLE:
            label = f"{printable(name)}: {counts[name]:.0f}" if name else "ignored"
            write(tuple(corners.mean(0)), label, font=_font(max(10, size // 2)), anchor="mm")
    write((8, 4), f"{counts[WHOLE]:.0f}", font=_font(size))


@functools.lru_cache(8)
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own has few letters beyond English."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


def save_points(pixels: np.ndarray, points: np.ndarray, path: Path) -> None:
    add_points(image := Image.fromarray(pixels), points)
    save_photo(image, path)


def save_photo(image: Image.Image, path: Path, comment: str = "") -> None:
    with open_output(path) as file:
        image.save(file, "JPEG", quality=90, comment=comment)
