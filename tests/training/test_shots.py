import numpy as np
import pytest
from PIL import Image

from pipeline.datasets.samples import Sample
from pipeline.training.shots import SIDE, shots


def dotted(path, size, points):
    pixels = np.zeros((size[1], size[0]), np.uint8)
    for x, y in points.astype(int):
        pixels[max(y - 8, 0) : y + 9, max(x - 8, 0) : x + 9] = 255
    Image.fromarray(pixels).save(path)
    return Sample(path.name, path, "abc", size, points)


@pytest.mark.parametrize("size", [(900, 500), (150, 700), (30, 20)])
def test_a_shot_s_heads_lie_on_the_heads_in_its_pixels(tmp_path, size):
    points = np.random.default_rng(0).uniform(0, size, (size[0] * size[1] // 9000 + 1, 2))
    taken = shots(dotted(tmp_path / "a.png", size, points), 30)
    assert len({shot.content for shot in taken}) == 30
    assert sum(len(shot.points) for shot in taken) > len(points)
    for shot in taken:
        pixels, (x, y) = shot.pixels(shot.size), shot.points.astype(int).T
        assert pixels.shape == (*shot.size[::-1], 3) and max(shot.size) <= SIDE
        assert (pixels[y, x] > 0.7 * pixels.max()).all()


def test_a_packed_crowd_is_enlarged_but_never_shrunk():
    points = np.random.default_rng(0).uniform(0, 600, (9000, 2))
    taken = shots(Sample("a", None, "abc", (600, 600), points), 30)
    assert taken and all(shot.size[0] >= shot.box[2] - shot.box[0] for shot in taken)
