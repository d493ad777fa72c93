"""Named parts of a camera's view, and the count in each."""

import functools
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..images.scaling import Size
from ..support.errors import UserError
from .crowd import Crowd
from .polygons import centres_inside
from .zone_file import Area, parse_areas, read_document, to_document

SHAPE_TOLERANCE = 0.01  # in width over height: 1920 x 1088 and 854 x 480 pass for 16:9

Window = tuple[slice, slice]  # rows, columns


@dataclass(frozen=True, eq=False)
class Zones:
    """Polygons to count in or to ignore. Make them with `read` or `parse`, which check them."""

    size: Size  # of the upright frame on which they were drawn
    areas: list[Area]
    source: str  # for messages

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Zones":
        """From a zones file, or from LabelMe's."""
        return cls.parse(read_document(Path(path)), str(path))

    @classmethod
    def parse(cls, document: Any, source: str = "the zones") -> "Zones":
        """From what `json.load` makes of such a file."""
        try:
            return cls(*parse_areas(document), source)
        except UserError as error:
            raise UserError(f"{source}: {error}") from None

    def document(self) -> dict[str, Any]:
        """What `json.dump` makes a zones file of."""
        return to_document(self.size, self.areas)

    def apply(self, crowd: Crowd) -> "ZonedCrowd":
        """The crowd without the ignored areas, and with a count for each zone."""
        (width, height), (across, down) = self.size, crowd.original
        if not math.isclose(width / height, across / down, rel_tol=SHAPE_TOLERANCE):
            raise UserError(
                f"{self.source}: drawn on {width} x {height} pixels, which is not the shape of "
                f"this picture, {across} x {down}. Draw zones for this view."
            )
        layout = _layout(self, crowd.pixels.shape[1::-1], crowd.cell)
        counts = {
            name: float((crowd.cells[window] * shares).sum())
            for name, (window, shares) in layout.zones.items()
        }
        return ZonedCrowd(crowd.pixels, crowd.cells, crowd.cell, crowd.original, counts, layout)

    def scaled(self, size: Size) -> Iterator[Area]:
        """The areas on a frame of another size."""
        return (Area(name, corners * np.divide(size, self.size)) for name, corners in self.areas)


class _Layout:
    """Each zone's share of each cell. With it, counting a frame touches no pixel."""

    def __init__(self, zones: Zones, size: Size, cell: int) -> None:
        self.size, self.cell = size, cell
        polygons: dict[str | None, list[np.ndarray]] = {}
        for name, corners in zones.scaled(size):
            polygons.setdefault(name, []).append(corners)
        self.kept = np.ones(size[::-1], bool)  # [H, W]: the pixels that are not ignored
        for corners in polygons.pop(None, []):
            window, inside = self._covered([corners])
            self.kept[self._pixels(window)] &= ~inside
        self.kept_shares = self._shares(self.kept)
        self.zones: dict[str, tuple[Window, np.ndarray]] = {}
        for name, parts in polygons.items():
            window, inside = self._covered(parts)
            if not inside.any():
                raise UserError(
                    f"{zones.source}: zone {name!r} covers no pixel of the picture as it is "
                    f"counted, {size[0]} x {size[1]}. Draw it larger."
                )
            self.zones[str(name)] = window, self._shares(inside & self.kept[self._pixels(window)])

    def _covered(self, polygons: list[np.ndarray]) -> tuple[Window, np.ndarray]:
        """The cells around some polygons, and which of those cells' pixels lie in any."""
        corners = np.concatenate(polygons).clip(0, np.subtract(self.size, 1))
        first, last = (corners.min(0) // self.cell).astype(int), corners.max(0) // self.cell + 1
        origin, (right, bottom) = first * self.cell, last.astype(int)
        width, height = (np.minimum(last * self.cell, self.size) - origin).astype(int)
        masks = (centres_inside(polygon - origin, (width, height)) for polygon in polygons)
        window = slice(first[1], bottom), slice(first[0], right)
        return window, functools.reduce(np.logical_or, masks)

    def _pixels(self, window: Window) -> tuple[slice, ...]:
        return tuple(slice(side.start * self.cell, side.stop * self.cell) for side in window)

    def _shares(self, mask: np.ndarray) -> np.ndarray:
        """The mean of a mask over each cell. Cells at the frame's edge are cut short."""
        rows, columns = (np.arange(0, side, self.cell) for side in mask.shape)
        sums = np.add.reduceat(np.add.reduceat(mask, columns, 1, np.float32), rows, 0)
        heights, widths = np.diff(rows, append=len(mask)), np.diff(columns, append=mask.shape[1])
        return (sums / np.outer(heights, widths)).astype(np.float32)


_layout = functools.lru_cache(4)(_Layout)  # a camera's frames all ask for the same


@dataclass(frozen=True)
class ZonedCrowd(Crowd):
    """A crowd whose count, density and marks leave out the ignored areas."""

    zones: dict[str, float]  # each one's count, in the file's order
    _layout: _Layout

    @property
    def count(self) -> float:
        return float((self.cells * self._layout.kept_shares).sum())

    @property
    def density(self) -> np.ndarray:
        return super().density * self._layout.kept

    def _marks(self, count: float, allowed: np.ndarray) -> np.ndarray:
        return super()._marks(count, allowed & self._layout.kept)
