import numpy as np
import pytest
from PIL import Image
from PIL.TiffImagePlugin import AppendingTiffWriter

from pipeline.datasets.checking import read_sample
from pipeline.datasets.formats.annotation import Annotation
from pipeline.images.decoding import opened, read_pixels, upright_size
from pipeline.images.scaling import cap_area
from pipeline.support.errors import UserError

T = Image.Transpose
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def ramp():
    """A smooth grey image, 64 × 40, with no symmetry."""
    return np.add.outer(np.arange(40) * 1.5, np.arange(64) * 3).astype(np.uint8)


def read(path):
    with opened(path) as image:
        size = upright_size(image)
    return read_pixels(path, size)


def save_turned(image, orientation, path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image.transpose(STORED[orientation]).save(path, exif=exif.tobytes(), quality=95)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", "JPG"),
        ("CMYK", "jpg"),
        ("RGBA", "png"),
        ("LA", "png"),
        ("P", "gif"),
        ("RGB", "webp"),
        ("RGB", "tiff"),
        ("RGB", "heic"),
        ("RGB", "bmp"),
    ],
)
def test_every_mode_and_format_gives_the_same_pixels(tmp_path, mode, suffix):
    path = tmp_path / f"é b.{suffix}"
    Image.fromarray(ramp()).convert(mode).save(path, quality=95)
    assert np.abs(read(path) - ramp()[..., None].astype(int)).mean() < 2


@pytest.mark.parametrize(
    ("values", "suffix"),
    [
        (ramp().astype(np.uint16) * 257, "png"),
        (ramp().astype(np.uint16) * 16, "tif"),
        (ramp() / np.float32(255), "tif"),
    ],
)
def test_deep_images_are_scaled_not_clipped(tmp_path, values, suffix):
    Image.fromarray(values).save(tmp_path / f"a.{suffix}")
    assert np.abs(read(tmp_path / f"a.{suffix}")[..., 0] - ramp().astype(int)).max() <= 1


def test_hidden_pixels_are_not_counted(tmp_path):
    Image.new("RGBA", (4, 4), (9, 9, 9, 0)).save(tmp_path / "a.png")
    assert (read(tmp_path / "a.png") == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_turned_photo_reads_upright(tmp_path, orientation, suffix):
    save_turned(
        Image.fromarray(ramp()).convert("RGB"), orientation, path := tmp_path / f"a.{suffix}"
    )
    assert np.abs(read(path)[..., 0] - ramp().astype(int)).mean() < 2


@pytest.mark.parametrize("marked_upright", [True, False])
@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_points_land_on_the_heads_of_a_turned_photo(tmp_path, orientation, marked_upright):
    pixels = np.zeros((40, 100), np.uint8)
    pixels[[5, 30], [92, 10]] = 255
    upright = Image.fromarray(pixels)
    save_turned(upright, orientation, tmp_path / "a.png")
    marked = upright if marked_upright else upright.transpose(STORED[orientation])
    points = np.argwhere(marked)[:, ::-1] + 0.5
    sample = read_sample(tmp_path / "a.png", "a", Annotation("", "a", points), upright_size)
    assert sorted(sample.points.tolist()) == [[10.5, 30.5], [92.5, 5.5]]


def test_an_annotation_made_at_another_size_is_rescaled_or_refused(tmp_path):
    Image.new("L", (60, 40)).save(path := tmp_path / "a.png")
    doubled, square = (
        Annotation("", "a", np.array([[20.0, 10]]), f) for f in [(120, 80), (50, 50)]
    )
    assert read_sample(path, "a", doubled, upright_size).points.tolist() == [[10, 5]]
    with pytest.raises(UserError, match=r"a\.png: it is 60 x 40 pixels, but was annotated at 50"):
        read_sample(path, "a", square, upright_size)


def test_the_cap_is_on_area():
    assert cap_area((12_000, 1000), 3) == (6000, 500)
    assert cap_area((20, 20), 3) == (20, 20)


def test_an_image_past_the_limit_is_refused_from_its_header(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 20000 20000 255\n")
    with pytest.raises(UserError, match=r"huge\.pgm: 20000 x 20000 pixels is past the limit"):
        read(tmp_path / "huge.pgm")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["jpg", "tif", "webp"])
def test_pillow_s_size_guard_neither_objects_nor_changes(tmp_path, monkeypatch, suffix):
    assert Image.MAX_IMAGE_PIXELS == 1024**3 // 12, "as Pillow sets it"
    Image.fromarray(ramp()).save(path := tmp_path / f"a.{suffix}", compression="tiff_lzw")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 99)
    assert read(path).shape == (40, 64, 3) and Image.MAX_IMAGE_PIXELS == 99


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "tif", "heic"])
def test_later_frames_are_not_left_out_in_silence(tmp_path, suffix):
    first, second = Image.fromarray(ramp()), Image.fromarray(255 - ramp())
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=[second])
    with pytest.raises(UserError, match=f"a.{suffix}: it holds several frames or pages"):
        read(tmp_path / f"a.{suffix}")


def test_a_phone_s_extra_pictures_are_no_frames(tmp_path):
    extra = [Image.new("L", (16, 10))]
    Image.fromarray(ramp()).save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=extra)
    assert np.abs(read(tmp_path / "a.jpg")[..., 0] - ramp().astype(int)).mean() < 2


@pytest.mark.parametrize("kinds", [(0, 1), (1, 0), (0, 4, 1)])
def test_a_tiff_s_thumbnails_and_masks_are_no_pages(tmp_path, kinds):
    with AppendingTiffWriter(tmp_path / "a.tif", new=True) as file:
        for kind in kinds:
            page = Image.new("L", (16, 10)) if kind else Image.fromarray(ramp())
            page.save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    assert (read(tmp_path / "a.tif")[..., 0] == ramp()).all()
