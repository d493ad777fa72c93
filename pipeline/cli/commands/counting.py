"""Commands for photos, videos and cameras."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Device, Encoder, Megapixels, Model, Quick


def count(
    paths: Annotated[
        list[str],
        Argument(help="Photos, videos or folders of them; or one rtsp://, http:// or camera:0."),
    ],
    model: Model = None,
    quick: Quick = False,
    zones: Annotated[Path | None, Option(help="A JSON file of zones and areas to ignore.")] = None,
    csv: Annotated[Path | None, Option(help="Write image,count here; - prints it.")] = None,
    json: Annotated[Path | None, Option(help="Write JSON here; JSON lines if live.")] = None,
    points: Annotated[Path | None, Option(help="Write a mark per head here, as image,x,y.")] = None,
    marks: Annotated[Path | None, Option(help="A folder for overlays of those marks.")] = None,
    videos: Annotated[Path | None, Option(help="A folder for videos with marks drawn on.")] = None,
    heatmaps: Annotated[Path | None, Option(help="A folder for heat-map overlays.")] = None,
    density: Annotated[Path | None, Option(help="A folder for raw density maps (.npy).")] = None,
    polygon: Annotated[
        list[str] | None, Option(help="Count inside 'x,y x,y x,y', in pixels.")
    ] = None,
    timeline: Annotated[Path | None, Option(help="A folder for counts over time.")] = None,
    every: Annotated[float, Option(min=0.001, help="Seconds between counted frames.")] = 1,
    megapixels: Megapixels = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Print a count for each photo and video, or for a camera as it runs."""
    from ...counting.zones import Zones
    from ..maps import LIVE, Maps
    from ..media import live_source, media_files
    from ..region import Region, parse_polygon
    from ..request import Request

    live = live_source(paths)
    region = Region(
        parse_polygon(polygon) if polygon else None, Zones.read(zones) if zones else None
    )
    files, unreadable = ([LIVE], []) if live else media_files(list(map(Path, paths)))
    maps = Maps(files, region, density, heatmaps, marks, videos, timeline)
    request = Request(files, unreadable, csv, json, points, maps, region, every, bool(live))
    request.check([path for path in (model, zones) if path])

    from ...counting.counter import CrowdCounter
    from ..count import count_all
    from ..watch import count_live

    counter = CrowdCounter(
        model, megapixels=megapixels, encoder=encoder, device=device, quick=quick
    )
    if live:
        count_live(counter, live, request)
    else:
        count_all(counter, request)
