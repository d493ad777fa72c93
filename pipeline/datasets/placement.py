"""Puts an annotation's points on the upright image, and notices those that cannot be right."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..images.decoding import opened, orientation, upright_size
from ..images.scaling import Size
from ..support.errors import UserError
from .formats.annotation import Annotation
from .formats.marks import as_points
from .samples import outside

BENCHMARK_FORMATS = {"MATLAB image_info", "MATLAB annPoints", "JHU-Crowd++", "NWPU-Crowd JSON"}
BENCHMARK_SLIPS = (
    0.01  # the share of a benchmark's images that may look wrong: users cannot mend it
)
MARGIN = 0.02  # of a side: a head cut by the frame may be marked just outside it


def upright_points(annotation: Annotation, upright: Size, turn: int, path: Path) -> np.ndarray:
    """Points are taken as upright, unless plainly marked on the sideways stored pixels."""
    points, frame, (width, height) = annotation.points, annotation.frame, upright
    if turn >= 5 and looks_sideways(annotation, upright):
        y, x = points.T
        return np.stack([width - x if turn in (6, 7) else x, height - y if turn > 6 else y], axis=1)
    if frame and not math.isclose(frame[0] / frame[1], width / height, rel_tol=0.02):
        raise UserError(
            f"{path}: it is {width} x {height} pixels, but was annotated at {frame[0]} x {frame[1]}"
        )
    return points * np.divide(upright, frame or upright)


def looks_sideways(annotation: Annotation, upright: Size) -> bool:
    """Whether it fits the image better turned. Otherwise the EXIF orientation plays no part."""
    points, frame, turned = annotation.points, annotation.frame, upright[::-1]
    fits_turned = outside(points, turned).sum() < outside(points, upright).sum()
    return turned != upright and (frame == turned if frame else fits_turned)


def misplacements(labelled: Mapping[Path, Annotation]) -> list[str]:
    """A problem for each image whose points were evidently not meant as they would be read."""
    problems = []
    for path, note in labelled.items():
        if note.bare_count:  # boxes of people are checked by their centres
            note = replace(note, points=as_points([(m.x, m.y) for m in note.marks if m.width]))
        if not len(note.points):
            continue
        try:
            with opened(path) as image:
                size, turn = upright_size(image), orientation(image)
        except UserError:
            continue  # whoever reads its pixels reports it
        try:
            if cause := _implausible(note.points, upright_points(note, size, turn, path), size):
                problems.append(f"{note.file}: in {path.name} ({size[0]} x {size[1]}), {cause}")
        except UserError as error:
            problems.append(str(error))
    is_benchmark = all(note.format in BENCHMARK_FORMATS for note in labelled.values())
    return [] if is_benchmark and len(problems) <= BENCHMARK_SLIPS * len(labelled) else problems


def _implausible(written: np.ndarray, points: np.ndarray, size: Size) -> str | None:
    """In ShanghaiTech, up to 8 % of an image's points repeat, and up to 19 % lie outside."""
    count, extent, has_fractions = len(points), abs(written).max(), (written % 1).any()
    repeats = count - len(np.unique(points, axis=0))
    beyond, beyond_if_swapped = _beyond(points, size), _beyond(points[:, ::-1], size)
    if has_fractions and extent <= 1.1:
        return "the coordinates run from 0 to 1; multiply them by the width and the height"
    if has_fractions and extent <= 100 and count >= 20 and min(size) >= 400:
        return "the coordinates run from 0 to 100, like percentages; give them in pixels"
    if repeats >= count / 2 or (repeats >= 2 and repeats > count / 5):
        return f"{repeats} of {count} heads repeat others, as if pasted twice; remove the repeats"
    if beyond > count / 10 and beyond_if_swapped <= beyond / 10:
        return f"{beyond} of {count} heads lie outside, and would fit if x and y were swapped"
    if beyond >= 2 and beyond > count / 2:
        return f"{beyond} of {count} heads lie outside; give them in pixels of this very image"
    return None


def _beyond(points: np.ndarray, size: Size) -> int:
    return int((abs(points / size - 0.5) > 0.5 + MARGIN).any(axis=1).sum())
