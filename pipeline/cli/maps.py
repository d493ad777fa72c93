"""What `dgcc count` writes into folders: density maps, overlays and timelines.

Each file carries a stamp of the photo it shows, so that another of the same name cannot replace it.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..counting.crowd import Crowd
from ..counting.polygons import Polygon
from ..support.errors import UserError
from ..support.files import digest
from ..support.listing import HEATMAP, PLOT, POINTS
from ..support.outputs import STDOUT, check_not_labels, open_output, write_output
from ..support.text import to_csv
from .media import is_video

TABLE = ".timeline.csv"
STAMP = re.compile(rb"dgcc source [0-9a-f]{16}")


@dataclass(frozen=True)
class Maps:
    files: list[Path]
    density: Path | None
    heatmaps: Path | None
    marks: Path | None
    timeline: Path | None

    @cached_property
    def planned(self) -> dict[Path, Path]:
        """Each output and its input. A video's first frame stands for its others."""
        planned: dict[Path, Path] = {}
        for file in self.files:
            first = _moment(0 if is_video(file) else None)
            outputs = [(self.density, first + ".npy"), (self.heatmaps, first + HEATMAP)]
            outputs += [(self.marks, first + POINTS)]
            outputs += [(self.timeline, PLOT), (self.timeline, TABLE)] if first else []
            planned |= {self._path(folder, file, end): file for folder, end in outputs if folder}
        return planned

    def check(self) -> None:
        if STDOUT in (self.density, self.heatmaps, self.marks, self.timeline):
            raise UserError("-: maps and timelines cannot go to standard output. Name a folder.")
        for path, file in self.planned.items():
            if path.name.endswith(TABLE):
                check_not_labels(path, rb"seconds,count\n")
            elif path.is_file() and not _may_replace(path, file):
                raise UserError(
                    f"{path}: it was not made from {file}, and would be lost. Name another "
                    "folder, count both folders in one command, or delete it first."
                )

    def save(
        self,
        crowd: Crowd,
        file: Path,
        seconds: float | None,
        count: float,
        points: np.ndarray,
        polygon: Polygon | None,
    ) -> None:
        if self.density:
            path = self._path(self.density, file, _moment(seconds) + ".npy")
            with open_output(path) as output:
                np.save(output, crowd.density)
                np.save(output, np.bytes_(_stamp(path, file)))  # `np.load` reads the first array
        for folder, ending in (self.heatmaps, HEATMAP), (self.marks, POINTS):
            if folder:
                from ..counting import overlays  # matplotlib is slow to import

                if ending == HEATMAP:
                    image = overlays.draw_heatmap(crowd.pixels, crowd.density)
                else:
                    image = overlays.draw_points(crowd.pixels, crowd.scaled(points))
                overlays.add_count(image, count, crowd.scaled(polygon) if polygon else None)
                path = self._path(folder, file, _moment(seconds) + ending)
                overlays.save_photo(image, path, _stamp(path, file))

    def save_timeline(self, file: Path, counts: Mapping[float, float]) -> None:
        if self.timeline:
            table, plot = (self._path(self.timeline, file, ending) for ending in (TABLE, PLOT))
            write_output(table, to_csv([("seconds", "count"), *counts.items()]).encode())
            from ..reporting.plots import save_timeline  # matplotlib is slow to import

            save_timeline(counts, file.name, plot, _stamp(plot, file))

    def _path(self, folder: Path, file: Path, ending: str) -> Path:
        """Outputs mirror the inputs' folders, so equal file names do not collide."""
        return folder / file.parent.resolve().relative_to(self._root) / (file.name + ending)

    @cached_property
    def _root(self) -> str:
        return os.path.commonpath([file.parent.resolve() for file in self.files])


def _moment(seconds: float | None) -> str:
    return "" if seconds is None else f".{seconds:09.3f}s"


def _stamp(output: Path, file: Path) -> str:
    """From the way between their folders, which stays the same when both move together."""
    return "dgcc source " + digest(os.path.relpath(file.parent.resolve(), output.parent.resolve()))


def _may_replace(output: Path, file: Path) -> bool:
    """Without a stamp it is an older dgcc's, unless it is a link or may be the photo's label."""
    with output.open("rb") as content:
        ends = content.read(1024)
        content.seek(max(0, output.stat().st_size - 1024))
        found = STAMP.search(ends + content.read())
    if found:
        return found[0].decode() == _stamp(output, file)
    if output.is_symlink() and output.resolve().name != output.name:
        return not output.stat().st_size
    return output.suffix != ".npy" or not output.parent.samefile(file.parent)
