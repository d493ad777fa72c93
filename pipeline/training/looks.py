"""Changes to an image that leave its heads in place."""

import io
import math

import numpy as np
from PIL import Image, ImageEnhance

TONE, GREY = 0.4, 0.15  # tones change by up to e to this power; the chance of greyscale
COARSENESS, QUALITY = (1.2, 3.0), (25, 90)  # of a degraded image: resolution lost, and its JPEG


def restyled(image: Image.Image, degraded: float, rng: np.random.Generator) -> Image.Image:
    """In other tones. With the chance `degraded`, also as a poor camera would have seen it."""
    tones = np.exp(rng.uniform(-TONE, TONE, 3)) * (1, 1, rng.random() > GREY)
    kinds = ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color
    for kind, tone in zip(kinds, tones, strict=True):
        image = kind(image).enhance(tone)
    if rng.random() >= degraded:
        return image
    coarseness, file = math.exp(rng.uniform(*np.log(COARSENESS))), io.BytesIO()
    small = image.resize((round(image.width / coarseness), round(image.height / coarseness)))
    small.save(file, "JPEG", quality=int(rng.integers(*QUALITY)))
    return Image.open(file).resize(image.size)
