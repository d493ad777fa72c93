"""Checks each image of a folder, and brings its points to the image's working size."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from ..images.decoding import opened, orientation, upright_size
from ..images.scaling import Size
from ..support.files import file_digest
from .formats.annotation import Annotation
from .placement import upright_points
from .samples import Sample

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
    points = upright_points(annotation, upright, turn, path) if annotation else np.empty((0, 2))
    return Sample(name, path, file_digest(path), size, points * np.divide(size, upright))
