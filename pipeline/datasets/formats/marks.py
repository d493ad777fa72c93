"""The shapes that people draw, reduced to a label, a centre and a size."""

import math
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

UNCORRECTED = (
    "these are the marks of `dgcc count --points`, uncorrected. To use them as labels, move or add "
    "a mark, or round them to whole pixels"
)

HEAD_WORDS = {"head", "heads", "kopf", "tête", "tete", "cabeza", "cabeça", "testa", "人头", "头"}
FACE_WORDS = {"face", "faces", "nose", "eye", "ear", "forehead"}


class Mark(NamedTuple):
    """`somebody` is a person whose head is unmarked, and a `region` may hold any number."""

    kind: Literal["point", "box", "somebody", "region"]
    label: str
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0


def point(label: str, x: Any, y: Any) -> Mark:
    return Mark("point", label, *_finite(x, y))


def centred_box(label: str, x: Any, y: Any, width: Any, height: Any) -> Mark:
    return Mark("box", label, *_finite(x, y, width, height))


def corner_box(label: str, left: Any, top: Any, width: Any, height: Any) -> Mark:
    left, top, width, height = _finite(left, top, width, height)
    return centred_box(label, left + width / 2, top + height / 2, abs(width), abs(height))


def box_around(label: str, outline: Any) -> Mark:
    corners = as_points(outline)
    if not len(corners):
        raise ValueError(f"a shape labelled {label!r} has no points")
    return corner_box(label, *corners.min(axis=0), *np.ptp(corners, axis=0))


def skeleton_head(label: str, nodes: Sequence[Mark], parts: int) -> Mark:
    """One person's head, from the visible `nodes` of a skeleton that has so many `parts`."""
    heads = [n for names in (HEAD_WORDS, FACE_WORDS) for n in nodes if words(n.label) & names]
    heads += nodes if parts == 1 else []
    return heads[0]._replace(label=label) if heads else Mark("somebody", label)


def words(label: str) -> set[str]:
    """`personHead_2` holds `person` and `head`."""
    return set(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", label).lower()))


def as_points(values: Any) -> np.ndarray:
    points = np.asarray(values, dtype=np.float64)
    if points.size in (0, 2):
        points = points.reshape(-1, 2)
    if points.ndim != 2 or points.shape[1] != 2:
        raise ValueError(f"expected N x 2 points, found an array of shape {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError("a point is not a finite number")
    return points


def _finite(*values: Any) -> list[float]:
    if None in values or not all(map(math.isfinite, numbers := list(map(float, values)))):
        raise ValueError(f"a coordinate is missing or not finite in {values}")
    return numbers


def are_uncorrected(points: np.ndarray, fewest: int = 3) -> bool:
    """Whether several points all lie at centres of quarter pixels, as `Crowd.points` puts them."""
    return len(points) >= fewest and bool((points % 0.25 == 0.125).all())
