"""Label Studio's JSON, and its flat records: JSON-MIN, CSV and TSV."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from ...images.decoding import IMAGE_SUFFIXES
from .annotation import Annotation, as_frame
from .marks import Mark, as_points, box_around, centred_box, point

NOTHING: tuple[object, ...] = (None, "", "[]", [])

Region = dict[str, Any]  # a result's value, in per cent of its original_width and original_height


def read_task(task: dict[str, Any]) -> Iterator[Annotation]:
    """A task that nobody submitted is unlabelled."""
    name, entries = _image(task["data"]), task.get("annotations") or task.get("completions") or []
    submitted = [e for e in entries if not (e.get("was_cancelled") or e.get("skipped"))]
    submitted = [entry for entry in submitted if entry.get("ground_truth")] or submitted
    if len(submitted) > 1:
        raise ValueError(f"{name} has {len(submitted)} annotations; mark one as the ground truth")
    for entry in submitted:
        results = [r for r in entry["result"] if _is_shape(r.get("value"))]
        if len({(r.get("to_name"), r.get("item_index")) for r in results}) > 1:
            raise ValueError(f"the task of {name} shows several images; label one image per task")
        controls = defaultdict(list)
        for result in results:
            controls[result.get("from_name"), result["type"]].append(result | result["value"])
        yield _annotation(name, controls.values())


def read_records(records: Iterable[Mapping[str, Any]]) -> Iterator[Annotation]:
    """Each record is one annotation: the task's data, and a list of regions per control tag."""
    records = list(records)
    tags = list(dict.fromkeys(k for record in records for k in record if _regions(record[k])))
    for record in records if tags else []:
        controls = {tag: _regions(record[tag]) for tag in tags if record.get(tag) not in NOTHING}
        if not all(controls.values()):
            raise ValueError(f"the regions of {_image(record)} are damaged; export them again")
        if controls or record.get("annotation_id", record.get("annotationid", True)):
            yield _annotation(_image(record), controls.values())


def _regions(value: Any) -> list[Region]:
    if isinstance(value, str) and value.startswith("[") and "original_width" in value:
        value = json.loads(value)
    items = value if isinstance(value, list) else []
    return [item for item in items if _is_shape(item) and "original_width" in item]


def _is_shape(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.keys() & {"x", "points", "rle", "vertices"})


def _image(data: Mapping[str, Any]) -> str:
    links = [link for link in [data.get("image"), *data.values()] if isinstance(link, str)]
    names = [unquote(link.split("?d=")[-1].split("?")[0]) for link in links]
    photos = [name for name in names if PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES]
    return (photos or names)[0]


def _annotation(name: str, controls: Iterable[list[Region]]) -> Annotation:
    """Each control tag that describes a region repeats its shape."""
    labels: dict[tuple[Mark, int], str] = {}
    frame = None
    for regions in controls:
        seen: Counter[Mark] = Counter()
        for region in regions:
            frame = frame or as_frame(region["original_width"], region["original_height"])
            if frame is None:
                raise ValueError(f"{name} has no original_width and original_height")
            seen[shape := _shape(region, frame[0] / 100, frame[1] / 100)] += 1
            tags = (tag for key, tags in region.items() if key.endswith("labels") for tag in tags)
            labels[shape, seen[shape]] = labels.get((shape, seen[shape])) or next(tags, "")
    marks = [shape._replace(label=label or shape.label) for (shape, _), label in labels.items()]
    return Annotation.drawn("Label Studio", name, marks, frame)


def _shape(region: Region, across: float, down: float) -> Mark:
    if "points" in region:
        return box_around("polygon", as_points(region["points"]) * (across, down))
    if "x" not in region:
        return Mark("region", "brush")
    x, y = float(region["x"]) * across, float(region["y"]) * down
    if "radiusX" in region:
        width, height = float(region["radiusX"]) * across, float(region["radiusY"]) * down
        return centred_box("", x, y, 2 * width, 2 * height)
    if "height" not in region or "keypointlabels" in region:
        return point("", x, y)
    width, height = float(region["width"]) * across, float(region["height"]) * down
    angle = math.radians(float(region.get("rotation") or 0))  # about the top left corner
    x += (width * math.cos(angle) - height * math.sin(angle)) / 2
    y += (width * math.sin(angle) + height * math.cos(angle)) / 2
    return centred_box("", x, y, width, height)
