"""The benchmarks' annotations: one file per image, named after it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from .annotation import Annotation, as_points


def read_mat(path: Path) -> Iterator[Annotation]:
    """ShanghaiTech's `image_info`, or the `annPoints` of UCF-QNRF, UCF_CC_50 and NWPU-Crowd."""
    image = re.sub(r"^GT_|_ann$", "", path.stem, flags=re.IGNORECASE)
    variables = _hdf5_points(path) if h5py.is_hdf5(path) else _classic_points(path)
    for name, values in variables.items():
        yield Annotation(f"MATLAB {name}", image, as_points(values))


def read_jhu(path: Path) -> Iterator[Annotation]:
    """JHU-Crowd++: rows of `x y w h occlusion blur` in gt/."""
    if path.parent.name.lower() == "gt":
        rows = [line.split()[:2] for line in path.read_text("utf-8-sig").splitlines()]
        yield Annotation("JHU-Crowd++", path.stem, as_points([row for row in rows if row]))


def _classic_points(path: Path) -> dict[str, Any]:
    try:
        variables = loadmat(path, variable_names=["annPoints", "image_info"])
    except MatReadError as error:
        raise ValueError(error) from error
    if "image_info" in variables:
        return {"image_info": variables["image_info"][0, 0][0, 0]["location"]}
    return {"annPoints": variables["annPoints"]} if "annPoints" in variables else {}


def _hdf5_points(path: Path) -> dict[str, Any]:
    """MATLAB 7.3 transposes arrays, and stores an empty one as its shape."""
    with h5py.File(path) as file:
        if "image_info" in file:
            name, array = "image_info", file[file["image_info"][0, 0]]["location"]
        elif "annPoints" in file:
            name, array = "annPoints", file["annPoints"]
        else:
            return {}
        return {name: [] if array.attrs.get("MATLAB_empty") else array[()].T}
