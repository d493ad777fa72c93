"""Pascal VOC, and the XML of MIT's LabelMe, which differs only in its shapes."""

from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element

from ..matching import ImageIndex
from .annotation import Annotation, as_frame
from .marks import HEAD_WORDS, Mark, box_around, point, words


def read_voc(root: Element, path: Path, images: ImageIndex) -> Annotation:
    name = _text(root, "filename")
    if not name or (path.stem in images and PureWindowsPath(name).stem != path.stem):
        name = path.stem  # renaming the files leaves <filename> stale
    objects = [item for item in root.iter("object") if _text(item, "deleted") != "1"]
    heads = [
        next((part for part in item.iter("part") if words(_text(part, "name")) & HEAD_WORDS), None)
        for item in objects
    ]
    marks = [_mark(head)._replace(kind="point") for head in heads if head is not None]
    if len(marks) < len(objects):
        marks = [_mark(item) for item in objects]
    frame = as_frame(_text(root, "size/width"), _text(root, "size/height"))
    return Annotation.drawn("Pascal VOC", name if name in images else path.stem, marks, frame)


def _mark(item: Element) -> Mark:
    label = _text(item, "name")
    if (box := item.find("bndbox")) is not None:
        corners = [[_text(box, axis + end) for axis in "xy"] for end in ("min", "max")]
    else:
        nodes = item.findall("polygon/pt") or item.findall("point")
        corners = [[_text(node, axis) for axis in "xy"] for node in nodes]
    if not corners or not all(map(all, corners)):
        raise ValueError(f"an object named {label!r} lacks xmin, ymin, xmax or ymax in <bndbox>")
    return point(label, *corners[0]) if len(corners) == 1 else box_around(label, corners)


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()
