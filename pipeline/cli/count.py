"""`dgcc count` on photos and videos."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from ..counting.counter import CrowdCounter
from ..counting.times import taken_at
from ..support.console import say
from ..support.errors import UserError
from ..support.outputs import csv_output, growing_output, printable
from .media import is_video
from .request import Request
from .views import ZONE_COLUMNS, View, as_entry

Job = tuple[View, Path | Image.Image | None]  # the end of a video has no picture


def count_all(counter: CrowdCounter, request: Request) -> None:
    """A file that cannot be read is named, and the others are still counted."""
    for error in request.unreadable:
        say(printable(f"error: {error}"))
    failed: set[Path] = set()
    photos: list[View] = []
    maps, has_zones = request.maps, bool(request.region.zones)
    views = counter.map(partial(_measure, counter, request), _jobs(request, failed))
    with (
        closing(views),
        csv_output(request.csv, ZONE_COLUMNS if has_zones else ("image", "count")) as add_rows,
        csv_output(request.points, ("image", "x", "y")) as add_points,
        growing_output(request.json, "[\n ", ",\n ", "\n]\n") as add_entry,
    ):

        def note(view: View) -> None:
            moment = "" if view.seconds is None else f"#t={view.seconds:.3f}"
            add_points(view.point_rows(f"{view.file}{moment}"))
            if not (maps.videos and moment):
                view.points = np.empty((0, 2))  # views are kept, and marks add up

        def report(seen: list[View], interrupted: bool) -> None:
            file = seen[0].file
            entry = _entry(seen, has_zones, not interrupted and file not in failed)
            rows = (row for view in seen for row in view.zone_rows())
            add_rows(rows if has_zones else [(entry["image"], f"{entry['count']:.2f}")])
            add_entry(json.dumps(entry, indent=1, ensure_ascii=False).replace("\n", "\n "))
            if is_video(file):
                maps.save_timeline(seen)
            elif maps.timeline:
                photos.extend(seen)
            if request.prints_lines:
                print(_lines(entry), flush=True)
            if is_video(file) and not interrupted:
                try:
                    maps.save_video(seen)
                except UserError as error:
                    _fail(file, error, failed)

        _gather(views, failed, note, report)
    maps.save_photo_timeline(photos)
    if failed:
        raise UserError(f"{len(failed)} of {len(request.files)} files had errors")
    if request.unreadable:
        raise UserError("some folders could not be read")


def _jobs(request: Request, failed: set[Path]) -> Iterator[Job]:
    for file in request.files:
        if not is_video(file):
            yield View(file), file
            continue
        from ..counting.video import read_frames  # FFmpeg is slow to import

        end = View(file)
        try:
            for seconds, frame in read_frames(file, request.every):
                if file in failed:
                    break
                yield View(file, round(seconds, 3)), frame
        except UserError as error:
            end.error = error
        yield end, None


def _measure(counter: CrowdCounter, request: Request, job: Job) -> View:
    view, picture = job
    try:
        if picture is not None:
            request.measure(counter.analyse(picture), view)
        if isinstance(picture, Path) and (request.region.zones or request.maps.timeline):
            view.time = taken_at(picture)
    except UserError as error:
        is_named = str(error).startswith(f"{view.file}:")
        view.error = error if is_named else UserError(f"{view.file}: {error}")
    return view


def _gather(
    views: Iterator[View],
    failed: set[Path],
    note: Callable[[View], None],
    report: Callable[[list[View], bool], None],
) -> None:
    """Reports each file at its last view. An interrupted video is reported as far as it got."""
    seen: list[View] = []
    try:
        for view in views:
            if view.counts:
                seen.append(view)
                note(view)
            if view.error:
                _fail(view.file, view.error, failed)
            if view.seconds is None and seen:
                finished, seen = seen, []
                report(finished, False)
    finally:
        if seen:
            report(seen, True)


def _fail(file: Path, error: UserError, failed: set[Path]) -> None:
    if file not in failed:
        failed.add(file)
        say(printable(f"error: {error}"))


def _entry(seen: list[View], has_zones: bool, complete: bool) -> dict[str, Any]:
    first = seen[0]
    means = {zone: round(fmean(view.counts[zone] for view in seen), 2) for zone in first.counts}
    entry = {"image": str(first.file)} | as_entry(means)
    if not is_video(first.file):
        return entry | ({"time": first.clock} if has_zones else {})
    frames = [{"seconds": view.seconds} | as_entry(view.counts) for view in seen]
    return entry | {"frames": frames} | ({} if complete else {"incomplete": True})


def _lines(entry: dict[str, Any]) -> str:
    note = f"  (mean of {len(entry['frames'])} frames)" if "frames" in entry else ""
    lines = [f"{entry['count']:8.1f}  {entry['image']}{note}"]
    lines += [f"{count:8.1f}    {zone}" for zone, count in entry.get("zones", {}).items()]
    return "\n".join(map(printable, lines))
