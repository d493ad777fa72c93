"""LabelMe's JSON: one file per image."""

import math
from pathlib import Path
from typing import Any

from .annotation import Annotation, as_frame
from .marks import Mark, as_points, box_around, centred_box, point


def read_labelme(document: dict[str, Any], path: Path) -> Annotation:
    marks = [mark for shape in document["shapes"] for mark in _marks(shape)]
    frame = as_frame(document.get("imageWidth"), document.get("imageHeight"))
    return Annotation.drawn("LabelMe", document.get("imagePath") or path.stem, marks, frame)


def _marks(shape: dict[str, Any]) -> list[Mark]:
    label, corners = str(shape.get("label") or ""), as_points(shape["points"])
    match "point" if len(corners) == 1 else (shape.get("shape_type") or "polygon").strip().lower():
        case "point" | "points":
            return [point(label, *corner) for corner in corners]
        case "circle":  # its centre, then a point on its rim
            (x, y), diameter = corners[0], 2 * math.dist(*corners)
            return [centred_box(label, x, y, diameter, diameter)]
        case "rectangle":
            return [box_around(label, corners)]
        case outline:
            return [box_around(label or outline, corners)]
