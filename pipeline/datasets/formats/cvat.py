"""CVAT's XML, for images and for video."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ..matching import ImageIndex
from .annotation import Annotation, as_frame
from .marks import Mark, box_around, centred_box, corner_box, point, skeleton_head

EXPORT_IMAGES = "export it as 'CVAT for images'"


def read_cvat(root: Element, path: Path, images: ImageIndex) -> Iterator[Annotation]:
    for image in root.iterfind("image"):
        marks = [mark for shape in image for mark in _marks(shape, shape.get("label", ""))]
        frame = as_frame(image.get("width"), image.get("height"))
        yield Annotation.drawn("CVAT XML", image.attrib["name"], marks, frame, image.get("subset"))
    if tracks := root.findall("track"):
        yield from _video(root, tracks, path, images)


def _video(
    root: Element, tracks: list[Element], path: Path, images: ImageIndex
) -> Iterator[Annotation]:
    """CVAT writes a track's shape in every frame, so a frame without one is empty."""
    if len({(track.get("task_id"), track.get("subset")) for track in tracks}) > 1:
        raise ValueError(f"the tracks of several tasks do not name their frames; {EXPORT_IMAGES}")
    stems = (image.stem for image in images.all if image.is_relative_to(path.parent))
    saved = sorted({int(stem[6:]) for stem in stems if re.fullmatch(r"frame_\d{6,}", stem)})
    following = dict(itertools.pairwise(saved))
    marks: dict[int, list[Mark]] = defaultdict(list, {number: [] for number in saved})
    for track in tracks:
        numbers = [int(shape.attrib["frame"]) for shape in track]
        for shape, number, later in zip(track, numbers, numbers[1:] + numbers[-1:], strict=True):
            if found := _marks(shape, track.get("label", "")):
                marks[number] += found
                if following.get(number, later) < later:
                    raise ValueError(f"a track skips frame {following[number]}; {EXPORT_IMAGES}")
    frame = as_frame(*(root.findtext(f".//original_size/{side}") for side in ("width", "height")))
    for number, found in marks.items():
        name = f"frame_{number:06}"
        yield Annotation.drawn("CVAT XML", name, found, frame, tracks[0].get("subset"))


def _marks(shape: Element, label: str) -> list[Mark]:
    def values(*names: str) -> list[float]:
        return [float(shape.attrib[name]) for name in names]

    def corners() -> list[list[str]]:
        pairs = [pair.split(",") for pair in shape.attrib["points"].split(";") if pair.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError(f"expected points as x,y;x,y, found {shape.attrib['points'][:40]!r}")
        return pairs

    if shape.get("outside") in ("1", "true"):  # out of view
        return []
    match shape.tag:
        case "tag" | "attribute":
            return []
        case "points":
            return [point(label, *pair) for pair in corners()]
        case "skeleton":
            parts = shape.findall("points")
            nodes = [node for part in parts for node in _marks(part, part.get("label", ""))]
            return [skeleton_head(label, nodes, len(parts))] if nodes else []
        case "box":
            return [box_around(label, [values("xtl", "ytl"), values("xbr", "ybr")])]
        case "ellipse":
            return [centred_box(label, *values("cx", "cy"), *(2 * r for r in values("rx", "ry")))]
        case "mask":
            return [corner_box(label, *values("left", "top", "width", "height"))]
        case "polygon" | "polyline":
            return [box_around(label or shape.tag, corners())]
    return [Mark("region", label)]
