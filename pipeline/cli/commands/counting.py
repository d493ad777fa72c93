"""Commands for photos and videos."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Device, Encoder, Megapixels, Model


def count(
    paths: Annotated[list[Path], Argument(help="Photos, videos, or folders of them.")],
    model: Model = None,
    csv: Annotated[Path | None, Option(help="Write the counts here, as image,count.")] = None,
    json: Annotated[Path | None, Option(help="Write the counts here, as JSON.")] = None,
    heatmaps: Annotated[Path | None, Option(help="A folder for heat-map overlays.")] = None,
    density: Annotated[Path | None, Option(help="A folder for raw density maps (.npy).")] = None,
    polygon: Annotated[str | None, Option(help="Count inside 'x,y x,y x,y', in pixels.")] = None,
    timeline: Annotated[Path | None, Option(help="A folder for videos' counts over time.")] = None,
    every: Annotated[float, Option(min=0.001, help="Seconds between counted frames.")] = 1,
    megapixels: Megapixels = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Print a count for each photo and video."""
    from ..request import Request, media_files, parse_polygon, report_file

    files, corners = media_files(paths), None if polygon is None else parse_polygon(polygon)
    reports = report_file(csv), report_file(json)
    request = Request(files, *reports, heatmaps, density, timeline, corners, every)

    from ...counting.counter import CrowdCounter
    from ..count import count_all

    count_all(CrowdCounter(model, megapixels=megapixels, encoder=encoder, device=device), request)
