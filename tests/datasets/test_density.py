import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.datasets.checking import checked_samples
from pipeline.datasets.density import density_map, write_density
from pipeline.datasets.folder import read_folder
from pipeline.datasets.samples import Split
from pipeline.images.cells import per_pixel
from pipeline.images.decoding import upright_size
from pipeline.images.scaling import cap_side
from tests import reference, tiny

sizes = st.tuples(st.integers(1, 60), st.integers(1, 60))
points = st.lists(st.tuples(st.floats(-80, 140), st.floats(-80, 140)), max_size=12)


@given(points, sizes)
def test_maps_match_one_gaussian_filter_per_head(heads, size):
    found = density_map(np.reshape(heads, (-1, 2)), size, 15, 4)
    np.testing.assert_allclose(found, reference.density_map(heads, size), atol=1e-6)
    assert found.sum(dtype=float) == pytest.approx(len(heads), abs=1e-3)


def test_twenty_thousand_heads_keep_their_sum():
    heads = np.random.default_rng(0).uniform(-50, (1970, 1490), (20_000, 2))
    assert density_map(heads, (1920, 1440), 15, 4).sum(dtype=float) == pytest.approx(
        20_000, abs=1e-3
    )


@given(sizes, st.integers(1, 16))
def test_spreading_cells_over_pixels_keeps_the_count(size, cell):
    cells = np.random.default_rng(0).random((-(-size[1] // cell), -(-size[0] // cell)))
    assert per_pixel(cells, cell, size).sum() == pytest.approx(cells.sum(), rel=1e-5)


def test_the_file_holds_each_resized_image_s_map(tmp_path):
    tiny.dotted_image(tmp_path / "a.png", np.random.default_rng(0), 0, size=(200, 100))
    tiny.dotted_image(tmp_path / "b.png", np.random.default_rng(0), 0)
    (tmp_path / "heads.csv").write_text(
        "image,x,y\na.png,101,41\na.png,200,5\na.png,-3,999\nb.png,,"
    )
    samples = checked_samples(
        tmp_path, read_folder(tmp_path).everything, lambda image: cap_side(image.size, 100)
    )
    split = Split("own-train", tuple(sorted(samples, key=lambda sample: sample.name)))
    write_density(tmp_path / "maps.h5", split, tiny.settings().density)
    with h5py.File(tmp_path / "maps.h5") as file:
        crowd, empty = file["maps/0"], file["maps/1"]
        assert file.attrs["version"] == 1
        assert dict(crowd.attrs) == {"image": "a.png", "heads": 3, "moved_inside": 2}
        assert crowd.shape == (50, 100) and crowd[()].sum() == pytest.approx(3, abs=1e-3)
        assert crowd[13:28, 43:58].sum() == pytest.approx(1, abs=1e-3)
        assert not empty[()].any()


def test_real_maps_sum_to_the_annotated_heads(real_data):
    for role, name, heads in [
        ("shb", "test_data/images/IMG_1.jpg", 23),
        ("sha", "train_data/images/IMG_141.jpg", None),
    ]:
        folder = read_folder(real_data[role])
        image = real_data[role] / name
        (sample,) = checked_samples(folder.path, {image: folder.everything[image]}, upright_size)
        total = density_map(sample.points, sample.size, 15, 4).sum(dtype=float)
        assert total == pytest.approx(heads or len(sample.points), abs=1e-3)
