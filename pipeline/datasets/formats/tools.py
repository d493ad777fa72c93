"""Exports of labelling tools: CVAT, LabelMe, Label Studio and COCO keypoints."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from ...images.scaling import Size
from ...support.files import read_json
from .annotation import Annotation, as_points


def read_cvat(path: Path) -> Iterator[Annotation]:
    for image in ElementTree.parse(path).iterfind("image"):
        name, marks = image.attrib["name"], image.findall("points")
        _require_points(name, len(marks), shapes=sum(shape.tag != "tag" for shape in image))
        points = [xy.split(",") for mark in marks for xy in mark.attrib["points"].split(";")]
        frame = _frame(image.get("width"), image.get("height"))
        yield Annotation("CVAT XML", name, as_points(points), frame, image.get("subset"))


def read_json_export(path: Path) -> Iterator[Annotation]:
    match document := read_json(path):
        case {"shapes": list()}:
            yield _labelme(document, path)
        case {"images": list(), "annotations": list()}:
            yield from _coco(document)
        case [{"data": dict()}, *_]:
            for task in document:
                yield from _label_studio(task)
        case {"img_id": str(image), "points": points}:
            yield Annotation("NWPU-Crowd JSON", image, as_points(points))


def _labelme(document: dict[str, Any], path: Path) -> Annotation:
    name, shapes = document.get("imagePath") or path.stem, document["shapes"]
    marks = [shape for shape in shapes if shape.get("shape_type") in ("point", "points")]
    _require_points(name, len(marks), len(shapes))
    points = as_points([point for mark in marks for point in mark["points"]])
    frame = _frame(document.get("imageWidth"), document.get("imageHeight"))
    return Annotation("LabelMe", name, points, frame)


def _label_studio(task: dict[str, Any]) -> Iterator[Annotation]:
    link = task["data"].get("image") or next(iter(task["data"].values()))
    name = unquote(link.split("?d=")[-1].split("?")[0])
    submitted = [entry for entry in task["annotations"] if not entry.get("was_cancelled")]
    submitted = [entry for entry in submitted if entry.get("ground_truth")] or submitted
    if len(submitted) > 1:
        raise ValueError(f"{name} has {len(submitted)} annotations; mark one as the ground truth")
    for entry in submitted:
        shapes = [shape for shape in entry["result"] if "original_width" in shape]
        marks = [shape for shape in shapes if shape["type"] in ("keypointlabels", "keypoint")]
        _require_points(name, len(marks), len(shapes))
        frame = _frame(marks[0]["original_width"], marks[0]["original_height"]) if marks else None
        percentages = as_points([(mark["value"]["x"], mark["value"]["y"]) for mark in marks])
        yield Annotation("Label Studio", name, percentages * (frame or 0) / 100, frame)


def _coco(document: dict[str, Any]) -> Iterator[Annotation]:
    parts = {kind["id"]: kind.get("keypoints", []) for kind in document.get("categories", [])}
    heads: dict[Any, list[Any]] = defaultdict(list)
    for entry in document["annotations"]:
        if "keypoints" not in entry:
            raise ValueError(f"annotation {entry.get('id')} has no keypoints")
        values, names = entry["keypoints"], parts.get(entry.get("category_id"), [])
        marks = [values[i : i + 3] for i in range(0, len(values), 3)]
        if len(names) > 1:  # the parts of one person: take the head, or else the first labelled
            ranked = sorted(zip(names, marks, strict=True), key=lambda pair: "head" not in pair[0])
            marks = [mark for _, mark in ranked if mark[2]][:1]
        heads[entry["image_id"]] += [(x, y) for x, y, visibility in marks if visibility]
    for image in document["images"]:
        frame = _frame(image.get("width"), image.get("height"))
        points = as_points(heads.pop(image["id"], []))
        yield Annotation("COCO keypoints", image["file_name"], points, frame)
    if heads:
        raise ValueError(f"image_id {next(iter(heads))!r} is not among the images")


def _frame(width: Any, height: Any) -> Size | None:
    return (int(width), int(height)) if width and height else None


def _require_points(image: str, marks: int, shapes: int) -> None:
    """Boxes alone must not pass for an empty scene."""
    if shapes and not marks:
        raise ValueError(
            f"{image} is labelled with shapes other than points; mark each head's centre"
        )
