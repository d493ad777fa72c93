"""`dgcc count`."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from PIL import Image

from ..counting.counter import CrowdCounter
from ..model.parallel import parallel_map
from ..support.console import say
from ..support.errors import UserError
from ..support.outputs import csv_output, growing_output, is_stdout, printable
from .media import is_video
from .request import Request

MOST_AT_ONCE = 4  # photos being counted


@dataclass
class View:
    """A photo, a video's frame, or the end of a video; and what counting made of it."""

    file: Path
    picture: Path | Image.Image | None = None
    seconds: float | None = None  # of a frame
    count: float | None = None
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    error: UserError | None = None


def count_all(counter: CrowdCounter, request: Request) -> None:
    """A file that cannot be read is named, and the others are still counted."""
    for error in request.unreadable:
        say(printable(f"error: {error}"))
    failed: set[Path] = set()
    views = parallel_map(
        partial(_measure, counter, request), _views(request, failed), MOST_AT_ONCE, counter.device
    )
    with (
        closing(views),
        csv_output(request.csv, ("image", "count")) as add_rows,
        csv_output(request.points, ("image", "x", "y")) as add_points,
        growing_output(request.json, "[\n ", ",\n ", "\n]\n") as add_entry,
    ):

        def report(file: Path, counts: dict[Any, float], complete: bool) -> None:
            entry = _entry(file, counts, complete)
            add_rows([(entry["image"], f"{entry['count']:.2f}")])
            add_entry(json.dumps(entry, indent=1, ensure_ascii=False).replace("\n", "\n "))
            if is_video(file):
                request.maps.save_timeline(file, counts)
            if not any(map(is_stdout, request.reports)):
                print(_line(entry), flush=True)

        _gather(views, failed, report, add_points)
    if failed:
        raise UserError(f"{len(failed)} of {len(request.files)} files had errors")
    if request.unreadable:
        raise UserError("some folders could not be read")


def _views(request: Request, failed: set[Path]) -> Iterator[View]:
    for file in request.files:
        if not is_video(file):
            yield View(file, file)
            continue
        from ..counting.video import read_frames  # FFmpeg is slow to import

        end = View(file)
        try:
            for seconds, frame in read_frames(file, request.every):
                if file in failed:
                    break
                yield View(file, frame, round(seconds, 3))
        except UserError as error:
            end.error = error
        yield end


def _measure(counter: CrowdCounter, request: Request, view: View) -> View:
    """Fills in the count and marks that were asked for, and writes the maps."""
    if view.picture is None:
        return view
    polygon = request.polygon
    try:
        crowd = counter.analyse(view.picture)
        count = crowd.within(polygon) if polygon else crowd.count
        view.count = round(count, 2)
        if request.points or request.maps.marks:
            view.points = crowd.points_within(polygon) if polygon else crowd.points
        request.maps.save(crowd, view.file, view.seconds, count, view.points, polygon)
    except UserError as error:
        is_named = str(error).startswith(f"{view.file}:")
        view.error = error if is_named else UserError(f"{view.file}: {error}")
    return view


def _gather(
    views: Iterator[View],
    failed: set[Path],
    report: Callable[[Path, dict[Any, float], bool], None],
    add_points: Callable[[list[tuple]], None],
) -> None:
    """Reports each file at its last view. An interrupted video is reported as far as it got."""
    counts: dict[float | None, float] = {}  # by the frame's time
    try:
        for view in views:
            if view.count is not None:
                counts[view.seconds] = view.count
                name = str(view.file) + ("" if view.seconds is None else f"#t={view.seconds:.3f}")
                add_points([(name, *point) for point in view.points.tolist() or [("", "")]])
            if view.error and view.file not in failed:
                failed.add(view.file)
                say(printable(f"error: {view.error}"))
            if view.seconds is None and counts:
                finished, counts = counts, {}
                report(view.file, finished, view.file not in failed)
    finally:
        if counts:
            report(view.file, counts, False)


def _entry(file: Path, counts: dict[Any, float], complete: bool) -> dict[str, Any]:
    entry = {"image": str(file), "count": round(fmean(counts.values()), 2)}
    if not is_video(file):
        return entry
    frames = [{"seconds": seconds, "count": count} for seconds, count in counts.items()]
    return entry | {"frames": frames} | ({} if complete else {"incomplete": True})


def _line(entry: dict[str, Any]) -> str:
    note = f"  (mean of {len(entry['frames'])} frames)" if "frames" in entry else ""
    return f"{entry['count']:8.1f}  {printable(entry['image'])}{note}"
