"""The one path from a photo to pixels: upright, 8-bit RGB, at its working size."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from ..support.errors import UserError
from .scaling import Size

IMAGE_SUFFIXES = frozenset(
    [".jpg", ".jpeg", ".png", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".heic", ".heif", ".avif"]
)
PIXEL_LIMIT = 250_000_000  # above a 200-megapixel phone camera

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `opened` applies PIXEL_LIMIT instead


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Open an image lazily. A decoding error inside the block names the file."""
    try:
        with Image.open(path) as image:
            if image.width * image.height > PIXEL_LIMIT:
                raise UserError(
                    f"{path}: {image.width} x {image.height} pixels is past the limit of "
                    f"{PIXEL_LIMIT // 10**6} megapixels. Scale it down or cut it up first."
                )
            yield image
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise UserError(f"{path}: cannot be read as an image ({error})") from error


def orientation(image: Image.Image) -> int:
    """The EXIF orientation. From 5 to 8, the stored pixels lie on their side."""
    return int(image.getexif().get(ExifTags.Base.Orientation, 1))


def upright_size(image: Image.Image) -> Size:
    # Pillow reports a TIFF's size upright already.
    sideways = orientation(image) >= 5 and image.format != "TIFF"
    return (image.height, image.width) if sideways else image.size


def to_pixels(image: Image.Image, size: Size) -> np.ndarray:
    """Upright RGB pixels at `size`: uint8 [H, W, 3]."""
    rgb = _to_rgb(ImageOps.exif_transpose(image))
    return np.array(rgb.resize(size, Image.Resampling.LANCZOS))


def read_pixels(path: Path, size: Size) -> np.ndarray:
    with opened(path) as image:
        return to_pixels(image, size)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # one channel of more than 8 bits, which `convert` would clip
        values = np.asarray(image)
        white = next((top for top in (1, 255, 4095) if values.max() <= top), 65535)
        levels = values * np.float32(255 / white)
        image = Image.fromarray(levels.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
