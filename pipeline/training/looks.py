"""Changes to an image that leave its heads in place."""

import io
import math

import numpy as np
from PIL import Image, ImageEnhance

GREY = 0.15  # the chance of greyscale
COARSENESS, QUALITY = (1.2, 3.0), (25, 90)  # of a degraded image: resolution lost, and its JPEG


def restyled(
    image: Image.Image, toning: float, degraded: float, rng: np.random.Generator
) -> Image.Image:
    """Tones change by up to e^toning. With the chance `degraded`, a poor camera sees it too."""
    tones = np.exp(rng.uniform(-toning, toning, 3)) * (1, 1, rng.random() > GREY)
    kinds = ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color
    for kind, tone in zip(kinds, tones, strict=True):
        image = kind(image).enhance(tone)
    if rng.random() >= degraded:
        return image
    coarseness, file = math.exp(rng.uniform(*np.log(COARSENESS))), io.BytesIO()
    small = image.resize((round(image.width / coarseness), round(image.height / coarseness)))
    small.save(file, "JPEG", quality=int(rng.integers(*QUALITY)))
    return Image.open(file).resize(image.size)
