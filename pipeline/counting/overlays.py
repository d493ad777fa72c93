"""Pictures that the command line makes of a user's photos and videos."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..support.outputs import open_output, printable
from .smoothing import smoothed
from .zone_file import WHOLE, Area

FAINTEST_PEAK = 1e-3  # heads per pixel; keeps the noise of an empty scene from glowing
TURBO = np.array([  # Google's colour map, at every eighth of its length
    (48, 18, 59), (70, 107, 227), (40, 188, 235), (50, 242, 152), (164, 252, 60),
    (238, 207, 58), (251, 126, 33), (208, 47, 5), (122, 4, 3),
])  # fmt: skip
PALETTE = np.linspace(TURBO[:-1], TURBO[1:], 32, axis=1, dtype=np.uint8).reshape(256, 3)


def draw_heatmap(pixels: np.ndarray, density: np.ndarray) -> Image.Image:
    smooth = smoothed(density, np.ones(14))
    heat = np.sqrt((smooth / max(np.quantile(smooth, 0.999), FAINTEST_PEAK)).clip(0, 1))
    colours = PALETTE.take((255 * heat).astype(np.uint8), axis=0)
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
            write(tuple(corners.mean(0)), label, font=font(max(10, size // 2)), anchor="mm")
    write((8, 4), f"{counts[WHOLE]:.0f}", font=font(size))


@functools.lru_cache(8)
def font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own has few letters beyond English."""
    return ImageFont.truetype(Path(__file__).with_name("font") / "DejaVuSans.ttf", size)


def save_points(pixels: np.ndarray, points: np.ndarray, path: Path) -> None:
    add_points(image := Image.fromarray(pixels), points)
    save_photo(image, path)


def save_photo(image: Image.Image, path: Path, comment: str = "") -> None:
    with open_output(path) as file:
        image.save(file, "JPEG", quality=90, comment=comment)
