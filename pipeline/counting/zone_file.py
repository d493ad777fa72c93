"""The zones file, and LabelMe's polygons in its place."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..images.scaling import Size
from ..support.errors import UserError
from .polygons import checked_corners

VERSION = 1
WHOLE = "all"  # the whole picture's name in tables
MOST_BYTES = 64 * 10**6  # LabelMe puts the photo into its file
MOST_POLYGONS, MOST_CORNERS, LONGEST_NAME, LONGEST_SIDE = 1000, 10_000, 100, 10**6
OVERHANG = 0.1  # of the frame; corners further outside were drawn on another
EXAMPLE = '{"name": "gate", "polygon": [[0, 0], [90, 0], [90, 60]]}'


class Area(NamedTuple):
    name: str | None  # None for an area to ignore
    corners: np.ndarray  # [N, 2] as x, y


def read_document(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError(f"it is past the limit of {MOST_BYTES // 10**6} MB")
        return json.loads(content, object_pairs_hook=_without_repeats)
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}). Name a zones file.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path}: cannot be read as zones ({error}). Save it as plain JSON, in UTF-8."
        ) from error


def parse_areas(document: Any) -> tuple[Size, list[Area]]:
    """The frame's size, and its checked areas."""
    match document:
        case {"shapes": list(shapes)}:
            size = _size(document, "imageWidth", "imageHeight")
            drawn = [_labelme_shape(shape, number) for number, shape in enumerate(shapes, 1)]
        case {"version": version} if version == VERSION:
            _refuse_other_keys(document, "version", "width", "height", "zones", "ignore")
            size = _size(document, "width", "height")
            drawn = _entries(document, "zones") + _entries(document, "ignore")
        case {"version": version}:
            raise UserError(
                f"its version is {version!r}, and this dgcc reads the number {VERSION}. "
                "Correct it, or upgrade dgcc."
            )
        case _:
            raise UserError(
                f'it is no zones file. Write one as {{"version": {VERSION}, "width": 1920, '
                f'"height": 1080, "zones": [{EXAMPLE}]}}, or draw polygons in LabelMe.'
            )
    if not drawn:
        raise UserError("it holds no zone and no area to ignore. Add one.")
    if len(drawn) > MOST_POLYGONS or sum(len(polygon) for *_, polygon in drawn) > MOST_CORNERS:
        raise UserError(
            f"it is past the limit of {MOST_POLYGONS:,} polygons or {MOST_CORNERS:,} corners in "
            "all. Draw fewer."
        )
    return size, [_area(*entry, size) for entry in drawn]


def to_document(size: Size, areas: list[Area]) -> dict[str, Any]:
    return {
        "version": VERSION,
        "width": size[0],
        "height": size[1],
        "zones": [{"name": name, "polygon": corners.tolist()} for name, corners in areas if name],
        "ignore": [{"polygon": corners.tolist()} for name, corners in areas if not name],
    }


def _entries(document: dict[str, Any], key: str) -> list[tuple[str, str | None, list]]:
    """(where it stands, its name, its corners) for each entry of a list."""
    entries, found = document.get(key, []), []
    if not isinstance(entries, list):
        raise UserError(f'"{key}" must be a list, as in [{EXAMPLE}]')
    for number, entry in enumerate(entries, 1):
        place = f'entry {number} of "{key}"'
        match entry:
            case {"polygon": list(polygon)} if key == "ignore" or isinstance(
                entry.get("name"), str
            ):
                _refuse_other_keys(entry, "name", "polygon")
                found.append((place, entry["name"] if key == "zones" else None, polygon))
            case _:
                raise UserError(f"{place} must be written as {EXAMPLE}")
    return found


def _labelme_shape(shape: Any, number: int) -> tuple[str, str | None, list]:
    match shape:
        case {"label": str(label), "shape_type": "rectangle", "points": [[x0, y0], [x1, y1]]}:
            polygon = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
        case {"label": str(label), "points": list(polygon)} if shape.get("shape_type") in (
            "polygon",
            "rectangle",
            None,
        ):
            pass
        case _:
            raise UserError(
                f"shape {number} is no labelled polygon or rectangle. Draw it as one, or delete it."
            )
    return f"shape {number}", None if label.strip(" _").lower() == "ignore" else label, polygon


def _area(place: str, name: str | None, polygon: list, size: Size) -> Area:
    if name is not None:
        name = name.strip()
        if not 0 < len(name) <= LONGEST_NAME or name == WHOLE:
            raise UserError(
                f"{place} needs a name of 1 to {LONGEST_NAME} characters other than {WHOLE!r}, "
                "which is the whole picture. Rename it."
            )
        place = f"zone {name!r}"
    try:
        corners = checked_corners(polygon)
    except UserError as error:
        raise UserError(f"{place}: {error}") from None
    if (np.abs(corners / size - 0.5) > 0.5 + OVERHANG).any():
        raise UserError(
            f"{place} reaches far outside the frame of {size[0]} x {size[1]}. Give corners as "
            "[x, y], and the size of the picture on which they were drawn."
        )
    return Area(name, corners)


def _size(document: dict[str, Any], *keys: str) -> Size:
    width, height = sides = [document.get(key, 0) for key in keys]
    if not all(type(side) in (int, float) and 1 <= side <= LONGEST_SIDE for side in sides):
        raise UserError(
            f'give "{keys[0]}" and "{keys[1]}" as numbers: the size in pixels of the picture on '
            "which the zones were drawn."
        )
    return round(width), round(height)


def _refuse_other_keys(entry: dict[str, Any], *keys: str) -> None:
    """A misspelt "ignore" must not pass for none."""
    for key in entry:
        if key not in keys:
            raise UserError(f"{key!r} is unknown here. Use {', '.join(keys)}.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, times in Counter(key for key, _ in pairs).most_common(1):
        if times > 1:
            raise ValueError(f"{key!r} is given {times} times in one object")
    return dict(pairs)
