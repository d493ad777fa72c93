import json

import numpy as np
import pytest
from matplotlib.path import Path as Outline

from pipeline.counting.polygons import centres_inside
from pipeline.counting.zones import Zones
from pipeline.support.errors import UserError
from tests.counting.test_marks import HEADS, crowd


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def zone(name, *sides):
    return {"name": name, "polygon": box(*sides)}


def document(*zones, **others):
    return {"version": 1, "width": 125, "height": 100, "zones": list(zones)} | others


def test_pixels_inside_are_matplotlib_s():
    corners = np.random.default_rng(0).uniform(-9, 50, (30, 2))
    centres = np.stack(np.meshgrid(range(40), range(30)), 2).reshape(-1, 2) + 0.5
    expected = Outline(corners).contains_points(centres).reshape(30, 40)
    np.testing.assert_array_equal(centres_inside(corners, (40, 30)), expected)


@pytest.mark.parametrize("scale", [1, 3])
def test_an_ignored_area_leaves_the_count_the_marks_and_every_zone(scale):
    ends = zone("ends", 0, 0, 14, 14), zone("ends", 0, 0, 9, 9), zone("ends", 98, 77, 125, 100)
    text = document(zone("left", 0, 0, 56, 100), *ends, ignore=[{"polygon": box(14, 28, 84, 56)}])
    found = Zones.parse(text).apply(crowd(HEADS, 7, scale))
    assert found.zones == pytest.approx({"left": 2, "ends": 2})
    assert found.count == pytest.approx(5) == found.density.sum() == len(found.points)
    assert not Outline(box(14, 28, 84, 56)).contains_points(found.points / scale).any()


def test_zones_that_cut_cells_agree_with_polygons_and_add_up():
    whole = crowd(np.random.default_rng(0).uniform(0, 125, (300, 2)), 14, scale=2)
    halves = {"a": [[0, 0], [125, 0], [125, 100]], "b": [[0, 0], [125, 100], [0, 100]]}
    polygons = halves | {"c": [[33.3, 41], [130, 47], [60, 88.8]]}
    zones = Zones.parse(document(*({"name": n, "polygon": p} for n, p in polygons.items())))
    counts = zones.apply(whole).zones
    assert counts == pytest.approx({n: whole.within(2 * np.array(p)) for n, p in polygons.items()})
    assert counts["a"] + counts["b"] == pytest.approx(whole.count)


def test_a_picture_of_another_shape_is_refused():
    with pytest.raises(UserError, match=r"drawn on 125 x 100 pixels.* 100 x 125"):
        Zones.parse(document(zone("a", 0, 0, 9, 9))).apply(crowd(HEADS, 7, size=(100, 125)))


def test_labelme_s_polygons_become_a_zones_file(tmp_path):
    shapes = [
        {"label": "門", "shape_type": "rectangle", "points": [[0, 0], [50, 60]]},
        {"label": "__ignore__", "shape_type": "polygon", "points": box(1, 2, 3, 4)},
    ]
    labelme = {"version": "5.5.0", "shapes": shapes, "imageWidth": 125, "imageHeight": 100}
    (tmp_path / "a.json").write_text(json.dumps(labelme, ensure_ascii=False), "utf-8-sig")
    expected = document(zone("門", 0, 0, 50, 60), ignore=[{"polygon": box(1, 2, 3, 4)}])
    assert Zones.read(tmp_path / "a.json").document() == expected
    assert Zones.parse(expected).document() == expected


GATE = zone("gate", 0, 0, 9, 9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "cannot be read as zones"),
        ('{"zones": [], "zones": []}', "'zones' is given 2 times"),
        ([GATE], "no zones file"),
        (document(), "holds no zone"),
        (document(GATE, version=2), "its version is 2"),
        (document(GATE, ignored=[]), "'ignored' is unknown"),
        (document(GATE | {"ignore": True}), "'ignore' is unknown"),
        (document(GATE, width=None), 'give "width" and "height"'),
        (document(GATE | {"name": 7}), 'entry 1 of "zones" must be written as'),
        (document(GATE | {"name": "all"}), "which is the whole picture"),
        (document(zone("gate", 0, 0, 1, 1)), "zone 'gate': .* not in shares"),
        (document(zone("gate", 0, 0, 250, 9)), "zone 'gate' reaches far outside"),
        (document(*[GATE] * 1001), "limit of 1,000 polygons"),
        ({"shapes": [{"shape_type": "circle"}], "imageWidth": 9, "imageHeight": 9}, "shape 1 is"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, content, message):
    (tmp_path / "z.json").write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(UserError, match=rf"z\.json: .*{message}"):
        Zones.read(tmp_path / "z.json")
