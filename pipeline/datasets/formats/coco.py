"""COCO's JSON, with boxes or keypoints."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from .annotation import Annotation, as_frame
from .marks import Mark, corner_box, point, skeleton_head


def read_coco(document: dict[str, Any]) -> Iterator[Annotation]:
    entries, images = document["annotations"], document["images"]
    if entries and not any(e.keys() & {"bbox", "keypoints", "segmentation"} for e in entries):
        return  # captions, or the like
    _require_all_points(document)
    categories = {str(kind["id"]): kind for kind in document.get("categories") or []}
    marks: dict[str, list[Mark]] = {str(image["id"]): [] for image in images}
    if len(marks) < len(images):
        raise ValueError("two images have the same id; give each its own")
    for entry in entries:
        if (image_id := str(entry["image_id"])) not in marks:
            raise ValueError(f"image_id {image_id} is not among the images")
        category_id = str(entry.get("category_id", ""))
        marks[image_id] += _marks(entry, categories.get(category_id, {"name": category_id}))
    name = "COCO keypoints" if any(entry.get("keypoints") for entry in entries) else "COCO"
    for image in images:
        frame = as_frame(image.get("width"), image.get("height"))
        yield Annotation.drawn(name, image["file_name"], marks[str(image["id"])], frame)


def _marks(entry: dict[str, Any], category: dict[str, Any]) -> list[Mark]:
    label, parts = str(category.get("name") or ""), category.get("keypoints") or []
    if int(entry.get("iscrowd") or 0) and not entry.get("keypoints"):
        return [Mark("region", label)]
    if not (values := entry.get("keypoints")):
        if len(entry["bbox"]) != 4:
            raise ValueError(f"expected a bbox of x, y, width and height, found {entry['bbox']}")
        return [corner_box(label, *entry["bbox"])]
    if len(values) % 3 or (len(parts) > 1 and len(values) != 3 * len(parts)):
        raise ValueError(f"annotation {entry.get('id')} lacks an x, y and v for each keypoint")
    triples = [values[i : i + 3] for i in range(0, len(values), 3)]
    if len(parts) <= 1:
        return [point(label, x, y) for x, y, visibility in triples if float(visibility)]
    nodes = [point(part, x, y) for part, (x, y, v) in zip(parts, triples, strict=True) if float(v)]
    return [skeleton_head(label, nodes, len(parts))] if nodes or any(entry.get("bbox", [])) else []


def _require_all_points(document: dict[str, Any]) -> None:
    """Label Studio folds all the points of an image into one skeleton."""
    per_image = Counter(e["image_id"] for e in document["annotations"] if e.get("keypoints"))
    from_label_studio = "Label Studio" in str(document.get("info")) or any(
        kind.get("name") == kind.get("supercategory") == "default"
        for kind in document.get("categories") or []
    )
    if from_label_studio and set(per_image.values()) == {1}:
        raise ValueError(
            "Label Studio's COCO export keeps one point per label and image, and has lost the "
            "others; export the project as JSON"
        )
