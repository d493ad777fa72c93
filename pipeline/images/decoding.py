"""The one path from a photo to pixels: upright, 8-bit RGB, at its working size."""

import copy
import struct
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from ..support.errors import UserError
from .depth import to_levels, with_low_bits
from .guard import is_guarded, lifted_guard
from .scaling import Size

IMAGE_SUFFIXES = frozenset([
    ".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".mpo", ".jp2", ".png", ".apng", ".bmp", ".gif",
    ".webp", ".tif", ".tiff", ".heic", ".heif", ".hif", ".avif", ".ppm", ".pgm", ".pnm", ".tga",
])  # fmt: skip
PIXEL_LIMIT = 250_000_000  # above a 200-megapixel phone camera
DAMAGE = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, IndexError, struct.error)

pillow_heif.register_heif_opener()


@contextmanager
def opened(source: Path | BinaryIO, name: str | None = None) -> Iterator[Image.Image]:
    """Open a file's one photo lazily. A decoding error inside the block names the file."""
    name = name or str(source)
    with decoding(name):
        with lifted_guard():
            image = Image.open(source)
        with image:
            _go_to_the_photo(image, name)
            if image.width * image.height > PIXEL_LIMIT:
                raise UserError(
                    f"{name}: {image.width} x {image.height} pixels is past the limit of "
                    f"{PIXEL_LIMIT // 10**6} megapixels. Scale it down or cut it up first."
                )
            with lifted_guard() if is_guarded(image) else nullcontext():  # TIFF asks again
                yield with_low_bits(image)


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turns what Pillow raises for a bad image into a message."""
    try:
        yield
    except UnidentifiedImageError as error:
        raise UserError(
            f"{name}: cannot be read as an image (it is damaged, or in another format). "
            "Save it as JPEG or PNG."
        ) from error
    except Image.DecompressionBombError as error:
        raise UserError(f"{name}: too large. Scale it down or cut it up first.") from error
    except DAMAGE as error:
        raise UserError(f"{name}: cannot be read as an image ({error})") from error


def orientation(image: Image.Image) -> int:
    """The EXIF orientation. From 5 to 8, the stored pixels lie on their side."""
    turn = image.getexif().get(ExifTags.Base.Orientation, 1)
    return int(turn) if turn in range(1, 9) else 1


def upright_size(image: Image.Image) -> Size:
    # Pillow reports a TIFF's size upright already.
    sideways = orientation(image) >= 5 and image.format != "TIFF"
    return (image.height, image.width) if sideways else image.size


def to_pixels(image: Image.Image, size: Size) -> np.ndarray:
    """Upright RGB pixels at `size`: uint8 [H, W, 3]."""
    rgb = _to_rgb(ImageOps.exif_transpose(image))
    return np.array(rgb.resize(size, Image.Resampling.LANCZOS))


def decode_smaller(image: Image.Image, size: Size) -> None:
    """Lets an unread JPEG skip the detail that an upright copy of `size` would lose."""
    image.draft(None, size if upright_size(image) == image.size else size[::-1])


def read_pixels(path: Path, size: Size) -> np.ndarray:
    with opened(path) as image:
        return to_pixels(image, size)


def _to_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # one channel of more than 8 bits, which `convert` would clip
        image = Image.fromarray(to_levels(np.asarray(image)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _go_to_the_photo(image: Image.Image, name: str) -> None:
    """A phone's MPO adds previews, gain maps or depth to its photo, and a PSD adds its layers."""
    if isinstance(image, TiffImageFile):
        first, *others = _tiff_pages(image) or [0]
        image.seek(first)
        several = bool(others)
    else:
        several = image.format not in ("MPO", "PSD") and getattr(image, "is_animated", False)
    if several:
        raise UserError(
            f"{name}: it holds several frames or pages. Save each as a file of its own, or "
            "convert it to a video."
        )


def _tiff_pages(image: TiffImageFile) -> list[int]:
    """The frames that are no thumbnail or mask. Pillow's `seek` cannot step over a mask."""
    assert image.fp
    tags, offsets = copy.copy(image.tag_v2), [image.tag_v2.offset]
    pages: list[int] = []
    while len(pages) < 2:
        reduced_or_mask = tags.get(ExifTags.Base.NewSubfileType, 0) & 0b101
        if tags and not reduced_or_mask and tags.get(ExifTags.Base.SubfileType) != 2:
            pages.append(len(offsets) - 1)
        if not tags.next or tags.next in offsets:
            break
        offsets.append(image.fp.seek(tags.next))
        tags.load(image.fp)
    return pages
