"""MATLAB files: one per image, named after it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from ..matching import ImageIndex
from .annotation import Annotation, Unrecognised
from .marks import as_points

BENCHMARK_VARIABLES = ("image_info", "annPoints")  # ShanghaiTech's, and the others'


def read_mat(path: Path, images: ImageIndex) -> Iterator[Annotation]:
    """A benchmark's variable, or else the one N x 2 array of a file named after an image."""
    bare = re.sub(r"^GT_|_(ann|gt|points)$", "", path.stem, flags=re.IGNORECASE)
    image = path.stem if path.stem in images and bare not in images else bare
    hdf5 = h5py.is_hdf5(path)
    shapes = _hdf5_shapes(path) if hdf5 else _classic_shapes(path)
    names = [name for name in BENCHMARK_VARIABLES if name in shapes][:1]
    if not names and image in images:
        names = [name for name, shape in shapes.items() if shape[1:] == (2,) or 0 in shape]
        names = [name for name in names if 0 not in shapes[name] or len(shapes) == 1]
        if len(names) != 1:
            raise Unrecognised(
                f"it holds {len(names)} arrays of N x 2; save the heads as annPoints, x then y"
            )
    for name in names:
        points = _hdf5_points(path, name) if hdf5 else _classic_points(path, name)
        yield Annotation(f"MATLAB {name}", image, as_points(points))


def _classic_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    try:
        return {name: shape for name, shape, _ in whosmat(path)}
    except (MatReadError, ValueError, IndexError) as error:
        raise Unrecognised(f"not a MATLAB file ({error})") from error


def _classic_points(path: Path, name: str) -> Any:
    try:
        array = loadmat(path, variable_names=[name])[name]
    except MatReadError as error:
        raise ValueError(error) from error
    return array[0, 0][0, 0]["location"] if name == "image_info" else array


def _hdf5_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """MATLAB 7.3 transposes arrays, and stores an empty one as its shape."""
    with h5py.File(path) as file:
        return {
            name: (0, 0) if array.attrs.get("MATLAB_empty") else array.shape[::-1]
            for name, array in file.items()
            if isinstance(array, h5py.Dataset)
        }


def _hdf5_points(path: Path, name: str) -> Any:
    with h5py.File(path) as file:
        array = file[file[name][0, 0]]["location"] if name == "image_info" else file[name]
        return [] if array.attrs.get("MATLAB_empty") else array[()].T
