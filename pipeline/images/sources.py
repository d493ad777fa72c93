"""The forms in which a program can hand over a photo."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np
from PIL import Image

from ..support.errors import UserError
from .decoding import decoding, opened
from .depth import to_levels, with_low_bits

CHANNELS = ((1,), (3,), (4,))


class Array(Protocol):
    """A numpy array, or a tensor."""

    def __array__(self) -> np.ndarray: ...


Location = str | os.PathLike[str]
Photo = Location | bytes | BinaryIO | Image.Image | Array


@contextmanager
def as_image(photo: Any) -> Iterator[Image.Image]:
    """Any `Photo`. A decoding error inside the block names it."""
    name = f"the given {type(photo).__name__}"
    if isinstance(photo, bytes | bytearray | memoryview):
        photo = io.BytesIO(photo)
    if isinstance(photo, str | os.PathLike):
        with opened(Path(photo)) as image:
            yield image
    elif hasattr(photo, "read") and not isinstance(photo, io.TextIOBase):
        with opened(photo, str(getattr(photo, "name", name))) as image:
            yield image
    elif isinstance(photo, Image.Image) and 0 not in photo.size:
        with decoding(str(getattr(photo, "filename", "") or name)):
            if getattr(photo, "tile", None) and not getattr(photo, "fp", None):
                raise ValueError("its file is closed; count it inside the `with` block")
            yield with_low_bits(photo)
    elif hasattr(photo, "__array__"):
        with decoding(name):
            yield _from_array(_from_tensor(photo) if hasattr(photo, "detach") else photo)
    else:
        raise UserError(
            f"{name} is no photo. Give one path, bytes, a file opened with 'rb', a PIL image, "
            "an array or a tensor."
        )


def _from_tensor(tensor: Any) -> np.ndarray:
    """A tensor usually has its channels first, and may be a batch of one."""
    tensor = tensor.detach().cpu()
    array = np.asarray(tensor.float() if tensor.is_floating_point() else tensor)
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    channels_first = array.ndim == 3 and array.shape[2:] not in CHANNELS
    return np.moveaxis(array, 0, 2) if channels_first and array.shape[:1] in CHANNELS else array


def _from_array(values: Array) -> Image.Image:
    array = np.asarray(values)
    if array.size == 0 or array.ndim < 2 or array.shape[2:] not in ((), *CHANNELS):
        raise UserError(f"expected an array of [H, W] or [H, W, 1, 3 or 4], not {array.shape}")
    if array.dtype.kind not in "buif":
        raise UserError(f"expected an array of real numbers, not of {array.dtype}")
    return Image.fromarray(to_levels(array[..., 0] if array.shape[2:] == (1,) else array))
