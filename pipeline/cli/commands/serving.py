"""The command that serves the local page."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .datasets import Labels
from .options import Device, Encoder, Megapixels, Model, Quick


def serve(
    folder: Annotated[
        Path | None,
        Argument(help="The photos, and where labels are saved; by default ~/dgcc-photos."),
    ] = None,
    model: Model = None,
    quick: Quick = False,
    zones: Annotated[
        Path | None, Option(help="The zones to show and edit; by default zones.json in the folder.")
    ] = None,
    labels: Labels = None,
    steps: Annotated[int | None, Option(min=1, help="Training steps when adapting.")] = None,
    megapixels: Megapixels = None,
    encoder: Encoder = None,
    device: Device = "auto",
    host: Annotated[
        str, Option(help="The address to listen on; 0.0.0.0 lets other computers in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    token: Annotated[
        str | None,
        Option(
            help="A secret that every request needs; made up if absent off loopback.",
            envvar="DGCC_TOKEN",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(help="Another name by which this server is reached.")
    ] = None,
) -> None:
    """Count, correct, draw zones and adapt in a browser; and count for other programs."""
    from ...web.guard import Access
    from ...web.server import run
    from ...web.workspace import Workspace

    workspace = Workspace.open(
        folder,
        model,
        zones=zones,
        labels=labels or (),
        steps=steps,
        quick=quick,
        megapixels=megapixels,
        encoder=encoder,
        device=device,
    )
    run(workspace, Access.on(host, token, allow_host or ()), host, port)
