"""Pillow's size guard is one number for the whole process, and is below a phone camera's."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

LIFTED = 10**9  # pixels; dgcc's own limit is lower, and has the better message

_lock = threading.Lock()
_saved: list[int | None] = []  # the guard as each block that is running found it


@contextmanager
def lifted_guard() -> Iterator[None]:
    """The last block to end, in any thread, restores what the first one found."""
    with _lock:
        _saved.append(Image.MAX_IMAGE_PIXELS)
        Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, LIFTED)
    try:
        yield
    finally:
        with _lock:
            Image.MAX_IMAGE_PIXELS = _saved.pop()


def is_guarded(image: Image.Image) -> bool:
    """Whether the process's own guard objects to an image of this size."""
    with _lock:
        guard = _saved[0] if _saved else Image.MAX_IMAGE_PIXELS
    return guard is not None and image.width * image.height > guard
