"""The VGG Image Annotator: projects and exports of versions 1 and 2, and projects of version 3."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .annotation import Annotation
from .marks import Mark, as_points, box_around, centred_box, corner_box, point

LABEL_ATTRIBUTES = {"label", "class", "category", "type", "name", "object"}
VIA3_SHAPES = {
    1: ("point", "cx cy"),
    2: ("rect", "x y width height"),
    3: ("circle", "cx cy r"),
    4: ("ellipse", "cx cy rx ry"),
    5: ("line", ""),
    6: ("polyline", ""),
    7: ("polygon", ""),
    8: ("extreme rectangle", ""),
    9: ("extreme circle", ""),
}


def read_via(entries: Iterable[dict[str, Any]]) -> Iterator[Annotation]:
    for entry in entries:
        regions = entry["regions"]
        marks = [
            _mark(region["shape_attributes"], region.get("region_attributes") or {})
            for region in (regions.values() if isinstance(regions, dict) else regions)
        ]
        yield Annotation.drawn("VIA", entry["filename"], marks)


def read_via_rows(rows: Iterable[Mapping[str, str]]) -> Iterator[Annotation]:
    """An image without regions has one row, whose shape is `{}`."""
    marks: dict[str, list[Mark]] = defaultdict(list)
    for row in rows:
        shape, attributes = row["regionshapeattributes"], row.get("regionattributes")
        shapes = filter(None, [json.loads(shape)])
        marks[row["filename"]] += [_mark(s, json.loads(attributes or "{}")) for s in shapes]
    return (Annotation.drawn("VIA", name, found) for name, found in marks.items())


def read_via3(project: dict[str, Any]) -> Iterator[Annotation]:
    marks: dict[str, list[Mark]] = {str(file): [] for file in project["file"]}
    for region in (region for region in project["metadata"].values() if region["xy"]):
        kind, *numbers = region["xy"]
        name, keys = VIA3_SHAPES[int(kind)]
        shape = dict(zip(keys.split(), numbers, strict=False))
        shape |= {"name": name, "all_points_x": numbers[::2], "all_points_y": numbers[1::2]}
        chosen = ((project["attribute"][key], value) for key, value in region["av"].items())
        attributes = {a["aname"]: a.get("options", {}).get(value, value) for a, value in chosen}
        (file,) = project["view"][str(region["vid"])]["fid_list"]
        marks[str(file)].append(_mark(shape, attributes))
    return (Annotation.drawn("VIA", project["file"][f]["fname"], m) for f, m in marks.items())


def _mark(shape: dict[str, Any], attributes: dict[str, Any]) -> Mark:
    named = [value for key, value in attributes.items() if key.lower() in LABEL_ATTRIBUTES]
    value = next(iter(named or attributes.values()), "")
    label = " ".join(filter(value.get, value)) if isinstance(value, dict) else str(value).strip()
    match shape["name"]:
        case "point":
            return point(label, shape["cx"], shape["cy"])
        case "rect":
            return corner_box(label, shape["x"], shape["y"], shape["width"], shape["height"])
        case "circle" | "ellipse":
            width, height = (2 * float(shape.get(key) or shape["r"]) for key in ("rx", "ry"))
            return centred_box(label, shape["cx"], shape["cy"], width, height)
    outline = list(zip(shape["all_points_x"], shape["all_points_y"], strict=True))
    return box_around(label or shape["name"], as_points(outline))
