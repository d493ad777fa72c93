import av
import numpy as np
import pytest
from PIL import Image

from pipeline.images.decoding import to_pixels, upright_size
from pipeline.images.sources import as_image
from pipeline.support.errors import UserError

PHOTO = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)


def pixels(photo):
    with as_image(photo) as image:
        return to_pixels(image, upright_size(image)).astype(int)


def with_one(value, values):
    values = values.copy()
    values.flat[0] = value
    return values


def encoded(values, codec):
    """Pillow cannot write 16-bit colour."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.height, encoder.width = values.shape[:2]
    encoder.pix_fmt = {"png": "rgb48be", "tiff": "rgb48le"}[codec]
    return bytes(encoder.encode(av.VideoFrame.from_ndarray(values, "rgb48le"))[0])


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("form", ["array", "grey", "png", "tiff"])
def test_fewer_bits_in_16_keep_their_brightness(bits, form):
    photo = PHOTO[..., :1] if form == "grey" else PHOTO
    values = (photo / 255 * (2**bits - 1)).round().astype(np.uint16)
    given = Image.fromarray(values[..., 0]) if form == "grey" else values
    assert (
        np.abs(pixels(encoded(values, form) if form in ("png", "tiff") else given) - photo).max()
        <= 1
    )


def test_a_dark_photo_widened_to_16_bits_stays_dark():
    values = (PHOTO // 20).astype(np.uint16) * 257
    assert (pixels(values) == PHOTO // 20).all() and (
        pixels(encoded(values, "png")) == PHOTO // 20
    ).all()


@pytest.mark.parametrize(
    "values",
    [
        with_one(1.0001, PHOTO / 255),
        with_one(-0.02, PHOTO / 255),
        with_one(260, PHOTO.astype(np.float32)),
        with_one(65535, PHOTO.astype(np.uint16) * 16),
        np.dstack([PHOTO.astype(np.uint16) * 16, np.full(PHOTO.shape[:2], 65535, np.uint16)]),
    ],
)
def test_a_stray_value_does_not_decide_the_range(values):
    assert np.abs(pixels(values) - PHOTO)[1:].max() <= 1


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (with_one(np.nan, PHOTO / 255), "NaN"),
        (PHOTO / 127.5 - 1, "from -1 to 1"),
        (PHOTO / 255 * 4, "from 0 to 4"),
        (PHOTO * 1e4, "scale them"),
    ],
)
def test_values_of_no_known_range_are_refused(tmp_path, values, message):
    Image.fromarray(values[..., 0].astype(np.float32)).save(tmp_path / "a.tif")
    for photo in (values, tmp_path / "a.tif"):
        with pytest.raises(UserError, match=message):
            pixels(photo)
