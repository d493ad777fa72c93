"""Frames of a video, at even steps of time."""

import math
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ..support.errors import UserError

VIDEO_SUFFIXES = frozenset(
    [".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".mts", ".3gp"]
)


def read_frames(path: Path, every: float) -> Iterator[tuple[float, Image.Image]]:
    """(seconds, upright frame) for the first frame in each span of `every` seconds."""
    import av  # only videos need it

    step, first = 0, None
    try:
        with path.open("rb") as file, av.open(file, "r") as container:
            for frame in container.decode(video=0):
                first = frame.time if first is None else first
                seconds = frame.time - first
                if seconds + 1e-6 >= step * every:
                    step = math.floor((seconds + 1e-6) / every) + 1
                    yield seconds, frame.to_image().rotate(frame.rotation, expand=True)
    except (av.FFmpegError, OSError, IndexError, TypeError) as error:
        raise UserError(f"{path}: cannot be read as a video ({error})") from error
    if first is None:
        raise UserError(f"{path}: the video has no frames")
