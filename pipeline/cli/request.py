"""What `dgcc count` was asked for, checked before the model loads."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from ..counting.polygons import Polygon, checked_corners
from ..support.errors import UserError
from ..support.outputs import check_not_labels, check_outputs
from .maps import Maps
from .media import MEDIA, is_video

# How an earlier run's files differ from labels with the same columns: counts have decimals, and
# marks lie at centres of quarter pixels.
OWN_CSV = rb"(?s)image,count\n(?=.*\.(\d\d|[1-9])\n)(?!.*,\d+\s*(\n|\Z))"
OWN_JSON = rb'\[\n \{\n  "image": .*,\n  "count": \d+\.\d'
OWN_POINTS = (
    rb'image,x,y\n(?:(?:"(?:[^"]|"")*+"|[^,\n]*+)(?:,,|(?:,\d+\.(?:[16]2|[38]7)5){2})\n)*+\Z'
)


@dataclass(frozen=True)
class Request:
    files: list[Path]
    unreadable: list[UserError]  # folders
    csv: Path | None
    json: Path | None
    points: Path | None
    maps: Maps
    polygon: Polygon | None
    every: float

    @property
    def reports(self) -> list[Path]:
        return [path for path in (self.csv, self.json, self.points) if path]

    def check(self, other_inputs: list[Path]) -> None:
        if not math.isfinite(self.every):
            raise UserError(f"--every {self.every}: give a number of seconds")
        if self.maps.timeline and not any(map(is_video, self.files)):
            raise UserError("--timeline is for videos, and none was given. For photos, use --csv.")
        for path in self.reports:
            report_file(path)
        check_outputs([*self.reports, *self.maps.planned], [*self.files, *other_inputs])
        for report, own in (self.csv, OWN_CSV), (self.json, OWN_JSON), (self.points, OWN_POINTS):
            check_not_labels(report, own)
        self.maps.check()


def report_file(path: Path | None) -> None:
    """`--csv a.jpg b.jpg`, with the file's name forgotten, must not leave a photo uncounted."""
    if path and path.suffix.lower() in MEDIA | {".safetensors", ".onnx"}:
        raise UserError(f"{path}: name a file for the counts, as in counts.csv or counts.json")


def parse_polygon(texts: list[str]) -> Polygon:
    """One separator joins each x and y, and one the corners. Decimal commas break that pattern."""
    if len(texts) > 1:
        raise UserError(f"--polygon was given {len(texts)} times. Count one polygon at a time.")
    pieces = re.split(r"([\s,;]+)", texts[0].strip())
    gaps = [gap.strip() + " " * gap[-1].isspace() for gap in pieces[1::2]]
    try:
        numbers = [float(number) for number in pieces[::2]]
        corners = list(zip(numbers[::2], numbers[1::2], strict=True))
        if len(set(gaps[::2])) > 1 or len(set(gaps[1::2])) > 1:
            raise ValueError("uneven separators")
        checked_corners(corners)
    except ValueError as error:
        raise UserError(
            f"--polygon {texts[0]!r}: give three or more corners, with a point for decimals, "
            "as in '0,0 90.5,0 90.5,60'"
        ) from error
    except UserError as error:
        raise UserError(f"--polygon {texts[0]!r}: {error}") from error
    return corners
