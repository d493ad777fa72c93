"""The part of each picture that `dgcc count` counts: all of it, a polygon, or zones."""

import re
from dataclasses import dataclass

import numpy as np

from ..counting.crowd import Crowd
from ..counting.polygons import Polygon, checked_corners
from ..counting.zone_file import WHOLE, Area
from ..counting.zones import ZonedCrowd, Zones
from ..images.scaling import Size
from ..support.errors import UserError


@dataclass(frozen=True)
class Region:
    polygon: Polygon | None
    zones: Zones | None

    def __post_init__(self) -> None:
        if self.polygon and self.zones:
            raise UserError("--polygon and --zones were both given. Make the polygon a zone.")

    def counts(self, crowd: Crowd) -> dict[str, float]:
        whole = crowd.within(self.polygon) if self.polygon else crowd.count
        zones = crowd.zones if isinstance(crowd, ZonedCrowd) else {}
        return {name: round(count, 2) for name, count in ({WHOLE: whole} | zones).items()}

    def points(self, crowd: Crowd) -> np.ndarray:
        return crowd.points_within(self.polygon) if self.polygon else crowd.points

    def outlines(self, size: Size) -> list[Area]:
        """On an upright picture of that size."""
        if self.polygon:
            return [Area(WHOLE, np.array(self.polygon))]
        return list(self.zones.scaled(size)) if self.zones else []


def parse_polygon(texts: list[str]) -> Polygon:
    """One separator joins each x and y, and one the corners. Decimal commas break that pattern."""
    if len(texts) > 1:
        raise UserError(f"--polygon was given {len(texts)} times. Count one polygon at a time.")
    pieces = re.split(r"([\s,;]+)", texts[0].strip())
    gaps = [gap.strip() + " " * gap[-1].isspace() for gap in pieces[1::2]]
    try:
        numbers = [float(number) for number in pieces[::2]]
        corners = list(zip(numbers[::2], numbers[1::2], strict=True))
        if len(set(gaps[::2])) > 1 or len(set(gaps[1::2])) > 1:
            raise ValueError("uneven separators")
        checked_corners(corners)
    except ValueError as error:
        raise UserError(
            f"--polygon {texts[0]!r}: give three or more corners, with a point for decimals, "
            "as in '0,0 90.5,0 90.5,60'"
        ) from error
    except UserError as error:
        raise UserError(f"--polygon {texts[0]!r}: {error}") from error
    return corners
