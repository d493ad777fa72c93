"""What `dgcc count` was asked for, checked before the model loads."""

import math
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..counting.video import VIDEO_SUFFIXES
from ..images.decoding import IMAGE_SUFFIXES
from ..support.errors import UserError
from ..support.listing import list_files

MEDIA = IMAGE_SUFFIXES | VIDEO_SUFFIXES

Polygon = list[tuple[float, float]]


@dataclass(frozen=True)
class Request:
    files: list[Path]
    csv: Path | None
    json: Path | None
    heatmaps: Path | None
    density: Path | None
    timeline: Path | None
    polygon: Polygon | None
    every: float

    def output(self, folder: Path, file: Path, ending: str) -> Path:
        """Outputs mirror the inputs' folders, so equal file names do not collide."""
        return folder / file.parent.resolve().relative_to(self._root) / (file.name + ending)

    @cached_property
    def _root(self) -> str:
        return os.path.commonpath([file.parent.resolve() for file in self.files])


def media_files(paths: list[Path]) -> list[Path]:
    """Files as given, and the photos and videos below folders."""
    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            found = [file for file in list_files(path) if file.suffix.lower() in MEDIA]
        if not found:
            raise UserError(f"{path}: it holds no photos or videos")
        files += found
    if not any(file.exists() for file in files):
        raise UserError(f"{files[0]}: no such file or folder")
    return list(dict.fromkeys(files))


def report_file(path: Path | None) -> Path | None:
    """`--csv a.jpg b.jpg`, with the file's name forgotten, must not overwrite a photo."""
    if path and (path.is_dir() or path.suffix.lower() in MEDIA | {".safetensors"}):
        raise UserError(f"{path}: name a file for the counts, as in counts.csv or counts.json")
    return path


def parse_polygon(text: str) -> Polygon:
    try:
        numbers = [float(number) for number in re.split(r"[\s,;]+", text.strip())]
    except ValueError:
        numbers = []
    if len(numbers) < 6 or len(numbers) % 2 or not all(map(math.isfinite, numbers)):
        raise UserError(f"--polygon {text!r}: give three or more corners, as in '0,0 90,0 90,60'")
    if all(0 <= number <= 1 for number in numbers):
        raise UserError(f"--polygon {text!r}: corners are in pixels, not in shares of the photo")
    return list(zip(numbers[::2], numbers[1::2], strict=True))
