"""Commands for photos and videos."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Device, Encoder, Megapixels, Model


def count(
    paths: Annotated[list[Path], Argument(help="Photos, videos, or folders of them.")],
    model: Model = None,
    csv: Annotated[Path | None, Option(help="Write image,count here; - prints it.")] = None,
    json: Annotated[Path | None, Option(help="Write the counts here, as JSON.")] = None,
    points: Annotated[Path | None, Option(help="Write a mark per head here, as image,x,y.")] = None,
    marks: Annotated[Path | None, Option(help="A folder for overlays of those marks.")] = None,
    heatmaps: Annotated[Path | None, Option(help="A folder for heat-map overlays.")] = None,
    density: Annotated[Path | None, Option(help="A folder for raw density maps (.npy).")] = None,
    polygon: Annotated[
        list[str] | None, Option(help="Count inside 'x,y x,y x,y', in pixels.")
    ] = None,
    timeline: Annotated[Path | None, Option(help="A folder for videos' counts over time.")] = None,
    every: Annotated[float, Option(min=0.001, help="Seconds between counted frames.")] = 1,
    megapixels: Megapixels = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Print a count for each photo and video."""
    from ..maps import Maps
    from ..media import media_files
    from ..request import Request, parse_polygon

    corners = parse_polygon(polygon) if polygon else None
    files, unreadable = media_files(paths)
    maps = Maps(files, density, heatmaps, marks, timeline)
    request = Request(files, unreadable, csv, json, points, maps, corners, every)
    request.check([model] if model else [])

    from ...counting.counter import CrowdCounter
    from ..count import count_all

    count_all(CrowdCounter(model, megapixels=megapixels, encoder=encoder, device=device), request)
