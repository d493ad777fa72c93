import numpy as np
import pytest
from matplotlib.path import Path as Outline
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from pipeline.counting.crowd import Crowd
from pipeline.counting.marks import ROUNDS, _centred
from pipeline.counting.smoothing import smoothed
from pipeline.datasets.density import density_map
from pipeline.reporting.localisation import count_matches
from pipeline.support.errors import UserError

HEADS = np.array([[1, 1], [30, 40], [70, 20], [110, 50], [110, 90], [20, 95]], float)


def crowd(heads, cell, scale=1, size=(125, 100)):
    density = density_map(heads, size, 9, 2)
    for axis in (0, 1):
        density = np.add.reduceat(density, range(0, density.shape[axis], cell), axis)
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    return Crowd(pixels, density, cell, (scale * size[0], scale * size[1]))


@pytest.mark.parametrize("cell", [1, 2, 7, 14, 16])
def test_each_head_gets_a_mark_in_the_original_s_pixels(cell):
    points = crowd(HEADS, cell, scale=3).points
    assert len(points) == count_matches(points, 3 * HEADS, 3 * max(3, cell)) == 6


def test_a_cell_with_several_heads_gets_as_many_marks():
    heads = np.concatenate([HEADS, np.tile([[72.0, 72]], (5, 1))])
    points = crowd(heads, 16).points
    assert len(points) == count_matches(points, heads, 14) == 11


@pytest.mark.parametrize(("total", "marks"), [(0, 0), (0.4, 0), (0.6, 1), (30, 30)])
def test_marks_are_as_many_as_the_rounded_count(total, marks):
    points = Crowd(np.zeros((3, 2, 3), np.uint8), np.full((1, 1), total), 14, (2, 3)).points
    assert points.shape == (marks, 2) and ((points > 0) & (points < (2, 3))).all()


def test_marks_of_a_polygon_lie_inside_it():
    found = crowd(np.random.default_rng(0).uniform(0, 100, (300, 2)), 7)
    hook = [(0, 0), (100, 3), (100, 9), (9, 8), (60, 100), (50, 100)]
    points = found.points_within(hook)
    assert len(points) == round(found.within(hook)) > 20
    assert Outline(hook).contains_points(points).all()


@pytest.mark.parametrize(
    ("polygon", "message"),
    [
        ([(0, 0), (90, 90), (90, 0), (0, 90)], "crosses"),
        ([(0, 0), (40, 40), (90, 90), (90, 0), (40, 40), (0, 90)], "crosses"),
        ([(0, 0), (90, 90), (0, 0)], "three or more"),
        ([(0, 0), (9, 9), (90, 90)], "one line"),
        ([(0, 0), (1, 0), (1, 1)], "not in shares"),
        ([(200, 0), (300, 0), (300, 90)], "covers no pixel"),
    ],
)
def test_a_polygon_without_a_clear_inside_is_refused(polygon, message):
    with pytest.raises(UserError, match=message):
        crowd(HEADS, 7).within(polygon)


def test_a_polygon_may_be_closed_and_reach_past_the_photo():
    polygon = [(-9, -9), (20, -9), (50, -9), (50, 200), (-9, 200), (-9, -9)]
    assert crowd(HEADS, 1).within(polygon) == pytest.approx(3)


def test_matching_is_one_to_one_and_the_largest():
    heads = np.array([[0.0, 0], [9, 0]])
    assert count_matches(np.array([[1.0, 0], [-8, 0]]), heads, 8) == 2, "nearest first gives 1"
    assert count_matches(np.zeros((3, 2)), heads, 8) == 1
    assert count_matches(np.empty((0, 2)), heads, 8) == 0


@pytest.mark.parametrize("radius", [0, 3, 8, 20])
def test_matching_is_as_large_as_the_best_assignment(radius):
    marks, heads = np.split(np.random.default_rng(radius).integers(0, 100, (410, 2)), [200])
    near = cdist(marks, heads) <= radius
    assert count_matches(marks, heads, radius) == near[linear_sum_assignment(~near)].sum()


@pytest.mark.parametrize("shape", [(1, 2), (40, 31)])
@pytest.mark.parametrize("width", [3, 14])
def test_smoothing_is_scipy_s(shape, width):
    values = np.random.default_rng(0).random(shape)
    wanted = ndimage.uniform_filter(values, width)
    np.testing.assert_allclose(smoothed(values, np.ones(width)), wanted, rtol=1e-5)


def test_marks_move_as_in_lloyd_s_algorithm():
    rng = np.random.default_rng(0)
    density, first = rng.uniform(1, 2, (41, 60)), rng.uniform(0, (60, 41), (15, 2))
    rows, columns = np.mgrid[:41:2, :60:2].reshape(2, -1)
    places, weights, marks = np.stack([columns, rows], 1) + 0.5, density[rows, columns], first
    for _ in range(ROUNDS):
        distances = cdist(marks, places)
        shares = weights * (distances == distances.min(axis=0)) * (distances < 9.7)
        marks = shares @ places / shares.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(_centred(first, density, 9.7), marks)
