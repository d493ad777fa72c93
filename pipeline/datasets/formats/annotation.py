"""What every annotation format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...images.scaling import Size
from .marks import Mark, as_points


class Unrecognised(ValueError):
    """A fault in a file that may be no annotation at all."""


@dataclass(frozen=True, eq=False)
class Annotation:
    format: str
    image: str  # as the file refers to it: a path, a name, or a name without its suffix
    points: np.ndarray  # [N, 2] as x, y
    frame: Size | None = None  # the image's size, where the file states it
    split: str | None = None
    marks: Sequence[Mark] = ()  # what was drawn; `with_heads` makes points of them
    bare_count: int | None = None  # the people, where their heads' places are unknown
    file: Path = Path()

    @classmethod
    def drawn(
        cls,
        format: str,
        image: str,
        marks: Sequence[Mark],
        frame: Size | None = None,
        split: str | None = None,
    ) -> Self:
        return cls(format, image, as_points([]), frame, split, marks)

    @property
    def count(self) -> int:
        return len(self.points) if self.bare_count is None else self.bare_count


def as_frame(width: Any, height: Any) -> Size | None:
    """Tools write 0 for a size that they do not know."""
    size = round(float(width or 0)), round(float(height or 0))
    return size if min(size) > 0 else None
