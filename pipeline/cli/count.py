"""`dgcc count`."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from ..counting.counter import Crowd, CrowdCounter
from ..counting.video import VIDEO_SUFFIXES, read_frames
from ..model.devices import parallel_map
from ..support.errors import UserError
from ..support.files import atomic, write_json, write_text
from ..support.listing import HEATMAP, PLOT
from ..support.progress import say
from ..support.text import to_csv
from .request import Request

MOST_AT_ONCE = 4  # photos in memory


def count_all(counter: CrowdCounter, request: Request) -> None:
    """A file that cannot be read is named, and the others are still counted."""

    def attempt(file: Path) -> dict[str, Any] | UserError:
        try:
            if file.suffix.lower() in VIDEO_SUFFIXES:
                return {"image": str(file)} | _count_video(counter, file, request)
            return {"image": str(file), "count": _measure(counter.analyse(file), file, "", request)}
        except UserError as error:
            return error

    results = []
    for result in parallel_map(attempt, request.files, MOST_AT_ONCE):
        if isinstance(result, UserError):
            say(f"error: {result}")
            continue
        results.append(result)
        note = f"  (mean of {len(result['frames'])} frames)" if "frames" in result else ""
        print(f"{result['count']:8.1f}  {result['image']}{note}", flush=True)
    if request.csv and results:
        rows = [("image", "count"), *((result["image"], result["count"]) for result in results)]
        write_text(request.csv, to_csv(rows))
    if request.json and results:
        write_json(request.json, results)
    if failed := len(request.files) - len(results):
        raise UserError(f"{failed} of {len(request.files)} files could not be counted")


def _count_video(counter: CrowdCounter, file: Path, request: Request) -> dict[str, Any]:
    counts = {
        round(seconds, 3): _measure(counter.analyse(frame), file, f".{seconds:09.3f}s", request)
        for seconds, frame in read_frames(file, request.every)
    }
    if request.timeline:
        from ..reporting.plots import save_timeline  # matplotlib is slow to import

        table = to_csv([("seconds", "count"), *counts.items()])
        write_text(request.output(request.timeline, file, ".timeline.csv"), table)
        save_timeline(counts, file.name, request.output(request.timeline, file, PLOT))
    frames = [{"seconds": seconds, "count": count} for seconds, count in counts.items()]
    return {"count": round(fmean(counts.values()), 2), "frames": frames}


def _measure(crowd: Crowd, file: Path, moment: str, request: Request) -> float:
    """The count that was asked for, after writing the maps that were asked for."""
    count = crowd.within(request.polygon) if request.polygon else crowd.count
    if request.density:
        with atomic(request.output(request.density, file, f"{moment}.npy")) as scratch:
            np.save(scratch, crowd.density)
    if request.heatmaps:
        from ..counting.overlays import save_heatmap

        outline = crowd.scaled(request.polygon) if request.polygon else None
        path = request.output(request.heatmaps, file, moment + HEATMAP)
        save_heatmap(crowd.pixels, crowd.density, count, outline, path)
    return round(count, 2)
