"""What `dgcc count` writes into folders: density maps, overlays, videos and timelines.

Each file carries a stamp of the photo it shows, so that another of the same name cannot replace it.
"""

import os
import re
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from PIL import Image

from ..counting import overlays
from ..counting.crowd import Crowd
from ..counting.times import taken_at
from ..counting.zone_file import Area
from ..support.errors import UserError
from ..support.files import digest
from ..support.listing import FILM, HEATMAP, PLOT, POINTS
from ..support.outputs import STDOUT, check_not_labels, open_output
from .media import is_video
from .region import Region
from .timelines import Timeline, of_photos, of_video
from .views import ZONE_COLUMNS, View

TABLE = ".timeline.csv"
OWN_ZONES = ",".join(ZONE_COLUMNS).encode() + rb"\n"
STAMP = re.compile(rb"dgcc source [0-9a-f]{16}")
LIVE = Path("live")  # stands for a stream or a camera in the names of maps


@dataclass(frozen=True)
class Maps:
    files: list[Path]
    region: Region
    density: Path | None
    heatmaps: Path | None
    marks: Path | None
    videos: Path | None
    timeline: Path | None

    @cached_property
    def planned(self) -> dict[Path, Path]:
        """Each output and its input. A video's first frame stands for its others."""
        planned: dict[Path, Path] = {}
        timeline = [(self.timeline, PLOT), (self.timeline, TABLE)]
        for file in self.files:
            first = _moment(View(file, 0 if is_video(file) else None))
            outputs = [(self.density, first + ".npy"), (self.heatmaps, first + HEATMAP)]
            outputs += [(self.marks, first + POINTS)]
            outputs += [(self.videos, FILM), *timeline] if first else []
            planned |= {self._path(folder, file, end): file for folder, end in outputs if folder}
        if self.timeline and (album := self._album):
            planned |= {self._path(self.timeline, album, end): album for _, end in timeline}
        return planned

    def check(self) -> None:
        if STDOUT in (self.density, self.heatmaps, self.marks, self.videos, self.timeline):
            raise UserError("-: maps and timelines cannot go to standard output. Name a folder.")
        if self.videos and is_video(self.videos):
            raise UserError(f"--videos {self.videos}: name a folder for the videos")
        if not any(map(is_video, self.files)):
            if self.videos:
                raise UserError("--videos needs a video file. For other inputs, use --marks.")
            if self.timeline and not self._album:
                raise UserError(
                    "--timeline is for videos, and photos with a time in their EXIF data. None "
                    "was given. Use --csv."
                )
        for path, file in self.planned.items():
            if path.name.endswith(TABLE):
                check_not_labels(path, rb"seconds,count\n|" + OWN_ZONES)
            elif path.is_file() and not _may_replace(path, file):
                raise UserError(
                    f"{path}: it was not made from {file}, and would be lost. Name another "
                    "folder, count both folders in one command, or delete it first."
                )

    def save(self, crowd: Crowd, view: View) -> None:
        file, moment = view.file, _moment(view)
        if self.density:
            path = self._path(self.density, file, moment + ".npy")
            with open_output(path) as output:
                np.save(output, crowd.density)
                np.save(output, np.bytes_(_stamp(path, file)))  # `np.load` reads the first array
        for folder, ending in (self.heatmaps, HEATMAP), (self.marks, POINTS):
            if folder:
                if ending == HEATMAP:
                    image = overlays.draw_heatmap(crowd.pixels, crowd.density)
                else:
                    image = Image.fromarray(crowd.pixels)
                    overlays.add_points(image, crowd.scaled(view.points))
                areas = self.region.outlines(crowd.original)
                outlines = [Area(name, crowd.scaled(corners)) for name, corners in areas]
                overlays.add_counts(image, view.counts, outlines)
                path = self._path(folder, file, moment + ending)
                overlays.save_photo(image, path, _stamp(path, file))

    def save_video(self, frames: list[View]) -> None:
        if not self.videos:
            return
        from ..counting import film  # FFmpeg is slow to import

        def draw(view: View, image: Image.Image) -> None:
            overlays.add_points(image, view.points)
            overlays.add_counts(image, view.counts, self.region.outlines(image.size))

        file = frames[0].file
        path = self._path(self.videos, file, FILM)
        drawings = [(view.seconds or 0, partial(draw, view)) for view in frames]
        film.write_film(file, drawings, path, _stamp(path, file))

    def save_timeline(self, frames: list[View]) -> None:
        if self.timeline:
            self._write(self.timeline, frames[0].file, of_video(frames, bool(self.region.zones)))

    def save_photo_timeline(self, photos: list[View]) -> None:
        if self.timeline and (timeline := of_photos(photos)) and self._album:
            self._write(self.timeline, self._album, timeline)

    def _write(self, folder: Path, file: Path, timeline: Timeline) -> None:
        plot = self._path(folder, file, PLOT)
        timeline.save(self._path(folder, file, TABLE), plot, _stamp(plot, file))

    @cached_property
    def _album(self) -> Path | None:
        """Stands for all the photos in their timeline's name, if any has a time."""
        photos = (file for file in self.files if file != LIVE and not is_video(file))
        return Path(self._root, "photos") if any(map(taken_at, photos)) else None

    def _path(self, folder: Path, file: Path, ending: str) -> Path:
        """Outputs mirror the inputs' folders, so equal file names do not collide."""
        return folder / file.parent.resolve().relative_to(self._root) / (file.name + ending)

    @cached_property
    def _root(self) -> str:
        return os.path.commonpath([file.parent.resolve() for file in self.files])


def _moment(view: View) -> str:
    if view.file == LIVE and view.time:
        return f".{view.time:%Y%m%dT%H%M%S.%f%z}"
    return "" if view.seconds is None else f".{view.seconds:09.3f}s"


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
    if output.name.endswith(FILM):  # every dgcc stamps these
        return False
    if output.is_symlink() and output.resolve().name != output.name:
        return not output.stat().st_size
    return output.suffix != ".npy" or not output.parent.samefile(file.parent)
