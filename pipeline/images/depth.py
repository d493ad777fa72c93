"""From values of more than 8 bits, whose range nothing states, to 8-bit levels."""

import io

import numpy as np
from PIL import Image, ImageFile, ImageOps

WHITES = (1, 255, 1023, 4095, 16383, 65535)  # shares, and 8 to 16 bits
OVERSHOOT = 1.1  # resampling and sharpening go a little past black and white
STRAY = 1e-4  # the share of values that may be dead or hot pixels
DARKEST = 32  # fractions that end between 1 and this may as well be HDR as a black 0 to 255
TOO_DARK = "its 16-bit colour is too dark to use; save it with 8 bits"


def to_levels(values: np.ndarray) -> np.ndarray:
    """[H, W] or [H, W, 1 to 4] to uint8. A channel of opacity has a range of its own."""
    if values.dtype == np.uint8:
        return values
    if values.shape[2:] in ((2,), (4,)):
        return np.dstack([to_levels(values[..., :-1]), to_levels(values[..., -1])])
    values = values.astype(np.float32)
    values *= np.float32(255 / _white(values))
    return values.round(out=values).clip(0, 255, out=values).astype(np.uint8)


def _white(values: np.ndarray) -> int:
    """The smallest usual range that holds the values. At worst, a dark photo is brightened."""
    if not np.isfinite(values).all():
        raise ValueError("some values are NaN or infinite; replace them")
    low, high = np.quantile(values, [STRAY, 1 - STRAY], method="nearest")
    white = next((white for white in WHITES if high <= OVERSHOOT * white), 0)
    unclear = OVERSHOOT < high < DARKEST and (values % 1).any()
    if not white or unclear or low < (1 - OVERSHOOT) * white:
        raise ValueError(
            f"its values run from {low:.3g} to {high:.3g}; scale them to 0 to 1 or 0 to 255"
        )
    widened = 255 < high < 2**15 and any(not (values % step).any() for step in (256, 257))
    return 65535 if widened else white  # 8 bits spread over 16, however dark


def with_low_bits(image: Image.Image) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour, which is nearly empty if fewer bits are used.

    FFmpeg decodes such a file in full. Any other image, or one that is loaded, comes back as it is.
    """
    if not (
        isinstance(image, ImageFile.ImageFile)
        and image.format in ("PNG", "TIFF")
        and image.mode in ("RGB", "RGBA")
        and _has_16_bits(image)
        and image.fp
    ):
        return image
    image.fp.seek(0)
    content = image.fp.read()
    with Image.open(io.BytesIO(content)) as copy:  # loading a caller's image would hide its depth
        copy.seek(image.tell())
        exif = copy.getexif().tobytes()
        high = np.asarray(ImageOps.exif_transpose(copy))[..., :3]
    if np.quantile(high, 1 - STRAY, method="nearest") > OVERSHOOT * WHITES[-2] / 256:
        return image
    values = _decoded_by_ffmpeg(content)  # [H, W, 4]
    check, full = (Image.fromarray(v) for v in ((values >> 8).astype(np.uint8), to_levels(values)))
    check.info["exif"] = full.info["exif"] = exif
    if not np.array_equal(np.asarray(ImageOps.exif_transpose(check))[..., :3], high):
        raise ValueError(TOO_DARK)
    return full


def _has_16_bits(image: ImageFile.ImageFile) -> bool:
    bits = getattr(image, "tag_v2", {}).get(258, ())  # a TIFF's BitsPerSample
    return any(";16" in str(tile.args) or 16 in bits for tile in image.tile)


def _decoded_by_ffmpeg(content: bytes) -> np.ndarray:
    import av  # slow to import

    try:
        with av.open(io.BytesIO(content), "r") as container:
            return next(container.decode(video=0)).to_ndarray(format="rgba64le")
    except (av.FFmpegError, StopIteration, IndexError) as error:
        raise ValueError(TOO_DARK) from error
