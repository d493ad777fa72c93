"""What the page asks for. These routes are no interface for other programs."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse

from ..counting.crowd import Crowd
from ..datasets.formats.page import Marking
from ..support.errors import UserError
from ..support.outputs import printable
from . import pictures
from .counters import zoned
from .guard import MOST_BYTES
from .revisions import Revised, revised, save
from .workspace import Workspace

Json = dict[str, Any]


def page_routes(workspace: Workspace) -> APIRouter:
    album, zoning = workspace.album, workspace.zoning
    counters, adaptation = workspace.counters, workspace.adaptation
    routes = APIRouter(prefix="/page", include_in_schema=False)
    decoders = ThreadPoolExecutor(2)  # pictures need not wait for counts
    found = Depends(album.find)

    def fitted(crowd: Crowd) -> tuple[Crowd, Json]:
        """A folder may hold other views than the one that the zones are for."""
        try:
            return zoned(crowd, zoning.zones)
        except UserError:
            return zoned(crowd, None)

    @routes.get("/folder")
    def folder() -> Json:
        paths = {"folder": album.folder, "zonesFile": zoning.path}
        shown = {name: printable(str(path)) for name, path in paths.items()}
        return album.listing() | shown | {"mostBytes": MOST_BYTES}

    @routes.post("/photos")
    async def upload(request: Request, name: str) -> Json:
        def add() -> Json:
            pictures.require_photo(file, name, whole=True)
            return album.summary(album.add(name, file))

        async with pictures.uploaded(request) as file:
            return await asyncio.wrap_future(decoders.submit(add))

    @routes.get("/photos/{key}")
    def details(photo: Annotated[Path, found]) -> Json:
        return album.details(photo)

    @routes.get("/photos/{key}/picture")
    async def picture(photo: Annotated[Path, found], small: bool = False) -> Response:
        megapixels = pictures.THUMBNAIL if small else pictures.SHOWN
        return await asyncio.wrap_future(decoders.submit(pictures.picture, photo, megapixels))

    @routes.get("/photos/{key}/heatmap")
    async def heatmap(photo: Annotated[Path, found], adapted: bool = False) -> Response:
        def draw() -> Response:
            crowd, _ = fitted(counters.crowd(photo, workspace.model(adapted)))
            return pictures.heatmap(photo, crowd)

        return await counters.in_turn(draw)

    @routes.get("/photos/{key}/count")
    async def count(
        photo: Annotated[Path, found], adapted: bool = False, marks: bool = False
    ) -> Json:
        def measure() -> Json:
            """Heads in ignored areas are marked too, since a label covers the whole photo."""
            crowd = counters.crowd(photo, workspace.model(adapted))
            return fitted(crowd)[1] | ({"points": crowd.points.tolist()} if marks else {})

        return await counters.in_turn(measure)

    @routes.get("/photos/{key}/marking")
    def marking(photo: Annotated[Path, found]) -> Json:
        return revised(album.marking(photo))

    @routes.put("/photos/{key}/marking")
    def mark(photo: Annotated[Path, found], change: Revised[Marking]) -> Json:
        return save(change, partial(album.marking, photo), partial(album.mark, photo))

    @routes.get("/zones")
    def zones() -> Json:
        return revised(zoning.read())

    @routes.put("/zones")
    def zone(change: Revised[Json]) -> Json:
        return save(change, zoning.read, zoning.write)

    @routes.get("/zones.json")
    def zones_file() -> Json | None:
        return zoning.read()

    @routes.get("/adaptation")
    def progress() -> Json:
        return adaptation.status()

    @routes.post("/adaptation")
    def adapt() -> Json:
        adaptation.start()
        return adaptation.status()

    @routes.delete("/adaptation")
    def stop() -> Json:
        adaptation.stop()
        return adaptation.status()

    @routes.get("/model")
    def model() -> Response:
        return FileResponse(adaptation.model(), filename=adaptation.model().name)

    return routes
