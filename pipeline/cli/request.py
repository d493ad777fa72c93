"""What `dgcc count` was asked for, checked before the model loads."""

import math
from dataclasses import dataclass
from pathlib import Path

from ..counting.crowd import Crowd
from ..support.errors import UserError
from ..support.outputs import check_not_labels, check_outputs, is_stdout
from .maps import OWN_ZONES, Maps
from .media import MEDIA, is_video
from .region import Region
from .views import View

# How an earlier run's files differ from labels with the same columns: counts have decimals, and
# marks lie at centres of quarter pixels.
OWN_CSV = rb"(?s)image,count\n(?=.*\.(\d\d|[1-9])\n)(?!.*,\d+\s*(\n|\Z))|" + OWN_ZONES
OWN_JSON = rb'\[\n \{\n  "image": .*,\n  "count": \d+\.\d'
OWN_POINTS = (
    rb'image,x,y\n(?:(?:"(?:[^"]|"")*+"|[^,\n]*+)(?:,,|(?:,\d+\.(?:[16]2|[38]7)5){2})\n)*+\Z'
)
# Other columns than a file's, so that counting files never replaces a camera's record.
LIVE_CSV, LIVE_POINTS = "source,time,zone,count\n", "source,time,x,y\n"
OWN_LIVE = LIVE_CSV.encode(), rb'\{"source": ', LIVE_POINTS.encode()


@dataclass(frozen=True)
class Request:
    files: list[Path]
    unreadable: list[UserError]  # folders
    csv: Path | None
    json: Path | None
    points: Path | None
    maps: Maps
    region: Region
    every: float
    is_live: bool

    @property
    def reports(self) -> list[Path]:
        return [path for path in (self.csv, self.json, self.points) if path]

    @property
    def prints_lines(self) -> bool:
        return not any(map(is_stdout, self.reports))

    def check(self, other_inputs: list[Path]) -> None:
        if not math.isfinite(self.every):
            raise UserError(f"--every {self.every}: give a number of seconds")
        for path in self.reports:
            report_file(path)
        inputs = other_inputs if self.is_live else [*self.files, *other_inputs]
        check_outputs([*self.reports, *self.maps.planned], inputs)
        patterns = OWN_LIVE if self.is_live else (OWN_CSV, OWN_JSON, OWN_POINTS)
        for report, own in zip((self.csv, self.json, self.points), patterns, strict=True):
            check_not_labels(report, own)
        self.maps.check()

    def measure(self, crowd: Crowd, view: View) -> None:
        """Fills in the counts and the marks that were asked for, and writes the maps."""
        crowd = self.region.zones.apply(crowd) if self.region.zones else crowd
        view.counts = self.region.counts(crowd)
        if self.points or self.maps.marks or (self.maps.videos and is_video(view.file)):
            view.points = self.region.points(crowd)
        self.maps.save(crowd, view)


def report_file(path: Path | None) -> None:
    """`--csv a.jpg b.jpg`, with the file's name forgotten, must not leave a photo uncounted."""
    if path and path.suffix.lower() in MEDIA | {".safetensors", ".onnx"}:
        raise UserError(f"{path}: name a file for the counts, as in counts.csv or counts.json")
