"""`POST /count`, for other programs."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from .counters import zoned
from .guard import MOST_BYTES
from .pictures import require_photo, uploaded
from .workspace import Workspace

BINARY = {"type": "string", "format": "binary"}
BODY = {
    "required": True,
    "description": f"One photo of up to {MOST_BYTES // 10**6} MB: the body, or a form's file.",
    "content": {
        "application/octet-stream": {"schema": BINARY},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"photo": BINARY}}},
    },
}


class Count(BaseModel):
    count: float = Field(description="People in the photo, less those in ignored areas.")
    zones: dict[str, float] = Field(description="Each zone's count, by its name.")
    marks: list[tuple[float, float]] = Field(description="x and y of each head, in pixels.")
    width: int = Field(description="Of the upright photo, in pixels.")
    height: int = Field(description="Of the upright photo, in pixels.")


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": cause}
    for status, cause in {
        401: "The token is missing or wrong. Send `Authorization: Bearer TOKEN`.",
        403: "The request names another host, or comes from another site's page.",
        404: "No model has been adapted.",
        413: "The upload is too large.",
        422: "It is no photo, or the zones were drawn on a view of another shape.",
    }.items()
}


def api_routes(workspace: Workspace) -> APIRouter:
    routes, counters = APIRouter(), workspace.counters

    @routes.post("/count", responses=REFUSALS, openapi_extra={"requestBody": BODY})
    async def count(
        request: Request,
        marks: Annotated[bool, Query(description="Whether to place a mark on each head.")] = True,
        zones: Annotated[bool, Query(description="Whether to apply the server's zones.")] = True,
        adapted: Annotated[bool, Query(description="Use the model adapted in the page.")] = False,
    ) -> Count:
        """Counts the people in a photo, as `dgcc count` does. The photo is not kept."""

        def measure() -> Count:
            require_photo(file, "the photo", whole=False)
            whole = counters.counter(workspace.model(adapted)).analyse(file.read())
            crowd, counts = zoned(whole, workspace.zoning.zones if zones else None)
            points, (width, height) = crowd.points.tolist() if marks else [], crowd.original
            return Count(**counts, marks=points, width=width, height=height)

        async with uploaded(request) as file:
            return await counters.in_turn(measure)

    return routes
