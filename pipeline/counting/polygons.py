"""The part of a photo to count in."""

from collections.abc import Sequence

import numpy as np

from ..images.scaling import Size
from ..support.errors import UserError

Polygon = Sequence[tuple[float, float]]


def checked_corners(polygon: Polygon) -> np.ndarray:
    """The distinct corners, [N, 2], of an outline that has one inside."""
    try:
        corners = np.array(polygon, float).reshape(len(polygon), 2)
    except (TypeError, ValueError, OverflowError):
        corners = np.empty((0, 2))
    corners = corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)]
    if len(corners) < 3 or not np.isfinite(corners).all():
        raise UserError("the polygon needs three or more corners, each an x and a y")
    if ((corners >= 0) & (corners <= 1)).all():
        raise UserError("the polygon's corners are in pixels, not in shares of the photo")
    if np.linalg.matrix_rank(corners - corners[0]) < 2:
        raise UserError("the polygon's corners lie on one line. Give corners around an area.")
    if _meets_itself(corners):
        raise UserError(
            "the polygon crosses or touches itself. Give its corners in order around the area, "
            "with a point for decimals."
        )
    return corners


def pixels_inside(polygon: Polygon, original: Size, size: Size) -> np.ndarray:
    """bool [H, W], for a photo that was scaled from `original` to `size`."""
    corners = checked_corners(polygon) * np.divide(size, original)
    inside = centres_inside(corners, size)
    if not inside.any():
        raise UserError(
            f"the polygon covers no pixel of the photo, which is {original[0]} x {original[1]}. "
            "Give corners as x,y in pixels from its top left."
        )
    return inside


def centres_inside(corners: np.ndarray, size: Size) -> np.ndarray:
    """bool [H, W]. A centre on an edge belongs to one side, so that neighbours' counts add up."""
    width, height = size
    flips = np.zeros((height, width + 1), bool)  # where a row enters or leaves the polygon
    for edge in zip(corners.tolist(), np.roll(corners, 1, axis=0).tolist(), strict=True):
        (x0, y0), (x1, y1) = sorted(edge, key=lambda corner: corner[1])
        rows = np.arange(*np.ceil(np.clip([y0 - 0.5, y1 - 0.5], 0, height)).astype(int))
        crossings = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)  # none for a level edge
        flips[rows, np.ceil(crossings - 0.5).clip(0, width).astype(int)] ^= True
    return np.logical_xor.accumulate(flips, axis=1)[:, :width]


def _meets_itself(corners: np.ndarray) -> bool:
    """Whether two edges that are not neighbours share a point."""

    def side(start: np.ndarray, end: np.ndarray, point: np.ndarray) -> np.ndarray:
        along, across = end - start, point - start
        return np.sign(along[..., 0] * across[..., 1] - along[..., 1] * across[..., 0])

    ends = np.roll(corners, -1, axis=0)
    for index, (a, b) in enumerate(zip(corners, ends, strict=True)):
        later = slice(index + 2, None if index else -1)
        c, d = corners[later], ends[later]
        straddle = (side(a, b, c) * side(a, b, d) <= 0) & (side(c, d, a) * side(c, d, b) <= 0)
        overlap = (np.minimum(a, b) <= np.maximum(c, d)) & (np.minimum(c, d) <= np.maximum(a, b))
        if (straddle & overlap.all(axis=1)).any():
            return True
    return False
