"""The size at which a user's photo is counted."""

import numpy as np
from PIL import Image

from pipeline.data.images import Size, cap_area, shrunk, upright_size

TILE, TILES_PER_SIDE = 64, 20
# Sharp photos keep more than this share of their peak detail up to the finest frequency.
FAINT = 10**-2.3
# An enlarged photo's detail turns faint at about this multiple of its original's finest frequency.
OVERSHOOT = 1.38
LEAST_FACTOR = 3  # a photo that is merely soft is left alone


def working_size(image: Image.Image, megapixels: float) -> Size:
    """The upright size within the cap on area, with any enlargement undone."""
    return cap_area(shrunk(upright_size(image), 1 / enlargement(image)), megapixels)


def enlargement(image: Image.Image) -> int:
    """How many times the image was enlarged, judged by where its spectrum ends."""
    if min(image.size) < 8 * TILE:
        return 1
    lefts, tops = (np.linspace(0, side - TILE, TILES_PER_SIDE, dtype=int) for side in image.size)
    crops = (image.crop((x, y, x + TILE, y + TILE)) for x in lefts for y in tops)
    tiles = np.array([crop if crop.mode[0] in "IF" else crop.convert("L") for crop in crops], float)
    tiles -= tiles.mean(axis=(1, 2), keepdims=True)
    power = np.square(np.abs(np.fft.rfft2(tiles * np.outer(*[np.hanning(TILE)] * 2)))).mean(axis=0)
    rings = TILE * np.maximum.outer(np.abs(np.fft.fftfreq(TILE)), np.fft.rfftfreq(TILE))
    cycles = np.arange(1, TILE // 2 + 1)
    # Natural images fall off with the square of the frequency, so this is nearly level for them.
    detail = np.array([power[rings == ring].mean() for ring in cycles]) * cycles**2
    if not detail.any():
        return 1
    finest = cycles[detail >= FAINT * detail.max()].max()
    factor = round(OVERSHOOT * (TILE / 2) / finest)
    return min(factor, 8) if factor >= LEAST_FACTOR else 1
