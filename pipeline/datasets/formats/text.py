"""Rows of numbers in one text file per image: YOLO, JHU-Crowd++, or plain `x y`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..matching import ImageIndex
from .annotation import Annotation, Unrecognised
from .marks import Mark, as_points, box_around, centred_box

NAME_LISTS = ("classes.txt", "*.names", "_darknet.labels")


class TextReader:
    """Looks for YOLO's class names once in each folder."""

    def __init__(self) -> None:
        self._classes: dict[Path, Classes] = {}

    def __call__(self, path: Path, images: ImageIndex) -> Iterator[Annotation]:
        in_gt = path.parent.name.lower() == "gt"
        if not (path.stem in images or in_gt or "labels" in path.parts[-3:-1]):
            return
        if path.name == "classes.txt":
            return
        try:
            lines = path.read_text("utf-8-sig").splitlines()
            rows = [[float(cell) for cell in line.split()] for line in lines if line.strip()]
        except ValueError as error:
            raise Unrecognised(f"expected numbers with spaces between ({error})") from error
        if in_gt and all(map(_is_jhu, rows)):
            yield Annotation("JHU-Crowd++", path.stem, as_points([row[:2] for row in rows]))
        elif all(map(_is_yolo, rows)):
            if path.parent not in self._classes:
                self._classes[path.parent] = _find_classes(path)
            classes, size = self._classes[path.parent], images.size(path.stem, path) or (1, 1)
            yield Annotation.drawn("YOLO", path.stem, [classes.mark(row, size) for row in rows])
        elif all(len(row) == 2 for row in rows):
            yield Annotation("x y text", path.stem, as_points(rows))
        else:
            raise Unrecognised(
                "its rows are not all `x y`, YOLO's `class x y w h` from 0 to 1, or, in a folder "
                "named gt, JHU-Crowd++'s `x y w h occlusion blur`"
            )


@dataclass(frozen=True)
class Classes:
    names: dict[int, Any] = field(default_factory=dict)
    have_keypoints: bool = False

    def mark(self, row: list[float], size: tuple[int, int]) -> Mark:
        """A row holds an outline, or a box that keypoints or a score may follow."""
        label, values = str(self.names.get(int(row[0]), int(row[0]))), row[1:]
        if len(values) < 6 or len(values) % 2 or self.have_keypoints or 2 in values:
            return centred_box(label, *np.multiply(values[:4], size * 2))
        return box_around(label, np.reshape(values, (-1, 2)) * size)


def _find_classes(labels: Path) -> Classes:
    for folder in labels.resolve().parents[:3]:
        for file in sorted(folder.glob("*.y*ml")):
            match _settings(file):
                case {"names": list() | dict() as names} as settings:
                    pairs = names.items() if isinstance(names, dict) else enumerate(names)
                    return Classes({int(i): name for i, name in pairs}, "kpt_shape" in settings)
        for file in (file for pattern in NAME_LISTS for file in sorted(folder.glob(pattern))):
            lines = file.read_text("utf-8-sig", "replace").strip().splitlines()
            return Classes(dict(enumerate(map(str.strip, lines))))
    return Classes()


def _settings(file: Path) -> Any:
    try:
        return yaml.load(file.read_bytes(), yaml.BaseLoader)  # `no` and `on` stay names
    except yaml.YAMLError as error:
        if b"names" in file.read_bytes():
            raise ValueError(f"its class names in {file} cannot be read ({error})") from error


def _is_yolo(row: list[float]) -> bool:
    shares = len(row) >= 5 and all(-0.1 <= value <= 1.1 for value in row[1:5])
    return shares and row[0].is_integer() and any(value % 1 for value in row[1:5])


def _is_jhu(row: list[float]) -> bool:
    return len(row) == 6 and {row[4], row[5]} <= {0, 1, 2, 3} and not _is_yolo(row)
