"""Checks each image of a folder, and brings its points to the image's working size."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from ..images.decoding import opened, orientation, upright_size
from ..images.scaling import Size
from ..support.errors import UserError
from ..support.files import file_digest
from .formats.annotation import Annotation
from .samples import Sample, outside

Cap = Callable[[Image.Image], Size]  # gives an image its working size


def checked_samples(
    root: Path, images: Mapping[Path, Annotation | None], cap: Cap
) -> tuple[Sample, ...]:
    """Samples go by their file's name, or by their path below `root` where names repeat."""
    unique = len({image.name for image in images}) == len(images)

    def check(image: Path) -> Sample:
        name = image.name if unique else image.relative_to(root).as_posix()
        return read_sample(image, name, images[image], cap)

    with ThreadPoolExecutor(4) as pool:
        return tuple(pool.map(check, images))


def read_sample(path: Path, name: str, annotation: Annotation | None, cap: Cap) -> Sample:
    with opened(path) as image:
        upright, turn = upright_size(image), orientation(image)
        size = cap(image)
        image.draft("L", (1, 1))  # finds damage in a JPEG without decoding it in full
        image.load()
    points = _upright_points(annotation, upright, turn, path) if annotation else np.empty((0, 2))
    return Sample(name, path, file_digest(path), size, points * np.divide(size, upright))


def _upright_points(annotation: Annotation, upright: Size, turn: int, path: Path) -> np.ndarray:
    """Points are taken as upright, unless plainly marked on the sideways stored pixels."""
    points, frame, (width, height) = annotation.points, annotation.frame, upright
    stored = (height, width)
    fits_stored = outside(points, stored).sum() < outside(points, upright).sum()
    if turn >= 5 and width != height and (frame == stored if frame else fits_stored):
        y, x = points.T
        return np.stack([width - x if turn in (6, 7) else x, height - y if turn > 6 else y], axis=1)
    if frame and not math.isclose(frame[0] / frame[1], width / height, rel_tol=0.02):
        raise UserError(
            f"{path}: it is {width} x {height} pixels, but was annotated at {frame[0]} x {frame[1]}"
        )
    return points * np.divide(upright, frame or upright)
